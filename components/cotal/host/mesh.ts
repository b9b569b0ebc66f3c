// Membership of a mesh, which is a record that Cotal writes once it has checked the broker.
import { parseJson } from "../../../src/json.js";
import * as z from "zod";
import { lastLines, scriptStep, writeBytes } from "../../../src/converge/index.js";
import type { Finding, Machine, Observed, Planning, Probe, StatusCheck, Step } from "../../../src/converge/index.js";
import { FleetError } from "../../../src/errors.js";
import { fingerprint } from "../../../src/hash.js";
import { sh } from "../../../src/shell.js";
import { cotalCommand } from "./cli.js";
import { envelopeIn } from "./envelope.js";
import type { AppliedCotal, Cotal, Mesh } from "./items.js";
import { authPath, endpointOf, joinedRoot, programPath, recordPath } from "./places.js";

type Joined = AppliedCotal["joined"];
type Remote = Mesh & { server: string };

const recordSchema = z.object({ server: z.string(), root: z.string() });

const show = (cotal: Cotal, { space }: Mesh, machine: Machine): string =>
  cotalCommand(cotal, machine, ["space", "show", space]);

/** By the result of Cotal's own check of the broker. */
const verdicts = new Map<string, [Finding["level"], string]>([
  ["reachable", ["ok", "reachable"]],
  ["unreachable", ["failing", "unreachable"]],
  ["broker-stopped", ["failing", "not served, because its broker's process is stopped"]],
  ["slow-link", ["warning", "slow: its broker did not answer Cotal in time"]],
  ["not-checked", ["unknown", "joined, but Cotal did not check its broker"]],
]);

/** Undefined when Cotal did not say, as when it is not installed or does not know the mesh. */
function verdictOn(
  cotal: Cotal,
  mesh: Mesh,
  machine: Machine,
  observed: Observed,
): [Finding["level"], string] | undefined {
  return verdicts.get(/"check":\s*"([\w-]+)"/.exec(observed.output(show(cotal, mesh, machine)))?.[1] ?? "");
}

export function meshProbes(cotal: Cotal, machine: Machine): Probe[] {
  const { mesh, parked } = cotal;
  if (!mesh?.server) return [];
  return [
    { file: recordPath(machine, mesh.space) },
    ...Object.keys(mesh.auth ?? {}).map((file) => ({ file: authPath(mesh.root, mesh.space, file) })),
    ...(parked ? [] : [{ script: show(cotal, mesh, machine) }]),
  ];
}

export function planMesh(cotal: Cotal | undefined, applied: AppliedCotal | undefined, planning: Planning): Joined {
  const { mesh } = cotal ?? {};
  const last = applied?.joined;
  const stays = mesh?.server !== undefined && mesh.space === last?.space;
  if (last && !stays) planLeaving(last.space, applied.version, planning);
  if (!cotal || !mesh?.server) return undefined;
  return planJoining(cotal, { ...mesh, server: mesh.server }, stays ? last : undefined, planning);
}

function planJoining(cotal: Cotal, mesh: Remote, last: Joined, planning: Planning): Joined {
  const { plan, observed, machine, redactor } = planning;
  const { space, server, root, auth } = mesh;
  const path = recordPath(machine, space);
  const joined = { space, terms: fingerprint([server, mesh.allowUnencryptedOverlay === true, auth !== undefined]) };
  const record = parseJson(recordSchema, observed.file(path)?.bytes.toString());
  plan.claims.push(path);

  if (record && record.root !== root && !last) {
    const problem = redactor.text(`this account already has a mesh called ${space}, whose root is ${record.root}.`);
    const next = `to use it, set cotal.mesh.root in place of server; to replace it, run there: cotal space forget ${space}`;
    plan.refuse(problem, next);
    return last;
  }
  const isSound = record?.root === root && endpointOf(record.server) === endpointOf(server);
  const isCurrent = isSound && (last ?? joined).terms === joined.terms;
  if (!isCurrent) {
    plan.changes.push({
      ...labelOf(space),
      action: record ? "change" : "add",
      cause: last?.terms === joined.terms ? "edited" : "pending",
      declared: server,
      observed: record && redactor.text(record.root === root ? record.server : `the root ${record.root}`),
    });
  }
  if (planTrust(mesh, planning) || !isCurrent) {
    plan.steps.checks.push(tryJoining(cotal, mesh, planning));
    // Removed by the swap and written anew by Cotal, so that a rollback puts back whatever was there.
    plan.replace({ path });
    plan.scripts.start.push(sh`mkdir -p ${root}/.cotal`, `${add(cotal, mesh, machine)} >&2`);
  } else if (!cotal.parked && verdictOn(cotal, mesh, machine, observed)?.[0] === "failing") {
    const next =
      "start the mesh, or fix the network route to it; to go on without it, remove cotal.mesh and its seats.";
    plan.refuse(`Cotal's mesh ${space} does not answer at ${server}.`, next);
  }
  return joined;
}

const labelOf = (space: string): { kind: string; item: string } => ({ kind: "cotal", item: `mesh ${space}` });

/** Whether the host is about to get other files of trust than it has. They are written as ordinary secret files. */
function planTrust({ space, root, auth }: Mesh, { plan, observed, secrets, redactor }: Planning): boolean {
  const arriving = Object.entries(auth ?? {}).flatMap(([file, { secret }]) => {
    const found = observed.file(authPath(root, space, file))?.bytes.toString();
    const wanted = secrets.of(secret);
    const value = "value" in wanted ? wanted.value : undefined;
    // An error may quote one seed, and not the whole file.
    for (const [, seed] of `${value} ${found}`.matchAll(/seed":\s*"([^"]+)"/gi)) redactor.add(seed!);
    return found === undefined || (value !== undefined && value.trim() !== found.trim()) ? [file] : [];
  });
  if (arriving.includes("account")) {
    plan.notes.push(
      `this host receives the signing seed of mesh ${space}: it, and any agent in its account, can then mint any ` +
        "identity there, and only a new seed for the whole mesh takes that back",
    );
  }
  if (arriving.includes("broker")) plan.notes.push(`this host receives the operator seed of mesh ${space}'s broker`);
  return arriving.length > 0;
}

function add(cotal: Cotal, { space, server, root, allowUnencryptedOverlay }: Remote, machine: Machine): string {
  const overlay = allowUnencryptedOverlay ? ["--allow-unencrypted-overlay"] : [];
  return cotalCommand(cotal, machine, ["space", "add", space, "--server", server, "--root", root, ...overlay]);
}

/** Joins in a scratch folder, so that a mesh which is down or refuses us stops the change before it touches anything. */
function tryJoining(cotal: Cotal, mesh: Remote, { machine, layout, secrets }: Planning): Step {
  const { space, server, auth } = mesh;
  const doing = `checking mesh ${space}`;
  const scratch = `${layout.root}/cotal/trial`;
  const root = `${scratch}/root`;
  return {
    doing,
    async run(host) {
      const script = [
        sh`trap ${sh`rm -rf ${scratch}`} EXIT`,
        "trap 'exit 1' HUP INT PIPE TERM",
        sh`rm -rf ${scratch} && mkdir -p ${root}/.cotal/auth`,
        ...Object.entries(auth ?? {}).map(([file, { secret }]) =>
          writeBytes(authPath(root, space, file), secrets.valueOf(secret)),
        ),
        `${sh`COTAL_HOME=${scratch}/home`} ${add(cotal, { ...mesh, root }, machine)} 2>&1 || true`,
      ];
      const output = host.redactor.text(await host.run(doing, script.join("\n")));
      const { outcome, error } = envelopeIn(output) ?? {};
      if (outcome === "ok") return;
      const cause = error ? ` ${error.message} (${error.code})` : `\n${lastLines(output)}`;
      const next = error?.code === "AUTH_REQUIRED" ? "give the mesh's files under cotal.mesh.auth." : error?.remedy;
      throw new FleetError(`Cotal could not join mesh ${space} at ${server}:${cause}`, next ?? undefined);
    },
  };
}

/** A record that has since been made anew by hand, with another root, is left alone. */
function planLeaving(space: string, version: string, { plan, machine }: Planning): void {
  const [record, root] = [recordPath(machine, space), joinedRoot(machine, space)];
  const script = sh`
    if grep -qsF -e ${JSON.stringify(root)} ${record}; then
      PATH=$PATH:$HOME/.local/bin:/opt/homebrew/bin:/usr/local/bin DO_NOT_TRACK=1 \\
        ${programPath(machine, version)} space forget ${space} </dev/null >&2 || rm -f ${record}
    fi
    rm -rf ${root}/.cotal/auth
    rmdir ${root}/.cotal ${root} 2>/dev/null || true`;
  plan.changes.push({ ...labelOf(space), action: "remove", cause: "pending" });
  plan.steps.tidy.push(scriptStep(`leaving mesh ${space}`, script));
}

export const meshCheck: StatusCheck = {
  probes: ({ cotal, machine }) => (cotal?.mesh && !cotal.parked ? [{ script: show(cotal, cotal.mesh, machine) }] : []),

  findings({ cotal, machine }, observed, redactor) {
    if (!cotal?.mesh || cotal.parked) return [];
    const { error } = envelopeIn(observed.output(show(cotal, cotal.mesh, machine))) ?? {};
    const notJoined = `not joined: ${error ? redactor.text(error.message) : "Cotal gave no answer"}`;
    const [level, state] = verdictOn(cotal, cotal.mesh, machine, observed) ?? ["failing", notJoined];
    return [{ topic: "cotal", level, text: `mesh ${cotal.mesh.space} is ${state}` }];
  },
};
