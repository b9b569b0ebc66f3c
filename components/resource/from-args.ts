import * as pulumi from "@pulumi/pulumi";
import * as z from "zod";
import type { Target } from "../../src/converge/declaration.js";
import { joinKey } from "../../src/formats/key-path.js";
import { keysAt } from "../../src/inventory/shape.js";
import { isMap } from "../../src/json.js";
import { splitTarget } from "../../src/pulumi/provider/inputs.js";
import type { SecretRef } from "../../src/secrets/reference.js";
import { configSecretsOf } from "./config-secrets.js";
import { programError } from "./program-error.js";
import type { ScopeInputs } from "./scope.js";

/** Any part of a component's arguments may be another resource's output, and a Pulumi secret does for a reference. */
export type Args<Shape> = { [Key in keyof Shape]: DeepInput<Shape[Key]> };
type DeepInput<T> = pulumi.Input<T> | (T extends SecretRef ? pulumi.Output<string> : WithInputs<T>);
// Lists are spelled out, since the compiler would expand a mapped list of JSON without end.
type WithInputs<T> = T extends (infer Item)[] ? DeepInput<Item>[] : T extends object ? Args<T> : never;

/** Validates a component's arguments once they are known, and renders them. Secrets among them stay secret. */
export function inputsFrom<Spec>(
  name: string,
  args: object,
  schema: z.ZodType<Spec>,
  render: (spec: Spec, sshConfig?: string) => Target,
): ScopeInputs {
  const rendered = pulumi
    .all([pulumi.unsecret(pulumi.output(withAddresses(args))), secretPathsIn(args, [])])
    .apply(([plain, paths]) => {
      const lifted: Lifted = { schema, paths: new Set(paths), values: {}, sealed: false };
      const { sshConfig, ...rest } = lift(plain, [], false, lifted) as { sshConfig?: string };
      const parsed = schema.safeParse(rest);
      if (!parsed.success) throw programError(`${name}:\n${z.prettifyError(parsed.error)}`);
      return { ...splitTarget(render(parsed.data, sshConfig)), lifted };
    });
  const part = <Key extends "host" | "declared">(key: Key): ScopeInputs[Key] =>
    rendered.apply((all) => (all.lifted.sealed ? pulumi.secret(all[key]) : all[key])) as ScopeInputs[Key];
  const secrets = rendered.apply(
    ({ declared, lifted }) => secretMap({ ...configSecretsOf(declared), ...lifted.values }) ?? pulumi.output(undefined),
  ) as ScopeInputs["secrets"];
  // The host waits for the real addresses, so nothing is ever asked of a stand-in for one.
  const { ssh, admin } = args as Addresses;
  const host = pulumi.all([part("host"), pulumi.unsecret(pulumi.output([ssh, admin]))]).apply(([known]) => known);
  return { host, declared: part("declared"), secrets };
}

type Addresses = Partial<Record<"ssh" | "admin" | "user", pulumi.Input<string>>>;

/** No declaration depends on an address, so a preview can show it for a machine that is yet to be made. */
function withAddresses(args: Addresses): object {
  if (!pulumi.runtime.isDryRun()) return args;
  const orStandIn = async (address: pulumi.Input<string>): Promise<pulumi.Input<string>> =>
    (await (pulumi.output(address) as unknown as { isKnown: Promise<boolean> }).isKnown) ? address : "unknown.invalid";
  const { ssh, admin, user } = args;
  // Without `user`, the account's name is part of what is unknown.
  return { ...args, ...(ssh && user && { ssh: orStandIn(ssh) }), ...(admin && { admin: orStandIn(admin) }) };
}

export function secretMap(
  values: Record<string, pulumi.Input<string>>,
): pulumi.Output<Record<string, string>> | undefined {
  return Object.keys(values).length > 0 ? pulumi.secret(values) : undefined;
}

async function secretPathsIn(value: unknown, path: string[]): Promise<string[]> {
  if (pulumi.Output.isInstance(value)) return (await pulumi.isSecret(value)) ? [joinKey(path)] : [];
  if (value instanceof Promise) return secretPathsIn(await value, path);
  if (typeof value !== "object" || value === null) return [];
  return (await Promise.all(Object.entries(value).map(([key, one]) => secretPathsIn(one, [...path, key])))).flat();
}

interface Lifted {
  schema: z.ZodType;
  paths: Set<string>;
  values: Record<string, string>;
  /** A secret stands where no reference can, so the whole declaration must be secret. */
  sealed: boolean;
}

type Path = (string | number)[];

/** A secret becomes a reference wherever the schema takes one, which leaves the rest of the diff readable. */
function lift(value: unknown, path: Path, inSecret: boolean, lifted: Lifted): unknown {
  const key = joinKey(path.map(String));
  const isSecret = inSecret || lifted.paths.has(key);
  if (Array.isArray(value)) return value.map((one, index) => lift(one, [...path, index], isSecret, lifted));
  if (isMap(value)) {
    return Object.fromEntries(
      Object.entries(value).map(([name, one]) => [name, lift(one, [...path, name], isSecret, lifted)]),
    );
  }
  if (!isSecret || value === undefined) return value;
  if (typeof value === "string") lifted.values[key] = value;
  if (typeof value === "string" && takesReference(lifted.schema, path)) return { secret: { pulumi: key } };
  lifted.sealed = true;
  return value;
}

function takesReference(schema: z.ZodType, path: Path): boolean {
  // Hermes's `config` has no schema of ours, and takes one anywhere but in a list.
  const isInConfig = path.slice(0, -1).includes("config") && path.every((step) => typeof step === "string");
  return isInConfig || keysAt(schema, path).known.includes("secret");
}
