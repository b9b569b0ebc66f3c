import * as pulumi from "@pulumi/pulumi";
import * as z from "zod";
import type { Declaration, Machine } from "../../src/converge/declaration.js";
import { sourcesIn } from "../../src/converge/secrets.js";
import { joinKey } from "../../src/formats/key-path.js";
import { keysAt } from "../../src/inventory/shape.js";
import { isMap } from "../../src/json.js";
import { splitTarget } from "../../src/pulumi/provider/inputs.js";
import { accountShape, checkAccount, machineOf, targetOf, type Account } from "../spec/account.js";
import type { Parsed } from "../spec/feature.js";
import { mapValues } from "../spec/literals.js";
import { runChecks, type Check } from "../spec/refuse.js";
import { placeOnHost } from "./host.js";
import { hasEmptyPassphrase } from "./passphrase.js";
import { programError } from "./program-error.js";
import { isKnown, type Rendered, type Result, type ScopeInputs } from "./scope.js";

type Args<Shape extends z.ZodRawShape> = Account & Parsed<Shape>;

/** The schema of a resource's arguments: the keys that name its account, and then its own, each with their checks. */
export function argsSchema<S extends z.ZodRawShape>(shape: S, ...checks: Check<Args<S>>[]): z.ZodType<Args<S>> {
  const schema = z.strictObject({ ...accountShape, ...shape }) as z.ZodType as z.ZodType<Args<S>>;
  return schema.superRefine(runChecks(checkAccount, ...checks));
}

/** Validates a resource's arguments once they are known, and renders them. Secrets among them stay secret. */
export function fromArgs<Spec extends Account>(
  name: string,
  given: object,
  schema: z.ZodType<Spec>,
  render: (spec: Spec, machine: Machine) => Omit<Declaration, "machine">,
): Rendered<Spec> {
  const { args, host, hostArgs } = placeOnHost(name, given, (...path) => keysAt(schema, path).known);
  const rendered = pulumi
    .all([pulumi.unsecret(pulumi.output(withAddresses(args))), secretPathsIn(args, [])])
    .apply(([plain, paths]) => {
      const lifted: Lifted = { schema, paths: new Set(paths), values: {}, sealed: false };
      const { sshConfig, ...rest } = lift(plain, [], false, lifted) as { sshConfig?: string };
      const { data: spec, error } = schema.safeParse(rest);
      if (error) throw programError(`${name}:\n${z.prettifyError(error)}`);
      const machine = machineOf(spec);
      return { ...splitTarget(targetOf(name, spec, { machine, ...render(spec, machine) }, sshConfig)), spec, lifted };
    });
  const part = <Value>(pick: (all: Result<Spec>) => Value): pulumi.Output<Value> =>
    rendered.apply((all) => (all.lifted.sealed ? pulumi.secret(pick(all)) : pick(all))) as pulumi.Output<Value>;
  const secrets = rendered.apply(
    ({ declared, lifted }) => secretMap({ ...configSecretsOf(declared), ...lifted.values }) ?? pulumi.output(undefined),
  ) as ScopeInputs["secrets"];
  // The `host` input stays unknown until the real addresses are known, so nothing connects to the placeholder.
  const { ssh, admin } = args as Addresses;
  const addresses = pulumi.unsecret(pulumi.output([ssh, admin]));
  const inputs = {
    host: pulumi.all([part(({ host }) => host), addresses]).apply(([known]) => known),
    declared: part(({ declared }) => declared),
    secrets,
  };
  return { inputs, result: part(({ spec, host, declared }) => ({ spec, host, declared })), host, hostArgs };
}

type Addresses = Partial<Record<"ssh" | "admin" | "user", pulumi.Input<string>>>;

/** No declaration depends on an address, so a preview can show it for a machine that is yet to be made. */
function withAddresses(args: Addresses): object {
  if (!pulumi.runtime.isDryRun()) return args;
  const orPlaceholder = async (address: pulumi.Input<string>): Promise<pulumi.Input<string>> =>
    (await isKnown(address)) ? address : "unknown.invalid";
  const { ssh, admin, user } = args;
  // Without `user`, the account's name is part of what is unknown.
  return { ...args, ...(ssh && user && { ssh: orPlaceholder(ssh) }), ...(admin && { admin: orPlaceholder(admin) }) };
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
  if (isMap(value)) return mapValues(value, (name, one) => lift(one, [...path, name], isSecret, lifted));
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

/** The stack's config secrets that a declaration refers to, by key. One that is not set is left out. */
export function configSecretsOf(declared: object): Record<string, pulumi.Output<string>> {
  const keys = sourcesIn(declared).flatMap((source) => ("pulumi" in source ? [source.pulumi] : []));
  return Object.fromEntries(
    keys.flatMap((key) => {
      const [name = "", namespace] = key.split(":").reverse();
      const value = new pulumi.Config(namespace).getSecret(name);
      if (value && hasEmptyPassphrase()) {
        throw programError(
          `The secret ${key} comes from Pulumi config, but the passphrase is empty, so anyone could decrypt it.\n` +
            "  Next: give the stack a passphrase with `pulumi stack change-secrets-provider passphrase`, or take the secret from env, file or command.",
        );
      }
      return value ? [[key, value]] : [];
    }),
  );
}
