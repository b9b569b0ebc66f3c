// What a fleet does about each warning.
import * as z from "zod";
import { hostRuleNames } from "../../components/audit/policy.js";
import type { HostSpec } from "../../components/spec/feature.js";
import { warningNames, warningsFor, type WarningName } from "./policy-rules.js";
import { Problems, type Problem } from "./problems.js";
import { placeAt, type MapNode } from "./tree.js";

const response = z.enum(["error", "warn", "ignore"]).optional();

export const policySchema = z
  .strictObject(Object.fromEntries([...warningNames, ...hostRuleNames].map((name) => [name, response])))
  .describe(
    "What to do about each warning, by its name. The default is `warn`, and `error` for `near-miss`, `tools-not-loaded`, `hidden-channel` and whatever is found on a host.",
  );

type Policy = z.output<typeof policySchema>;

type Host = { name: string; spec: HostSpec; tree: MapNode };

export interface Warning extends Problem {
  name: WarningName;
}

/** With these, a broken agent could be reported as healthy, so they are errors unless `policy` says otherwise. */
const errorsByDefault: WarningName[] = ["tools-not-loaded", "hidden-channel"];

/** This may be a false alarm, so it is an error only where there is a `policy` to relax it. */
const typo: WarningName = "near-miss";

const responseTo = (name: WarningName, policy: Policy): string =>
  policy[name] ?? ([...errorsByDefault, typo].includes(name) ? "error" : "warn");

/** For a host in a Pulumi program, which has no policy. */
export function checkDefaultPolicy(spec: HostSpec, context: z.RefinementCtx): void {
  for (const { path, message } of warningsFor(spec, errorsByDefault))
    context.addIssue({ code: "custom", path, message });
}

export function enforce(hosts: Host[], policy: Policy = {}, root: string, problems: Problems): void {
  const names = warningNames.filter((name) => responseTo(name, policy) === "error");
  for (const { name: host, spec, tree } of hosts) {
    for (const { name, path, message } of warningsFor(spec, names, root)) {
      const why = policy[name] ? ", an error by this fleet's policy" : name === typo ? ", which policy can relax" : "";
      problems.add(placeAt(tree, path), `${message} [${name}${why}]`, host);
    }
  }
}

/** A line that many hosts inherit gives one warning. */
export function warningsOf(hosts: Host[], policy: Policy = {}, root?: string): Warning[] {
  const names = warningNames.filter((name) => responseTo(name, policy) === "warn");
  const found = new Map(names.map((name) => [name, new Problems()]));
  for (const { name: host, spec, tree } of hosts) {
    for (const { name, path, message } of warningsFor(spec, names, root))
      found.get(name)!.add(placeAt(tree, path), message, host);
  }
  return [...found].flatMap(([name, problems]) => problems.all().map((problem) => ({ ...problem, name })));
}
