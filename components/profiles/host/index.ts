import type { StatusCheck } from "../../../src/converge/status-check.js";
import { content, type Content } from "./content.js";
import { folders, type Folders } from "./folders.js";
import { jobs, type Job } from "./jobs.js";
import { logins } from "./logins.js";
import { plugins, type Plugin } from "./plugins.js";
import { schedulers, type Scheduler } from "./schedulers.js";

/** A profile's items are named by the folder that it is served from, even while it is parked. */
export interface ProfileItems {
  /** By folder. */
  content?: Record<string, Content>;
  /** By folder, then by name. */
  plugins?: Record<string, Record<string, Plugin>>;
  /** By folder, then by name. */
  jobs?: Record<string, Record<string, Job>>;
  /** By folder. Every folder is listed, because its settings bear on the jobs made on the host too. */
  schedulers?: Record<string, Scheduler>;
  profiles?: Folders;
}

/** `profiles` comes last: it moves folders, and redirects what the others plan to write in them. */
export const profileKinds = { content, plugins, jobs, schedulers, profiles: folders };

export const profileChecks: StatusCheck[] = [logins];
