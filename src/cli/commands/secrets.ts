import { catchingAsync, FleetError } from "../../errors.js";
import { lastSeen } from "../../operations/host-status.js";
import { secretsOf, type HostSecrets, type SecretStatus } from "../../operations/secrets/versions.js";
import { recordedHosts, type Recorded } from "../../pulumi/engine/state.js";
import { hostBlock } from "../../text.js";
import { eachHost } from "../each-host.js";
import type { Options, Report } from "../run.js";
import { select } from "../selection.js";

const verdicts: Record<SecretStatus["state"], string> = {
  old: "holds an old value",
  edited: "holds a value that was set on the host",
  missing: "does not have it",
  unknown: "may hold an old value",
  current: "current",
  "not kept": "used in installs, and not kept",
};

export async function run(options: Options): Promise<Report> {
  const selection = select(options);
  const hosts = await eachHost(selection, options, secretsOf);
  await addWhatStateKnows(selection.inventory.root, hosts);
  const statuses = hosts.flatMap((host) => host.statuses);
  const secrets = [...new Set(statuses.map(({ source }) => source))].sort().map((source) => ({
    source,
    uses: statuses.filter((one) => one.source === source).map(({ source: _, ...use }) => use),
  }));
  const remarks = hosts.filter(({ status, notes }) => status !== "read" || notes.length > 0);
  const has = (...states: SecretStatus["state"][]): boolean => statuses.some(({ state }) => states.includes(state));
  return {
    exitCode: has("old", "edited", "missing") ? 2 : has("unknown") ? 3 : 0,
    text: [
      ...(secrets.length > 0 ? secrets.flatMap(describe) : ["No secret is declared."]),
      ...remarks.map(({ host, status, notes }) =>
        hostBlock(host, status === "read" ? "checked, with notes" : status, notes),
      ),
    ].join("\n"),
    json: { secrets, hosts: hosts.map(({ statuses: _, ...host }) => host) },
  };
}

function describe({ source, uses }: { source: string; uses: Omit<SecretStatus, "source">[] }): string[] {
  const lines = Object.entries(verdicts).flatMap(([state, verdict]) => {
    const alike = uses.filter((use) => use.state === state);
    const places = [...new Set(alike.map(({ key, item }) => `${key} in ${item}`))];
    return places.map((place) => {
      const names = alike.filter(({ key, item }) => `${key} in ${item}` === place).map(({ host }) => host);
      return `  ${names.join(", ")}: ${verdict}  (${place})`;
    });
  });
  return [source, ...lines];
}

async function addWhatStateKnows(root: string, hosts: HostSecrets[]): Promise<void> {
  const unseen = hosts.filter(({ status }) => status !== "read");
  if (unseen.length === 0) return;
  const recorded = await catchingAsync(FleetError, recordedHosts(root));
  for (const { host, notes, statuses } of unseen) {
    if (recorded instanceof FleetError) {
      notes.push(`the stack's state could not be read: ${recorded.problem}`);
      continue;
    }
    const record = recorded.find(({ inputs }) => inputs.host.name === host);
    notes.push(...factsOf(record));
    statuses.push(...(record?.unwithdrawn ?? []).map((use): SecretStatus => ({ ...use, host, state: "unknown" })));
  }
}

function factsOf(record?: Recorded): string[] {
  if (!record || record.untouched) return ["the state records no apply that reached it"];
  return [
    record.pending ? "the last run that tried it did not apply it" : "the last run that tried it left it up to date",
    ...(record.seenAt ? [lastSeen(record.seenAt)] : []),
  ];
}
