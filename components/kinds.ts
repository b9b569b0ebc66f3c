import type { Kinds } from "../src/converge/kind.js";
import { rivals } from "./adoption/host/plan.js";
import { absent } from "./audit/host/absent.js";
import { exclusive } from "./audit/host/exclusive.js";
import { policy } from "./audit/host/policy.js";
import { backups } from "./backups/host/kind.js";
import { chorus } from "./chorus/host/kind.js";
import { cotal, seatProofs } from "./cotal/host/kind.js";
import { installers } from "./extras/host/installers.js";
import { suppliedFiles } from "./extras/host/supplied-files.js";
import { dependencies } from "./hermes/host/dependencies.js";
import { homeChange } from "./hermes/host/home-change.js";
import { loginPath } from "./hermes/host/login-path.js";
import { release, returningConfigs } from "./hermes/host/release.js";
import { pmset } from "./keep-awake/host/pmset.js";
import { localModel } from "./local-model/host/kind.js";
import { modelProof } from "./local-model/host/proof.js";
import { managedScope } from "./managed-scope/host/kind.js";
import { preloop } from "./preloop/host/kind.js";
import { content } from "./profiles/host/content.js";
import { folders, jobRunner } from "./profiles/host/folders.js";
import { jobs } from "./profiles/host/jobs.js";
import { plugins } from "./profiles/host/plugins.js";
import { schedulers } from "./profiles/host/schedulers.js";
import { proof } from "./rollout/host/proof.js";
import { trial } from "./rollout/host/trial.js";
import { sandboxes } from "./sandbox/host/kind.js";
import { services } from "./service/host/services.js";
import { keys } from "./settings/host/keys.js";
import { files } from "./spec/host/files.js";
import { desktop } from "./tcc/host/desktop.js";
import { gatewayApp } from "./tcc/host/gateway-app.js";
import { grants } from "./tcc/host/grants.js";
import { signing } from "./tcc/host/signing.js";

/** The kinds that `converge` is handed, in planning order. Each can read what earlier kinds found. */
export const kinds: Kinds = [
  keys,
  release,
  content,
  plugins,
  jobs,
  schedulers,
  // This kind moves profiles' folders, and the items planned above move with them.
  folders,
  preloop,
  cotal,
  localModel,
  suppliedFiles,
  installers,
  files,
  loginPath,
  backups,
  pmset,
  signing,
  desktop,
  gatewayApp,
  grants,
  // These go by all that is owned and written above.
  absent,
  exclusive,
  managedScope,
  policy,
  dependencies,
  returningConfigs,
  homeChange,
  sandboxes,
  // Services restart for what is planned above. What follows can see what starts and stops.
  services,
  rivals,
  jobRunner,
  chorus,
  seatProofs,
  modelProof,
  proof,
  trial,
];
