import { targetIn } from "../../../components/declare.js";
import { FleetError } from "../../errors.js";
import { credentialLines, credentialsOf, nextSteps } from "../../operations/leave/credentials.js";
import { usesIn } from "../../operations/secrets/uses.js";
import { withdrawOrSay } from "../../operations/withdraw.js";
import { dropFromState, recordedHosts, usesRecorded } from "../../pulumi/engine/state.js";
import { hostBlock } from "../../text.js";
import { didYouMean } from "../../wording.js";
import type { Report } from "../run.js";
import { select } from "../selection.js";

export async function run(_options: object, [name = ""]: string[]): Promise<Report> {
  const { inventory } = select({});
  const recorded = await recordedHosts(inventory.root);
  const records = recorded.filter(({ inputs }) => inputs.host.name === name);
  const entry = inventory.hosts.find((host) => host.name === name);
  if (!entry && records.length === 0) {
    const known = [...inventory.hosts, ...recorded.map(({ inputs }) => inputs.host)].map((host) => host.name);
    throw new FleetError(`No stack or inventory file has a host "${name}"${didYouMean(name, known) || "."}`);
  }

  const declared = entry && targetIn(inventory, entry);
  const uses = [...records.flatMap(usesRecorded), ...(declared ? usesIn(declared) : [])];
  const credentials = credentialsOf(name, uses, inventory);
  const declarations = [
    ...records.flatMap(({ inputs, formers = [] }) => [...formers, { name, declared: inputs.declared }]),
    ...(declared ? [{ name, declared }] : []),
  ];
  const withdrawn = [...new Set(await withdrawOrSay(declarations, inventory.root))];
  for (const record of records) await dropFromState(inventory.root, record);
  const stacks = [...new Set(records.map(({ stack }) => stack))];
  const status = stacks.length > 0 ? "forgotten" : "in no stack";
  return {
    exitCode: 0,
    text: hostBlock(name, status, [
      ...stacks.map((stack) => `dropped from stack ${stack}`),
      ...withdrawn,
      "It was not contacted, so its disk still has everything that was on it.",
      ...credentialLines(credentials),
      "Revoke any login that was made on the host too, such as with `hermes auth add`.",
      ...nextSteps(name, credentials, inventory),
    ]),
    json: { hosts: [{ host: name, status, stacks, credentials, withdrawn, inInventory: Boolean(entry) }] },
  };
}
