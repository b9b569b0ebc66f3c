// Asks a first host what the inventory has to say about it.
import { onMac } from "../../converge/declaration.js";
import { isIP } from "node:net";
import { machineOf, platforms, type Account } from "../../../components/spec/account.js";
import { FleetError } from "../../errors.js";
import { connect, endpointOf } from "../../ssh/connect.js";
import type { Route } from "../../ssh/connection.js";
import { LOCAL, userOf } from "../../ssh/destination.js";
import { LoginRefusedError } from "../../ssh/failures.js";
import { routeIn } from "../../ssh/routes.js";
import { detectPlatform } from "../platform.js";

export interface Login {
  ssh: string;
  admin?: string;
  sshConfig?: string;
}

export interface Detected {
  entry: Account & { domain?: "gui" | "system" };
  notes: string[];
}

const script = `${detectPlatform}
  echo "user $(id -un)"
  echo "home $HOME"
  if [ "$system" = darwin ] && launchctl print "gui/$(id -u)" >/dev/null 2>&1; then echo "desktop yes"; fi`;

export async function detectHost(root: string, { ssh, admin, sshConfig }: Login): Promise<Detected> {
  const route = routeIn(root, { ssh, sshConfig });
  const notes: string[] = [];
  const facts = await factsAt(route).catch(async (error: unknown): Promise<Facts> => {
    if (!(error instanceof LoginRefusedError)) throw error;
    if (!admin) throw new FleetError(error.problem, `${error.next} If the account is yet to be made, add --admin.`);
    const { user } = await endpointOf(route);
    notes.push(`${user} cannot log in yet. \`hermes-fleet preview\` shows what ${admin} will do about that.`);
    return { platform: (await factsAt(routeIn(root, { ssh: admin, sshConfig }))).platform, user };
  });

  const platform = platforms.find((known) => known === facts.platform);
  if (!platform) throw new FleetError(`${ssh} is ${facts.platform}, and hosts must be one of ${platforms.join(", ")}.`);
  const entry: Detected["entry"] = { ssh, user: userOf(ssh) ? undefined : facts.user, admin, platform };
  if (facts.home && facts.home !== machineOf(entry).home) entry.home = facts.home;
  if (onMac(entry)) {
    entry.domain = facts.desktop || !admin ? "gui" : "system";
    if (!facts.desktop && !admin) {
      notes.push(
        `${facts.user} is not logged in at that Mac's desktop, so nothing can start there yet. Log in, or set admin and "domain: system".`,
      );
    }
  }
  return { entry, notes };
}

type Facts = Partial<Record<"platform" | "user" | "home" | "desktop", string>>;

async function factsAt(route: Route): Promise<Facts> {
  const connection = await connect(route);
  try {
    const { stdout } = await connection.run(script, { doing: "looking at the host", timeoutMs: 60_000 });
    return Object.fromEntries([...stdout.toString().matchAll(/^(\w+) (.*)$/gm)].map(([, key, value]) => [key!, value]));
  } finally {
    connection.close();
  }
}

/** A name for the inventory: the first label of a DNS name, or a whole address. */
export function nameFor(ssh: string): string {
  if (ssh === LOCAL) return "this-machine";
  const host = ssh.startsWith("ssh://") ? ssh.slice("ssh://".length).replace(/(:\d+)?\/?$/, "") : ssh;
  const bare = host.replace(/^.*@/, "").replace(/^\[|\]$/g, "");
  const name = (isIP(bare) ? `host-${bare}` : bare.split(".")[0]!).replace(/\W+/g, "-");
  return name.replace(/^-|-$/g, "") || "first";
}
