import type { Layout, Release } from "../../../src/converge/index.js";
import type { SecretRef } from "../../../src/secrets/reference.js";

/** One profile's place in a Preloop account. */
export interface Enrolment {
  url: string;
  /** The account's API key. It is used only on the controller, and never reaches the host. */
  token: SecretRef;
  namespace: string;
  enrolledAs?: string;
  /** Where the profile is served from. */
  folder: string;
  /** Each as `NAME==VERSION`. */
  packages: string[];
  installEnv: Release["installEnv"];
  /** The alias of the account's model that the profile is routed to. */
  model?: string;
  /** The hash of each file that loads the plugin, by path. A parked profile has none. */
  loader?: Record<string, string>;
}

/** By profile. */
export type Enrolments = Record<string, Enrolment>;

export const tokenKey = "preloop.control.bearer_token";

export const issuerOf = ({ url }: Pick<Enrolment, "url">): string => `Preloop at ${url}`;

/** The ID comes from the declaration alone, so a host cannot have another agent's tokens created or revoked. */
export const agentIdOf = (
  { namespace, enrolledAs }: Pick<Enrolment, "namespace" | "enrolledAs">,
  host: string,
  profile: string,
): string => `${namespace}:${enrolledAs ?? host}:${profile}`;

export const loaderFolder = (profileFolder: string): string => `${profileFolder}/plugins/preloop`;

export const packagesFolder = (layout: Layout, profile: string): string => `${layout.root}/preloop/${profile}`;

export const packagesLink = (layout: Layout, profile: string): string => `${packagesFolder(layout, profile)}/current`;
