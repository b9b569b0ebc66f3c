// An account that cannot be logged in to yet. Nothing here runs until the host has refused the agent's login.
import { randomUUID } from "node:crypto";
import { missingPackages, packageChanges, packageProbe } from "../../components/hermes/host/system-packages.js";
import {
  adminRoute,
  Host,
  onMac,
  ScriptError,
  Secrets,
  type Change,
  type Controller,
  type Target,
} from "../converge/index.js";
import { writeReceipt } from "../converge/receipts.js";
import { catchingAsync, FleetError } from "../errors.js";
import { resultOf, type HostResult } from "../events.js";
import { sh } from "../shell.js";
import { AccountBarredError, LoginRefusedError } from "../ssh/failures.js";
import { fingerprintOf } from "../ssh/known-hosts.js";
import { requireApproved } from "./approval/of-run.js";
import { detectPlatform } from "./platform.js";

interface AccountPlan {
  create: boolean;
  /** Lines to add to authorized_keys. */
  keys: string[];
  changes: Change[];
}

/** What an apply would do about a refused login. It rethrows an error that the admin login cannot fix. */
export async function previewAccount(target: Target, controller: Controller, error: unknown): Promise<HostResult> {
  const { changes } = await planAccount(target, controller, error);
  const { release, machine } = target;
  const notes = ["everything else that is declared follows, once the account can log in"];
  if (!release || !machine.platform.startsWith("linux")) return resultOf(target.name, "changed", { changes, notes });
  const found = await asRoot(target, controller, "looking for packages", packageProbe(release));
  const missing = missingPackages(found);
  if (missing.problem) throw missing.problem;
  return resultOf(target.name, "changed", { changes: [...changes, ...packageChanges(missing)], notes });
}

/** Makes the agent's login work, and returns what that took. The connection is the one that the apply goes on to use. */
export async function prepareAccount(target: Target, controller: Controller): Promise<Change[]> {
  let plan: AccountPlan;
  try {
    await Host.connect(target, controller);
    return [];
  } catch (error) {
    plan = await planAccount(target, controller, error);
  }
  requireApproved({ target, secrets: await Secrets.resolve(target, controller) });
  const { user, home } = target.machine;
  const doing = plan.create ? `creating the account ${user}` : `authorising keys for ${user}`;
  controller.progress?.(doing);
  // sshd takes useradd's default password, "!", for a locked account. No password matches "*" either.
  const create = sh`
    shell=/bin/sh; [ ! -x /bin/bash ] || shell=/bin/bash
    useradd --create-home --home-dir ${home} --shell "$shell" --password '*' -- ${user}
    chmod 700 ${home}`;
  // Written as the user, so that a link in their folder cannot aim root at another file.
  const append = `umask 077 && mkdir -p "$HOME/.ssh" && cat >>"$HOME/.ssh/authorized_keys"`;
  const authorise = sh`printf '\\n%s\\n' ${plan.keys.join("\n")} | sudo -n -H -u ${user} /bin/sh -c ${append}`;
  await asRoot(target, controller, doing, plan.create ? `${create}\n${authorise}` : authorise);

  const { changes } = plan;
  const host = await catchingAsync(LoginRefusedError, Host.connect(target, controller));
  if (host instanceof LoginRefusedError) {
    throw new FleetError(
      `${user} now has an account and keys, but still cannot log in. ${host.problem}`,
      "check that authorizedKeys lists your key, and that sshd's AllowUsers or AllowGroups lets this account in.",
    );
  }
  await host.run("writing a receipt", sh`mkdir -p ${host.layout.root}`);
  await writeReceipt(host, { run: randomUUID(), action: "apply", outcome: "confirmed", changes });
  return changes;
}

async function planAccount(target: Target, controller: Controller, refusal: unknown): Promise<AccountPlan> {
  const { login, machine } = target;
  if (!(refusal instanceof LoginRefusedError) || refusal instanceof AccountBarredError || !login.admin) throw refusal;
  const found = await readAccount(target, controller);
  if (found.platform !== machine.platform) {
    throw new FleetError(
      `this is not the host that was declared: its platform is ${found.platform}, not ${machine.platform}.`,
      "check where admin leads, or correct platform in the inventory.",
    );
  }
  const isMac = onMac(machine);
  const remoteLogin = `allow ${machine.user} under System Settings > General > Sharing > Remote Login`;
  if (isMac && !found.exists) {
    throw new FleetError(
      `this Mac has no account ${machine.user}. A person must make it, as it needs a password and a first login.`,
      `add a standard user ${machine.user} under System Settings > Users & Groups, log in as it once, and ${remoteLogin}. Then run this again.`,
    );
  }

  // Whoever has an admin's key can become the agent already. An account that has keys was set up by someone's choice.
  const wanted = login.authorizedKeys ?? (found.ownKeys.length > 0 ? [] : found.adminKeys);
  const keys = wanted.filter((line) => !found.ownKeys.some((own) => keyIn(own) === keyIn(line)));
  if (keys.length === 0) {
    const orElse = isMac ? `, or ${remoteLogin}` : "";
    throw new FleetError(refusal.problem, `list your public key under authorizedKeys for this host${orElse}.`);
  }
  const change = { kind: "account", item: `account ${machine.user}`, action: "add", cause: "pending" } as const;
  const fingerprints = keys.map((line) => fingerprintOf(Buffer.from(keyIn(line)!, "base64")));
  return {
    create: !found.exists,
    keys,
    changes: [
      ...(found.exists ? [] : [{ ...change, declared: `(no sudo, no password, home ${machine.home})` }]),
      ...fingerprints.map((declared) => ({ ...change, key: "authorised key", declared })),
    ],
  };
}

async function readAccount(
  target: Target,
  controller: Controller,
): Promise<{ platform: string; exists: boolean; ownKeys: string[]; adminKeys: string[] }> {
  const { user } = target.machine;
  const script = sh`
    keys_of() { sudo -n -H -u "$2" /bin/sh -c 'cat "$HOME/.ssh/authorized_keys"' 2>/dev/null | awk -v tag="$1" '{ print tag, $0 }'; }
    keys_of admin "\${SUDO_USER:-root}"
    if id -u ${user} >/dev/null 2>&1; then echo "exists yes"; keys_of own ${user}; fi`;
  const output = await asRoot(target, controller, "looking for the account", `${detectPlatform}\n${script}`);
  const tagged = (tag: string): string[] =>
    output.split("\n").flatMap((line) => (line.startsWith(`${tag} `) ? [line.slice(tag.length + 1).trim()] : []));
  const keys = (tag: string): string[] => tagged(tag).filter((line) => !line.startsWith("#") && keyIn(line));
  return {
    platform: tagged("platform")[0] ?? "unknown",
    exists: tagged("exists").length > 0,
    ownKeys: keys("own"),
    adminKeys: keys("admin"),
  };
}

function keyIn(line: string): string | undefined {
  return /(?:^|\s)(?:ssh|ecdsa|sk)-\S+\s+(AAAA\S+)/.exec(line)?.[1];
}

/** `Host` needs the agent's own login, which is what is missing here. */
async function asRoot(target: Target, controller: Controller, doing: string, script: string): Promise<string> {
  const admin = await controller.connect(adminRoute(target, controller.root)!);
  const options = { doing, timeoutMs: 60_000, asRoot: true };
  const { code, stdout, stderr } = await admin.run(`set -e\ncd /\n${script}`, options);
  if (code !== 0) throw new ScriptError(doing, code, stderr);
  return stdout.toString();
}
