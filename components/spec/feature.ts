import type * as z from "zod";
import type { Items, Machine } from "../../src/converge/declaration.js";
import type { Sandbox } from "../sandbox/confinement.js";
import type { Account } from "./account.js";
import type { Check } from "./refuse.js";

/** Where on a host a feature's items go. */
export interface Place {
  machine: Machine;
  /** On a Mac, the launchd domain of every job that we install. */
  domain: "gui" | "system";
  /** Hermes's data folder, `HERMES_HOME`. */
  hermesHome: string;
  /** The project's folder, where personas and skills are. By default, the one around the working folder. */
  root?: string;
  /** The host's name, which a resource that only adds to a host does not know. */
  host?: string;
  /** The sandboxes that services may name. One that is off is not among them. */
  sandboxes?: Record<string, Sandbox>;
}

/** The values that a zod shape parses to. */
export type Parsed<Shape extends z.ZodRawShape> = z.output<z.ZodObject<Shape>>;

/** One host, after defaults, groups and its own entry are merged. A feature adds its keys with `declare module`. */
export interface HostSpec extends Account {
  mayBeAway: boolean;
  parked: boolean;
  adopt: boolean;
}

export interface Host {
  name: string;
  stack?: string;
  spec: HostSpec;
}

/** Reports an error at a key of one host, dotted or as a path. The loader finds the line that set it. */
export type Report = (host: string, key: string | string[], message: string) => void;

/** Sees every host whose spec is valid. There may be 10,000, so it indexes them rather than comparing pairs. */
export type FleetCheck = (hosts: readonly Host[], report: Report, root: string) => void;

/** One thing that an operator can declare. All of it is pure: it reads no host and no secret. */
export interface Feature {
  /** Its keys on a host. `agentShape` has all features' keys for an agent. */
  shape?: z.ZodRawShape | ((agentShape: z.ZodRawShape) => z.ZodRawShape);
  /** Its keys on a host and on each profile. */
  agentShape?: z.ZodRawShape;
  /** Dotted keys that mean nothing on Linux. */
  macOnlyKeys?: string[];
  /** Validation that runs once a host's spec has the right shape. */
  checks?: Check<HostSpec>[];
  fleetCheck?: FleetCheck;
  /** Changes the spec that every feature renders. */
  beforeRender?: (spec: HostSpec, root?: string) => HostSpec;
  /** Returns the items that the host should have. */
  render: (spec: HostSpec, place: Place) => Items;
  /** Changes what every feature has rendered. */
  afterRender?: (items: Items, spec: HostSpec) => void;
}
