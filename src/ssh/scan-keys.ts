// Finds the keys on a route without trusting any: the login stops at the first hop whose key is not trusted yet.
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { FleetError } from "../errors.js";
import { connect } from "./connect.js";
import type { Route } from "./connection.js";
import { LoginRefusedError, UntrustedKeyError } from "./failures.js";
import { fingerprintOf, knownHost } from "./known-hosts.js";
import { settingsOf } from "./settings.js";

export interface OfferedKey {
  /** As known_hosts spells it. */
  name: string;
  type: string;
  base64: string;
  fingerprint: string;
  /** Absent if a known_hosts file already trusts the key. */
  fault?: "unknown" | "changed";
}

/** Each hop's key, in order, and why the last hop was not reached or not accepted. */
export async function scanKeys(route: Route): Promise<{ keys: OfferedKey[]; error?: FleetError }> {
  const folder = mkdtempSync(join(tmpdir(), "hermes-fleet-keys-"));
  const keyLog = join(folder, "keys");
  const logged = (): OfferedKey[] => (existsSync(keyLog) ? keysIn(readFileSync(keyLog, "utf8")) : []);
  try {
    (await connect({ ...route, keyLog })).close();
    return { keys: logged() };
  } catch (error) {
    if (!(error instanceof FleetError)) throw error;
    const keys = logged();
    if (error instanceof LoginRefusedError) {
      // The account may not exist yet, so a refused login does not make the key suspect.
      const { name } = knownHost(await settingsOf(route));
      return keys.at(-1)?.name === name.toLowerCase() ? { keys } : { keys, error };
    }
    const last = keys.at(-1);
    if (error instanceof UntrustedKeyError && error.fault !== "revoked" && last?.fingerprint === error.fingerprint) {
      return { keys: [...keys.slice(0, -1), { ...last, fault: error.fault }], error };
    }
    // The last key is left out, because ssh is only known to have accepted a key if it went on to the next hop.
    return { keys: keys.slice(0, -1), error };
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

function keysIn(log: string): OfferedKey[] {
  const keys: OfferedKey[] = [];
  for (const [, spelt = "", type = "", base64 = ""] of log.matchAll(/^HOSTNAME (\S+) (\S+) (\S+)$/gm)) {
    const name = spelt.toLowerCase();
    // ssh looks a key up again without the port, and a certificate again as a plain key if no authority signed it.
    const isRepeat = keys.some(
      (key) => key.base64 === base64 && (key.name === name || key.name.startsWith(`[${name}]:`)),
    );
    if (isRepeat || type.includes("-cert-")) continue;
    keys.push({ name, type, base64, fingerprint: fingerprintOf(Buffer.from(base64, "base64")) });
  }
  return keys;
}
