// How one resource takes another as its `host`. Users' compilers read this file's types, so it imports only the SDK's.
import * as pulumi from "@pulumi/pulumi";
import { isMap } from "../../src/json.js";
import { programError } from "./program-error.js";

type Arguments = Record<string, unknown>;

/** A resource that another can take as its `host`: any of this package's but `Fleet`. */
export interface Host extends pulumi.Resource {
  /** The arguments that a resource takes over when this one is its `host`. */
  hostArgs(): Arguments;
}

const accountKeys = ["ssh", "user", "platform", "home"] as const;
const loginKeys = ["admin", "authorizedKeys", "sshConfig"];

/** A resource's arguments, or the same with `host` in place of the account. `host` may supply `Optional` too. */
export type OrHost<Args, Optional extends keyof Args = never> =
  | (Args & { host?: undefined })
  | (Omit<Args, (typeof accountKeys)[number] | Optional> &
      Partial<Pick<Args, Optional>> & { [Key in (typeof accountKeys)[number]]?: undefined } & {
        /** Another resource on the same account. This one takes its login and platform, and depends on it. */
        host: Host;
      });

/** @internal */
export interface Placed {
  /** The resource's own arguments, and its host's. */
  args: Arguments;
  host?: Host;
  /** What it passes on as a host itself. */
  hostArgs: Arguments;
}

/**
 * Completes a resource's arguments from its `host`. `keysAt` lists the keys that it takes, at the top or under a key.
 * Arguments are passed on rather than outputs, so a secret or an unknown address is treated as if it were repeated.
 * @internal
 */
export function placeOnHost(name: string, given: object, keysAt: (...path: string[]) => string[]): Placed {
  const { host, ...own } = given as Arguments & { host?: Host };
  if (!host) return { args: own, hostArgs: accountOf(own) };
  if (typeof host.hostArgs !== "function") {
    throw programError(`${name}: host takes a resource of hermes-fleet, such as a HermesHost. An address goes in ssh.`);
  }
  const repeated = accountKeys.filter((key) => own[key] !== undefined);
  if (repeated.length > 0)
    throw programError(`${name}: host already names the account; remove ${repeated.join(", ")}.`);

  const offered = host.hostArgs();
  const args = { ...pick(offered, [...keysAt(), "sshConfig"]), ...pick(own, Object.keys(own)) };
  if (offered.hermes && keysAt().includes("hermes") && (own.hermes === undefined || isPlain(own.hermes))) {
    args.hermes = { ...pick(offered.hermes as Arguments, keysAt("hermes")), ...own.hermes };
  }
  return { args, host, hostArgs: { ...offered, ...accountOf(args) } };
}

/**
 * The arguments that say which account is meant, and how to log in to it.
 * @internal
 */
export function accountOf(args: Arguments): Arguments {
  return pick(args, [...accountKeys, ...loginKeys]);
}

/**
 * What a `HermesHost` passes on about its Hermes, by the names that other resources have for it.
 * @internal
 */
export function hermesOf({ hermes, domain }: { hermes: unknown; domain?: unknown }): Arguments {
  const field = (key: string): unknown =>
    isPlain(hermes) ? hermes[key] : pulumi.output(hermes as pulumi.Input<Arguments>).apply((known) => known?.[key]);
  const home = field("home");
  return { domain, hermesHome: home, hermes: { version: field("version"), home, installEnv: field("installEnv") } };
}

function isPlain(value: unknown): value is Arguments {
  return isMap(value) && !pulumi.Output.isInstance(value) && !(value instanceof Promise);
}

function pick(args: Arguments, keys: string[]): Arguments {
  return Object.fromEntries(Object.entries(args).filter(([key, value]) => keys.includes(key) && value !== undefined));
}
