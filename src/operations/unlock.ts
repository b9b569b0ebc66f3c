import { randomUUID } from "node:crypto";
import type { Host } from "../converge/host.js";
import { observeIdentified } from "../converge/identity.js";
import { withLock } from "../converge/lock.js";
import { withReceipts } from "../converge/receipts.js";
import { Transaction } from "../converge/transaction.js";
import { FleetError } from "../errors.js";
import { sh } from "../shell.js";

export interface HostLock {
  state: "free" | "dead" | "live";
  token: string;
  /** Who, and since when. */
  holder: string;
  /** A change is neither confirmed nor undone. */
  changing: boolean;
}

// A lock that looks live may be in its last minute, so only a fresh heartbeat counts. Reading it writes nothing.
const watchLock = `
  state=free
  first=$(modified_at "$fleet/lock" 2>/dev/null) || true
  while lock_is_live; do
    if [ "$_heard" != "$first" ]; then state=live; break; fi
    sleep 1
  done
  if [ "$state" = free ] && [ -e "$fleet/lock" ]; then state=dead; fi
  printf '%s\\n' "$state" "$lock_token" "$lock_holder"
  [ ! -d "$fleet/transaction" ] || echo changing`;

/** Waits until the holder, if there is one, shows that it is alive or its lock lapses. */
export async function readLock(host: Host): Promise<HostLock> {
  await observeIdentified(host);
  const answer = await host.run("watching the lock", watchLock, { timeoutMs: 120_000 });
  const [state, token = "", holder, changing] = answer.split("\n");
  return { state: state as HostLock["state"], token, holder: holder || "an unknown run", changing: Boolean(changing) };
}

/**
 * Frees the host, and waits for it to undo a change that was cut short. Returns what it did.
 * @param alsoRecord An override elsewhere, such as of the stack's lock, that this host's receipts should show.
 */
export async function unlockHost(host: Host, lock: HostLock, force: boolean, alsoRecord: string[]): Promise<string[]> {
  const { state, token, holder, changing } = lock;
  if (state === "live" && !force) {
    throw new FleetError(
      `a live run holds this host: ${holder}.`,
      "wait for it, stop it, or override it with --force.",
    );
  }
  const done = [
    ...(state === "live" ? [`overrode the live run of ${holder}`] : []),
    ...(state === "dead" ? [`cleared the lock of a dead run: ${holder}`] : []),
    ...(changing ? ["settled a change that was cut short"] : []),
  ];
  if (done.length + alsoRecord.length === 0) return [];

  const entry = { run: randomUUID(), action: "unlock", problem: [...done, ...alsoRecord].join("\n") };
  await host.run("writing a receipt", sh`mkdir -p ${host.layout.root}`);
  await withReceipts(host, entry, async () => {
    if (state === "live") {
      await host.run("overriding the lock", sh`if holds_lock ${token}; then rm -f ${host.layout.lock}; fi`);
    }
    await withLock(host, () => Transaction.settle(host));
  });
  return done;
}
