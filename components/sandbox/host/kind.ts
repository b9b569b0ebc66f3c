import { posix } from "node:path";
import * as z from "zod";
import { namesIn, onMac, planOwnedFile, scriptStep } from "../../../src/converge/index.js";
import type { Change, Finding, Kind, Machine, Planning, StatusCheck } from "../../../src/converge/index.js";
import { canonical, sha256 } from "../../../src/hash.js";
import { defaultProfile } from "../../../src/hermes/profile-folders.js";
import { quote, sh } from "../../../src/shell.js";
import { declaredAgents } from "../../agents/declared.js";
import { refsOf } from "../../service/host/services.js";
import { protectedPaths, type Sandbox } from "../confinement.js";
import { launcherOf } from "../mechanism.js";
import { mechanismOf } from "../mechanisms.js";
import { findPython, inline, requestOf } from "../namespaces.js";
import { beyondSeatbelt, networkRemedy, seatbeltCheck } from "../seatbelt.js";
import { confinementOfAgents, confinementProbes, recordProbes, verdictsIn } from "./state.js";

const appliedSchema = z.record(
  z.string(),
  z.object({
    /** The hash of each file, by path. */
    files: z.record(z.string(), z.string()),
    /** The lists of a strict sandbox. */
    lists: z.record(z.string(), z.array(z.string())).optional(),
  }),
);
type Declared = Record<string, Sandbox>;
type Applied = z.infer<typeof appliedSchema>;

const filesOf = (name: string, sandbox: Sandbox | undefined, machine: Machine): Record<string, string> =>
  sandbox ? mechanismOf(machine).files(name, sandbox, machine) : {};

const statusCheck: StatusCheck = {
  probes: confinementProbes,
  findings: (target, observed, redactor) =>
    confinementOfAgents(target, observed).flatMap(({ profile, level, state, reason }): Finding[] => {
      if (level === "off" || (state !== "unconfined" && state !== "lapsed")) return [];
      const text = redactor.text(`${profile} is not ${state === "lapsed" ? "wholly " : ""}confined: ${reason}`);
      return [{ topic: "sandbox", level: "warning", profile, text }];
    }),
};

/** Each sandbox's launcher, and whether what it started is still confined. It comes before `services`. */
export const sandboxes: Kind<Declared, Applied> = {
  section: "sandboxes",
  applied: appliedSchema,
  status: [statusCheck],

  probes: (declared = {}, applied = {}, { machine }) => [
    ...namesIn(declared, applied)
      .flatMap((name) => namesIn(filesOf(name, declared[name], machine), applied[name]?.files))
      .map((file) => ({ file })),
    ...(Object.keys(declared).length > 0 ? recordProbes(machine) : []),
  ],

  async plan(declared = {}, applied = {}, planning) {
    const { machine, plan, earlier, manifests } = planning;
    const record: Applied = {};
    for (const name of namesIn(declared, applied)) {
      const sandbox = declared[name];
      const files = planFiles(filesOf(name, sandbox, machine), applied[name]?.files, planning);
      const lists = sandbox && listsOf(sandbox);
      // Where a profile comes or goes, so does its sandbox, and that needs no line of its own.
      if (
        applied[name] &&
        (sandbox || declaredAgents(planning.target).some(({ profile, gateway }) => profile === name && gateway)) &&
        !planning.leaving
      ) {
        plan.changes.push(
          ...settingChanges(name, applied[name].lists ?? "guarded", sandbox ? (lists ?? "guarded") : "off"),
        );
      }
      if (!sandbox) continue;
      record[name] = { files, ...(lists && { lists }) };
      const isChanging = plan.changedPaths.includes(launcherOf(name, machine));
      if (isChanging) explain(name, sandbox, Boolean(manifests.own && !applied[name]), planning);
      else compareRunning(name, sandbox, planning);
      // A declared sandbox does not start where it cannot be enforced, so any restart could be an outage.
      if (isChanging || (sandbox.isDeclared && earlier.changes.length > 0)) await tryOnHost(name, sandbox, planning);
    }
    planMending(declared, planning);
    if (Object.keys(applied).some((name) => !declared[name])) {
      const folder = posix.dirname(launcherOf("default", machine));
      plan.steps.tidy.push(scriptStep("removing the sandbox", sh`rmdir ${folder} 2>/dev/null || true`));
    }
    return Object.keys(record).length > 0 ? record : undefined;
  },

  pathsChanged: (before = {}, after = {}, { machine }) =>
    Object.keys(after).flatMap((name) => {
      const launcher = launcherOf(name, machine);
      return filesOf(name, before[name], machine)[launcher] === filesOf(name, after[name], machine)[launcher]
        ? []
        : launcher;
    }),

  irreversible: (applied) =>
    Object.entries(applied).flatMap(([name, { lists }]) =>
      lists ? { what: `the sandbox of ${name}`, value: lists } : [],
    ),
};

type Lists = Record<string, string[]>;

function listsOf({ level, write = [], read = [], network }: Sandbox): Lists | undefined {
  return level === "strict" ? { write, read, ...(network && { network: network.hosts }) } : undefined;
}

/** The launcher's text would not tell a reviewer what the agent gains or loses. */
function settingChanges(name: string, before: Lists | string, after: Lists | string): Change[] {
  const pairs =
    typeof before === "string" || typeof after === "string"
      ? [["sandbox", before, after] as const]
      : namesIn(before, after).map((list) => [`sandbox.${list}`, before[list], after[list]] as const);
  const label = { kind: "sandbox", item: `sandbox ${name}`, ...(name !== defaultProfile && { profile: name }) };
  return pairs.flatMap(([setting, observed, declared]) =>
    canonical(observed) === canonical(declared)
      ? []
      : { ...label, setting, action: "change", cause: "pending", observed, declared },
  );
}

function planFiles(
  files: Record<string, string>,
  applied: Record<string, string> = {},
  planning: Planning,
): Record<string, string> {
  const hashes = Object.fromEntries(Object.entries(files).map(([path, text]) => [path, sha256(text)]));
  for (const path of namesIn(files, applied)) {
    const text = files[path];
    const declared = text === undefined ? undefined : { sha256: hashes[path]!, mode: "600", content: () => text };
    planOwnedFile(
      { label: { kind: "file", item: path, setting: "sandbox" }, path, declared, appliedSha256: applied[path] },
      planning,
    );
  }
  return hashes;
}

function explain(
  name: string,
  { usesDocker, network, isDeclared }: Sandbox,
  isNew: boolean,
  { plan, target }: Planning,
): void {
  if (target.release?.method === "docker") return;
  if (isNew && !isDeclared && name === "default") {
    plan.notes.push(
      "agents here are now guarded: they lose sudo, crontab and systemctl, and cannot write ~/.ssh or the shell's " +
        "start-up files, of which missing ones are created. To stay as before, set sandbox: off",
    );
  }
  if (usesDocker) plan.notes.push(`${name} is given Docker's socket, through which it can leave its sandbox`);
  if (network?.unknown) {
    const what = network.unknown.join(", ");
    plan.notes.push(
      `the inventory gives no address for ${what}, so ${name} reaches that only if sandbox.network lists it`,
    );
  }
}

/** Tries the sandbox without writing anything. A host with no Python yet is asked again once it has a release. */
async function tryOnHost(
  name: string,
  sandbox: Sandbox,
  { machine, target, plan, lookFurther, redactor }: Planning,
): Promise<void> {
  if (target.release?.method === "docker") return;
  const remote = onMac(machine) ? beyondSeatbelt(sandbox.network?.hosts ?? []) : [];
  if (remote.length > 0) {
    plan.refuse(
      `${name} must reach ${remote.join(", ")}, but a Mac's sandbox can name only localhost.`,
      `${networkRemedy}.`,
    );
  }
  const script = onMac(machine)
    ? seatbeltCheck(sandbox, machine)
    : `(${findPython(machine)}\n${inline("confine")} check ${quote(JSON.stringify(requestOf(sandbox, machine)))})`;
  const [, cause, said = ""] = /^(path|host): (.*)/.exec((await lookFurther([{ script }])).output(script)) ?? [];
  const [problem, remedy] = redactor.text(said).split(". Remedy: ");
  if (cause === "path" && sandbox.isDeclared) {
    plan.refuse(
      `the sandbox of ${name} is refused: ${problem}.`,
      "list the real folder that you mean, or remove the link.",
    );
  } else if (cause && sandbox.isDeclared) {
    plan.refuse(
      `this host cannot enforce the sandbox of ${name}: ${problem}.`,
      `${remedy ? `${remedy}; or ` : ""}set sandbox: off.`,
    );
  } else if (cause) {
    plan.notes.push(`${name} will not be confined: ${redactor.text(said)}`);
  }
}

function compareRunning(name: string, { isDeclared }: Sandbox, planning: Planning): void {
  const { target, observed, manifests, plan, earlier, machine, redactor } = planning;
  const refs = refsOf(target.services, manifests.own?.applied.services);
  const label = { kind: "sandbox", item: `sandbox ${name}`, action: "change", cause: "edited" } as const;
  const verdicts = verdictsIn(name, target, observed, refs);
  // A file that is drift itself is protected again with its repair.
  const open = new Set(verdicts.flatMap(({ open }) => open).filter((path) => !earlier.changedPaths.includes(path)));
  for (const path of open)
    plan.changes.push({ ...label, key: redactor.text(path), declared: "protected", observed: "replaced, and open" });
  // Only a service that was last applied as it is declared now should already be in this sandbox.
  const isApplied = (service: string): boolean =>
    manifests.own?.applied.services?.[service]?.restartOn === target.services![service]!.restartOn;
  const outside = verdicts.find(({ state, service }) => state === "unconfined" && isApplied(service));
  if (!outside || !isDeclared) return;
  plan.changes.push({ ...label, key: outside.service, declared: "confined", observed: "not confined" });
  plan.changedPaths.push(launcherOf(name, machine));
}

/** Replacing a file from outside takes its mount out of every sandbox. The mount is put back, with no restart. */
function planMending(declared: Declared, { plan, earlier, machine }: Planning): void {
  const paths = new Set(Object.values(declared).flatMap((sandbox) => protectedPaths(sandbox, machine)));
  const isOpen = plan.changes.some(({ kind, cause }) => kind === "sandbox" && cause === "edited");
  const replaces = earlier.changes.some(
    ({ item, action, cause }) => paths.has(item) && (action !== "add" || cause === "edited"),
  );
  if (onMac(machine) || !(isOpen || replaces)) return;
  plan.steps.afterSwap.push(
    scriptStep("protecting replaced files", `${findPython(machine)}\n[ ! -x "$python" ] || ${inline("confine")} mend`),
  );
}
