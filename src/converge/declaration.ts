// What a host should have, as plain data. Features render it, Pulumi stores it, and `converge` makes it true.
import type { Json, JsonMap } from "../json.js";
import type { SecretRef } from "../secrets/reference.js";

export interface Machine {
  platform: "darwin-arm64" | "darwin-x64" | "linux-x64" | "linux-arm64";
  user: string;
  home: string;
}

export const onMac = ({ platform }: Pick<Machine, "platform">): boolean => platform.startsWith("darwin");

/** The name by which the scripts in `templates/` know the operating system. */
export const systemOf = (machine: Machine): string => (onMac(machine) ? "darwin" : "linux");

/** A file whose whole content we manage. */
export interface FileItem {
  /** In octal, as `chmod` takes it. */
  mode: string;
  sha256: string;
  template: string;
  values: JsonMap;
}

/** The keys that we manage in a file that Hermes and its user also write, by dotted path. */
export type OwnedKeys = Record<string, Json | SecretRef>;

export interface GatewayRole {
  /** The `HERMES_HOME` that it serves. */
  home: string;
  /** Each must connect before the gateway counts as healthy. */
  channels: string[];
  /** The secondary profiles that it serves too. */
  profiles?: string[];
  /** Another gateway for this home is retired, rather than refused. */
  adopt?: boolean;
  /** A fingerprint of the operator's settings for the service. A new release alone does not change it. */
  settings?: string;
  healthyWithinSeconds: number;
  drainSeconds: number;
}

export interface ServiceItem {
  /** systemd's user manager, or one of launchd's domains. */
  manager: "systemd" | "gui" | "system";
  path: string;
  definition: string;
  /** `waiting` is loaded, and runs only when its timer fires. */
  state: "running" | "waiting";
  /** A fingerprint of the declared settings. Under systemd, a new definition alone restarts nothing. */
  restartOn: string;
  /** The service restarts when one of these paths changes. A folder includes everything in it. */
  watches?: string[];
  gateway?: GatewayRole;
  /** The inventory key that asked for it, for reports. */
  setting?: string;
}

export interface Release {
  version: string;
  method: "installer" | "pypi" | "docker";
  /** Pinned by digest. */
  image?: string;
  commit?: string;
  installer?: string;
  installerSha256?: string;
  installEnv: Record<string, string | SecretRef>;
  /** Python extras to install, and the modules that prove they are there. */
  extras: string[];
  modules: string[];
  /** The home whose config a newer release migrates. */
  hermesHome: string;
  options?: {
    /** Choices for upstream's installer. One that is left out keeps the installer's default. */
    browser?: boolean;
    computerUse?: boolean;
    desktop?: boolean;
    branch?: string;
    /** Requirements for Hermes's Python, sorted and without spaces. */
    packages?: string[];
    /** The variables that pass from the service into a container. A rollback restores them with the release. */
    variables?: string[];
    /** The version of the script that runs an image's containers. */
    runner?: string;
  };
}

/** A section for each kind of item. A feature adds its own with `declare module`. */
export interface Items {
  release?: Release;
  /** By absolute path. */
  files?: Record<string, FileItem>;
  /** By absolute path. */
  keys?: Record<string, OwnedKeys>;
  /** Shell start-up files that must put `~/.local/bin` on the PATH, by absolute path. */
  loginPath?: Record<string, true>;
  /** By the service manager's name for each. */
  services?: Record<string, ServiceItem>;
}

/** What a manifest records, by section. A feature adds its own with `declare module`, if other code reads it. */
export interface Applied {
  services?: Record<string, AppliedService>;
}

export interface AppliedService extends Pick<ServiceItem, "manager" | "path" | "restartOn" | "gateway" | "setting"> {
  sha256: string;
  profile?: string;
  state?: ServiceItem["state"];
}

export interface Declaration extends Items {
  /** Names the manifest that records these items. Scopes share a host, but never an item. */
  scope: string;
  machine: Machine;
  /** This scope adds to another scope's agent. It restarts that gateway, and its keys are removed along with it. */
  addOn?: true;
}

/** A declaration, with the host that it is for. */
export interface Target extends Declaration {
  name: string;
  /** The host may be taken over from another fleet. */
  adopt?: true;
  login: {
    ssh: string;
    admin?: string;
    /** The keys to authorise if `admin` has to create the account. */
    authorizedKeys?: string[];
    /** As typed: `~/` and paths relative to the project are resolved when connecting. */
    sshConfig?: string;
    /** It is not a failure if this host cannot be reached. */
    mayBeAway?: true;
  };
}

/** What a service is called without our prefix, which is the same for a unit and a launchd label. */
export const shortNameOf = (service: string): string =>
  service.replace(/^(hermes-fleet-|ai\.hermes\.fleet\.)|\.service$/g, "");
