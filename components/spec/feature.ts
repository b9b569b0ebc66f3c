import type { Items, Machine } from "../../src/converge/declaration.js";
import type { HostSpec } from "../host-spec.js";

/** Where on a host a capability's items go. */
export interface Place {
  machine: Machine;
  /** On a Mac, the launchd domain of every job that we install. */
  domain: "gui" | "system";
  /** Hermes's data folder, `HERMES_HOME`. */
  hermesHome: string;
  /** The project's folder, where personas and skills are. By default, the one around the working folder. */
  root?: string;
}

/** Says what a host should hold. It is pure: it reads no host and no secret. */
export type Capability = (spec: HostSpec, place: Place) => Items;
