import { targetsOf } from "../../../components/declare.js";
import { format } from "../../inventory/problems.js";
import { fromError, ok, unknown, warning, type Check } from "../../operations/doctor/check.js";
import { checkSecrets, checkTools } from "../../operations/doctor/controller.js";
import { checkGateways } from "../../operations/doctor/gateway.js";
import { checkHost } from "../../operations/doctor/host.js";
import { findProject } from "../../project.js";
import { hostBlock, plural, tally } from "../../text.js";
import { eachHost } from "../each-host.js";
import type { Options, Report } from "../run.js";
import { select, type Selection } from "../selection.js";

const words = { problem: "problem", unknown: "could not check", warning: "warning", ok: "ok" } as const;
const worstFirst = Object.keys(words) as Check["level"][];
const exitCodes = { problem: 2, unknown: 3, warning: 0, ok: 0 };
/** With more hosts than this, checks that passed are not printed. */
const fewHosts = 3;

export async function run(options: Options): Promise<Report> {
  const { root, selection, checks } = await checkProject(options);
  const controller = [...(await checkTools(root)), ...checks];
  const hosts = selection ? await checkHosts(selection, options) : [];
  const blocks = hosts.map(({ host, checks }) => describe(host, checks, hosts.length <= fewHosts));
  const counted = [...controller, ...hosts.filter(({ away }) => !away).flatMap(({ checks }) => checks)];
  return {
    exitCode: exitCodes[worstOf(counted)],
    text: [
      describe("this machine", controller, true),
      ...blocks,
      `hosts: ${tally(hosts.map(({ status, away }) => (away ? "away" : words[status])))}`,
    ].join("\n"),
    json: { controller, hosts },
  };
}

async function checkProject(options: Options): Promise<{ root?: string; selection?: Selection; checks: Check[] }> {
  let root: string | undefined;
  try {
    root = findProject();
    const selection = select(options);
    const { inventory, hosts } = selection;
    const secrets = await checkSecrets(targetsOf(selection), inventory);
    const warnings = inventory
      .warnings(hosts)
      .map((one) => warning("inventory", format(one), "`hermes-fleet check` lists it by name."));
    return { root, selection, checks: [ok("inventory", plural(hosts.length, "host")), ...warnings, ...secrets] };
  } catch (error) {
    const noHosts = unknown("hosts", "there is no inventory to find them by", "run doctor again afterwards.");
    return { root, checks: [fromError("inventory", error, "correct the inventory."), noHosts] };
  }
}

interface HostChecks {
  host: string;
  status: Check["level"];
  /** The host did not answer, and the inventory marks it `mayBeAway`. */
  away: boolean;
  checks: Check[];
}

function checkHosts(selection: Selection, options: Options): Promise<HostChecks[]> {
  const laptops = selection.hosts.filter(({ spec }) => spec.mayBeAway).map(({ name }) => name);
  return eachHost(selection, options, async (target, controller) => {
    const checks = await checkHost(target, controller);
    const saw = (topic: string, level: Check["level"]): boolean =>
      checks.some((check) => check.topic === topic && check.level === level);
    if (options.host && saw("identity", "ok")) checks.push(...(await checkGateways(target, controller)));
    const away = laptops.includes(target.name) && saw("ssh", "unknown");
    return { host: target.name, status: worstOf(checks), away, checks };
  });
}

function worstOf(checks: Check[]): Check["level"] {
  return worstFirst.find((level) => checks.some((check) => check.level === level)) ?? "ok";
}

function describe(name: string, checks: Check[], whole: boolean): string {
  const lines = checks
    .filter(({ level, output }) => whole || level !== "ok" || output)
    .map(({ topic, level, text, next, output }) =>
      hostBlock(`[${words[level]}] ${topic}`, text.replaceAll("\n", "\n  "), [output, next && `Next: ${next}`]),
    );
  return hostBlock(name, words[worstOf(checks)], lines);
}
