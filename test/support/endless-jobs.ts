// Scheduled jobs that real Hermes starts and that never end, and the list of those that run.
import { expect } from "vitest";
import { read } from "./fleet.js";

type Host = Parameters<typeof read>[0];

const folderOf = (profile: string) => (profile === "default" ? "~/.hermes" : `~/.hermes/profiles/${profile}`);

/** A command that never ends, and that `endlessOn` lists by this name. */
export const endless = (name: string) => `/bin/sh -c 'while :; do /bin/sleep 1; done' endless-${name}`;

/** Gives each profile a job. Its child, `PROFILE-child`, has a session of its own and no environment. */
export async function addEndlessJobs(host: Host, profiles: string[]): Promise<void> {
  for (const profile of profiles) {
    const script = `${folderOf(profile)}/scripts/endless.sh`;
    await read(
      host,
      `set -e
      mkdir -p ${folderOf(profile)}/scripts && cat >${script} <<'END'
perl -MPOSIX -e 'setsid; %ENV = (); exec @ARGV' ${endless(`${profile}-child`)} &
${endless(profile)}
END
      ~/.local/bin/hermes -p ${profile} cron create 'every 1h' --name endless --script endless.sh --no-agent`,
    );
  }
}

/** A gateway looks for jobs that are due as it starts, and then only once a minute. */
export async function makeJobsDue(host: Host): Promise<void> {
  const now = new Date().toISOString().replace("Z", "+00:00");
  await read(
    host,
    `find ~/.hermes -path '*/cron/jobs.json' -exec perl -pi -e 's/("next_run_at": )"[^"]*"/$1"${now}"/' {} +`,
  );
}

export async function endlessOn(host: Host): Promise<string[]> {
  const commands = await read(host, "ps -xww -o command=");
  return [...new Set([...commands.matchAll(/^\/bin\/sh .* endless-(\S+)$/gm)].map(([, name]) => name!))].sort();
}

/** What `endlessOn` lists while these profiles' jobs run, beside these other commands. */
export const endlessOf = (profiles: string[], ...others: string[]) =>
  [...profiles.flatMap((profile) => [profile, `${profile}-child`]), ...others].sort();

export function untilEndless(host: Host, names: string[]): Promise<void> {
  return expect.poll(() => endlessOn(host), { timeout: 150_000, interval: 500 }).toEqual(names);
}
