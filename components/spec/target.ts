import type { Declaration, Target } from "../../src/converge/declaration.js";
import type { Account } from "./account.js";

export function targetOf(
  name: string,
  account: Account & { mayBeAway?: boolean; adopt?: boolean },
  declaration: Declaration,
  sshConfig?: string,
): Target {
  const { ssh, admin, authorizedKeys, mayBeAway, adopt } = account;
  const login = { ssh, admin, authorizedKeys, sshConfig, ...(mayBeAway && { mayBeAway }) };
  return { name, login, ...(adopt && { adopt }), ...declaration };
}
