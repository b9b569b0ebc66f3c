// Whether the inline program would do just what the project's own does. In any doubt, the engine runs the project's.
import { readFileSync, realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, resolve } from "node:path";
import { parse } from "yaml";
import * as z from "zod";
import { catching } from "../../errors.js";
import { packageRoot } from "../../package.js";
import { templateSource } from "../../templates.js";
import { hostAt, fleetType, stackType } from "../engine/pulumi.js";
import type { Deployment, Resource } from "../engine/state.js";

/** Any other setting, such as a secret or one of Pulumi's own, is for the engine to interpret. */
const config = z
  .record(z.string().startsWith("hermes-fleet:"), z.unknown())
  .refine((values) => !JSON.stringify(values).includes('"secure":'))
  .nullish();

const projectFile = z.object({
  runtime: z.union([z.literal("nodejs"), z.object({ name: z.literal("nodejs") })]),
  main: z.string(),
  config,
  plugins: z.strictObject({ providers: z.array(z.object({ name: z.string(), path: z.string() })) }),
});

const stackFile = z.object({ config, environment: z.never().optional() });

const read = (path: string): string => readFileSync(path, "utf8");

/** A formatter may have changed the quotes, semicolons and line ends. */
function codeOf(program: string): string {
  return program
    .split(/[\r\n]/)
    .filter((line) => !/^\s*\/\//.test(line))
    .join("")
    .replace(/[\s;]/g, "")
    .replaceAll("'", '"');
}

/** The program is the one that `init` writes, and both it and the provider come from the package that is running. */
export function hasStockProgram(root: string): boolean {
  const isStock = catching(Error, () => {
    const { main, plugins } = projectFile.parse(parse(read(join(root, "Pulumi.yaml"))));
    const program = resolve(root, main);
    const provider = plugins.providers.find(({ name }) => name === "hermes-fleet")?.path ?? "";
    const library = createRequire(realpathSync(program)).resolve("hermes-fleet/package.json");
    return (
      codeOf(read(program)) === codeOf(templateSource("init/program.mjs")) &&
      [resolve(root, provider), library].every((path) => dirname(realpathSync(path)) === realpathSync(packageRoot))
    );
  });
  return isStock === true;
}

export function hasPlainConfig(root: string, file: string): boolean {
  return catching(Error, () => stackFile.safeParse(parse(read(join(root, file)))).success) === true;
}

const fieldsThatMatter = ["delete", "protect", "retainOnDelete", "pendingReplacement", "initErrors", "taint"];

/** It has only what the stock program makes, in the clear, and no run has left anything unfinished. */
export function isPlainState({ resources = [], pending_operations: unfinished = [] }: Deployment): boolean {
  const isOurs = ({ urn, type, outputs }: Resource): boolean =>
    hostAt(urn) === undefined
      ? type === stackType || urn.endsWith(`::${fleetType}::fleet`) || urn.endsWith(":providers:hermes-fleet::default")
      : typeof outputs?.__state === "string" && outputs.secrets === undefined;
  return (
    unfinished.length === 0 && resources.every((one) => isOurs(one) && !fieldsThatMatter.some((key) => key in one))
  );
}
