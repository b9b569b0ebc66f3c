import type * as z from "zod";
import { layoutOf } from "../../src/converge/layout.js";
import { machineOf, type Account } from "../spec/account.js";
import { expand } from "../spec/fields.js";

/** Backups, restores and `retire --erase` take the whole home, and a removal deletes our own folders. */
export function checkHome(spec: Account & { hermes: { home: string } }, context: z.RefinementCtx): void {
  const machine = machineOf(spec);
  // A Mac's disk usually ignores case.
  const placeOf = (path: string): string => {
    const folder = expand(path, machine.home).replace(/\/?$/, "/");
    return machine.platform.startsWith("darwin") ? folder.toLowerCase() : folder;
  };
  const home = placeOf(spec.hermes.home);
  const reserved = {
    [layoutOf(machine).root]: "hermes-fleet's own files",
    "~/.ssh": "the account's SSH keys",
    "~/.local/bin": "the hermes command",
    "~/.config/systemd": "the account's services",
    "~/Library/LaunchAgents": "the account's services",
  };
  const [path, what] =
    Object.entries(reserved).find(([one]) => home.startsWith(placeOf(one)) || placeOf(one).startsWith(home)) ?? [];
  if (!path) return;
  const clash = placeOf(machine.home).startsWith(home)
    ? "holds the whole account"
    : `overlaps ${path}, which holds ${what}`;
  const message = `${clash}; give the agent a folder of its own, such as ~/.hermes`;
  context.addIssue({ code: "custom", path: ["hermes", "home"], message });
}
