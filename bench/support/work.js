// The work that every contender does: three profiles of three files each, three units, linger, and two units running.
import pLimit from "p-limit";
import { output, standInVersions } from "../../test/lab/index.js";
import { Project } from "../../test/support/project.js";

const unitFolder = ".config/systemd/user";
const idleUnit = "archive.service";

/** Each profile's folder within the account's home, and its unit. */
export const profiles = [
  { folder: ".hermes", unit: "hermes-fleet-gateway.service", running: true },
  { folder: ".hermes/profiles/coder", unit: "hermes-fleet-gateway-coder.service", running: true },
  { folder: ".hermes/profiles/.off/archivist", unit: idleUnit, running: false },
].map((profile) => {
  const settings = ["config.yaml", ".env"].map((name) => `${profile.folder}/${name}`);
  const unitFile = `${unitFolder}/${profile.unit}`;
  // Hermes reads a persona afresh, so no tool restarts for one.
  return {
    ...profile,
    files: [...settings, `${profile.folder}/SOUL.md`],
    unitFile,
    restartsFor: [...settings, unitFile],
  };
});

export const paths = profiles.flatMap(({ files, unitFile }) => [...files, unitFile]);
export const runningUnits = profiles.filter(({ running }) => running).map(({ unit }) => unit);

const secret = { secret: { env: "API_KEY" } };

/** A project that gives these hosts one profile. Unless told otherwise, they run the tiny stand-in Hermes. */
export function projectOn({ hosts, sshConfig }, version = standInVersions.healthy) {
  const project = new Project({ API_KEY: "a-key-for-the-benchmark" });
  project.inventory = {
    sshConfig,
    defaults: {
      user: "agent",
      platform: "linux-x64",
      hermes: { version, method: "pypi" },
      config: { model: { provider: "custom", default: "mock" }, approvals: { mode: "smart", cron_mode: "deny" } },
      env: { API_SERVER_KEY: secret },
      // The tiny Hermes answers no turns, and no benchmark has a model.
      rollout: { proveKeys: false },
    },
  };
  declareHosts(project, hosts);
  return project;
}

export function declareHosts(project, hosts) {
  project.inventory.hosts = Object.fromEntries(hosts.map(({ name }) => [name, { ssh: name }]));
  project.declare();
}

/** A project that gives these hosts the whole work. */
export function workOn(lab, version) {
  const project = projectOn(lab, version);
  const persona = (name) => setPersona(project, name, "Say what you did, and what you could not do.");
  Object.assign(project.inventory.defaults, {
    persona: persona("assistant"),
    profiles: {
      coder: { standalone: true, persona: persona("coder"), env: { SEARCH_API_KEY: secret } },
      archivist: { parked: true, persona: persona("archivist"), env: { SEARCH_API_KEY: secret } },
    },
    // A parked profile has no gateway, so its unit is a plain file.
    files: {
      [`~/${unitFolder}/${idleUnit}`]: { content: "[Service]\nExecStart=/usr/bin/git -C %h/notes gc\n", mode: "644" },
    },
  });
  declareRestart(project);
  return project;
}

/** Returns the persona's path. */
export function setPersona(project, name, advice) {
  project.write(`personas/${name}.md`, `You are the ${name}. ${advice}\n`);
  return `personas/${name}.md`;
}

let restartsDeclared = 0;

/** Gives a new value to a key that needs a restart. Profiles inherit it, so it rewrites three files and restarts both gateways. */
export function declareRestart(project) {
  project.inventory.defaults.config.agent = { max_turns: 50 + restartsDeclared++ };
  project.declare();
}

/** What a script prints on each host, as root and with no login. */
export function onEach({ hosts }, script) {
  return pLimit(4).map(hosts, (host) => output(host.root(`set -e\n${script}`)));
}

/** The work's files as a host has them, by path. */
export async function filesOn(host) {
  const texts = await output(
    host.root(`set -e; for path in ${paths.join(" ")}; do cat "/home/agent/$path"; printf '\\0'; done`),
  );
  return Object.fromEntries(paths.map((path, index) => [path, texts.split("\0")[index]]));
}

/** Overwrites these files on every host. They keep their owner and mode, and nothing restarts. */
export function putBack(lab, files) {
  const write = ([path, text]) => `echo ${Buffer.from(text).toString("base64")} | base64 -d >/home/agent/${path}`;
  return onEach(lab, Object.entries(files).map(write).join("\n"));
}

/** For each host: what must be the same whoever did the work, and the runs of its units, which a restart changes. */
export async function survey(lab) {
  const printed = await onEach(
    lab,
    `cd /home/agent
    sha256sum ${paths.join(" ")}
    stat -c '%a %U %n' ${paths.join(" ")}
    ls /var/lib/systemd/linger ${unitFolder}/default.target.wants
    ls -d .hermes-fleet/current/venv/lib/*/site-packages/hermes_agent-*
    setpriv --reuid agent --regid agent --clear-groups env XDG_RUNTIME_DIR=/run/user/1000 \\
      systemctl --user show --property=ActiveState,InvocationID ${profiles.map(({ unit }) => unit).join(" ")}`,
  );
  const run = /^InvocationID=\w+$/gm;
  return { holdings: printed.map((text) => text.replace(run, "")), runs: printed.flatMap((text) => text.match(run)) };
}
