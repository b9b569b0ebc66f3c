import { requireApproved } from "../../operations/approval/of-run.js";
import { underLock } from "../../operations/inspect.js";
import { randomBytes } from "node:crypto";
import {
  checkScript,
  hashesOf,
  installerChange,
  installerFolder,
  marksOf,
  recordFormat,
  setting,
  wholeEnv,
  type InstallerRecord,
} from "../../../components/extras/host/installers.js";
import { hostScript, observe, replaceFile, type Change, type Host, type Secrets } from "../../converge/index.js";
import { withReceipts } from "../../converge/receipts.js";
import { FleetError, messageOf } from "../../errors.js";
import { resultOf, type HostResult } from "../../events.js";
import { heldText } from "../../operations/host-status.js";
import { sh } from "../../shell.js";
import { splitTarget } from "../provider/inputs.js";
import { readInstaller } from "./check.js";
import { installerOf, type Subject } from "./job.js";

/** Runs whichever script the host needs, if any, and makes `token` the installer's owner. */
export function install(host: Host, subject: Subject, token: string, run: string): Promise<HostResult> {
  const [name, item] = installerOf(subject);
  return locked(host, name, async (lock) => {
    const { record, need, held, secrets, prospect, stale } = await readInstaller(host, subject);
    if (held) return resultOf(host.target.name, "held", { problem: heldText(held) });
    secrets.requireAll();
    if (need) {
      if (stale) throw stale;
      requireApproved(prospect);
      await recorded(host, lock, need.change, async () => {
        if (record) await write(host, { ...record, hashes: undefined });
        await runScript(host, subject, need.script, secrets);
        const check = checkScript(item, host.machine);
        if (!check || (await observe(host, [{ script: check }])).succeeded(check)) return;
        throw new FleetError(
          `the ${need.script} script of installer ${name} succeeded, but its check fails.`,
          "run the check by hand on the host, and correct one of the two.",
        );
      });
    }
    const salt = randomBytes(16).toString("hex");
    const owner = { token, name: subject.host.name, stack: subject.stack, inInventory: !!subject.host.inInventory };
    const hashes = hashesOf(item, secrets, salt) as InstallerRecord["hashes"];
    await write(host, { format: recordFormat, name, owner, run, salt, hashes, marks: marksOf(item, salt) });
    return resultOf(host.target.name, need ? "changed" : "unchanged", { changes: need ? [need.change] : [] });
  });
}

export interface Removal {
  /** Whether the record is the caller's to remove. */
  owns: (record: InstallerRecord) => boolean;
  /** The host itself is leaving, which no hold prevents. */
  despiteHold: boolean;
}

/** Runs the delete script, unless another resource, or another name, has taken the installer over. */
export async function uninstall(host: Host, subject: Subject, { owns, despiteHold }: Removal): Promise<HostResult> {
  const [name, item] = installerOf(subject);
  const folder = installerFolder(host.layout, name);
  const result = await locked(host, name, async (lock) => {
    const { records, record, held, secrets } = await readInstaller(host, subject);
    if (!record || !owns(record)) return resultOf(host.target.name, "unchanged");
    if (held && !despiteHold) throw new FleetError(`installer ${name} was not removed, because ${heldText(held)}`);
    const successor = [...records.values()].find(
      (other) => other !== record && marksOf(item, other.salt).some((mark) => other.marks.includes(mark)),
    );
    const runs = item.delete !== undefined && !successor;
    if (runs) secrets.requireAll();
    const change = installerChange(name, "remove");
    await recorded(host, lock, change, async () => {
      if (runs) await runScript(host, subject, "delete", secrets);
      await host.run("forgetting an installer", sh`rm -f ${folder}/record.json`);
    });
    const notes = successor ? [`installer ${name} lives on as ${successor.name}, so nothing was deleted`] : [];
    return resultOf(host.target.name, "changed", { changes: [change], notes });
  });
  await host.run("tidying up", sh`rmdir ${folder} 2>/dev/null || true`);
  return result;
}

/** For a host that is retired, and so leaves the state without a delete. A failure is only reported. */
export async function uninstallAll(host: Host): Promise<string[]> {
  const { host: input, declared } = splitTarget(host.target);
  const inOrder = Object.entries(declared.installers ?? {}).sort(
    ([, a], [, b]) => Number(!a.before) - Number(!b.before),
  );
  const said: string[] = [];
  for (const [name, item] of inOrder.reverse()) {
    const subject = { host: input, declared: { installers: { [name]: item } }, stack: "" };
    try {
      const { changes } = await uninstall(host, subject, { owns: ({ owner }) => owner.inInventory, despiteHold: true });
      if (changes.length > 0) said.push(`removed installer ${name}`);
    } catch (error) {
      said.push(`installer ${name} was not removed: ${messageOf(error)}`);
    }
  }
  return said;
}

/** Each installer has its own lock, so that a long script blocks neither `stop` nor another component. */
async function locked<T>(host: Host, name: string, work: (token: string) => Promise<T>): Promise<T> {
  return underLock(host, work, installerFolder(host.layout, name));
}

async function runScript(
  host: Host,
  subject: Subject,
  which: "create" | "update" | "delete",
  secrets: Secrets,
): Promise<void> {
  const [name, item] = installerOf(subject);
  const doing = `running the ${which} script of installer ${name}`;
  const text = `${setting(host.machine, wholeEnv(item, secrets)!, item.asRoot)}\n${item[which]}`;
  const script = `${hostScript("extras/installer")}\n${sh`run_script ${text}`}`;
  host.progress(doing);
  await host[item.asRoot ? "runAsRoot" : "run"](doing, script, { timeoutMs: item.timeoutSeconds * 1000 });
}

async function write(host: Host, record: InstallerRecord): Promise<void> {
  const folder = installerFolder(host.layout, record.name);
  const script = `${sh`mkdir -p ${folder}`} && ${replaceFile(`${folder}/record.json`, `${JSON.stringify(record)}\n`)}`;
  await host.run("recording an installer", script);
}

function recorded(host: Host, run: string, change: Change, work: () => Promise<void>): Promise<void> {
  const action = change.action === "remove" ? "uninstall" : "install";
  return withReceipts(host, { run, action, changes: [change] }, work);
}
