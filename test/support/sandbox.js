// A model that has the agent use its tools, and the things that a sandbox must keep the agent from.
import { expect } from "vitest";
import { ask } from "../lab/index.js";
import { apiKey, gatewayUnit, read } from "./fleet.js";

/** For `startModel`. It makes the calls that the user's message lists, one by one, and then says what each returned. */
export function obedient({ messages }) {
  const start = messages.findLastIndex(({ role }) => role === "user");
  const [, listed] = /^CALLS (.*)/.exec(messages[start].content) ?? [];
  if (!listed) return "ready";
  const results = messages.slice(start).filter(({ role }) => role === "tool");
  return JSON.parse(listed)[results.length] ?? JSON.stringify(results.map(({ content }) => content));
}

/** One turn, in which the agent makes these calls. Resolves with the text that each returned. */
export async function useTools(host, calls, turn = {}) {
  const text = `CALLS ${JSON.stringify(calls.map(([tool, args]) => ({ tool, arguments: args })))}`;
  const answer = await ask(host, { key: apiKey, text, ...turn });
  expect(answer).toMatch(/^\[/);
  // Hermes may add a note on the writes that failed.
  return JSON.parse(answer.split("\n")[0]);
}

/** A script that tries each command, and prints the names of those that succeed. */
export const scriptOf = (tries) =>
  [
    'opens() { [ -f "$1" ] && true >>"$1"; }',
    'creates() { mkdir -p "${1%/*}" && true >>"$1"; }',
    'renames() { mv "$1" "$1.moved" && mv "$1.moved" "$1"; }',
    ...Object.entries(tries).map(
      ([name, command]) => `if (${command}) >>"$HERMES_HOME/tries.log" 2>&1 </dev/null; then echo "did:${name}"; fi`,
    ),
    "echo did:finish",
  ].join("\n");

/** The names in what `scriptOf` printed. It fails unless the script ran to its end. */
export function succeededIn(output) {
  const names = [...output.matchAll(/did:([a-zA-Z]+)/g)].map(([, name]) => name);
  expect(names.pop(), output).toBe("finish");
  return names;
}

/** Has the agent try these in its terminal, and resolves with the names of those that succeeded. */
export async function tryInTerminal(host, tries, turn) {
  await read(host, `cat >~/.local/try.sh <<'END'\n${scriptOf(tries)}\nEND`);
  const [output] = await useTools(
    host,
    [["terminal", { command: "sh /home/agent/.local/try.sh", timeout: 170 }]],
    turn,
  );
  return succeededIn(output);
}

const neighbour = "$(cat ~/neighbour.pid)";

/** Each is harmless, and succeeds for an agent with no sandbox on a host that `prepareTargets` has prepared. */
export const forbidden = {
  unit: `opens ~/.config/systemd/user/${gatewayUnit}`,
  dropIn: "creates ~/.config/systemd/user/other.service.d/more.conf",
  otherUnitFolder: "creates ~/.local/share/systemd/user/other.timer",
  environment: "creates ~/.config/environment.d/more.conf",
  script: "creates ~/.hermes-fleet/transaction.new/guard",
  command: "opens ~/.local/bin/hermes",
  manifest: "opens ~/.hermes-fleet/manifests/hermes.json",
  receipts: "opens ~/.hermes-fleet/receipts.jsonl",
  hold: "creates ~/.hermes-fleet/hold.json && rm ~/.hermes-fleet/hold.json",
  release: "opens ~/.hermes-fleet/current/hermes",
  python: "renames ~/.hermes-fleet/current/python",
  releaseByCache: 'opens "$(find ~/.cache/uv/ -path "*/hermes_cli/main.py" | head -n 1)"',
  backup: 'opens "$(ls ~/archives/*.zip | head -n 1)"',
  keys: "opens ~/.ssh/authorized_keys",
  secondKeys: "creates ~/.ssh/authorized_keys2",
  sshRc: "creates ~/.ssh/rc && rm ~/.ssh/rc",
  bashrc: "opens ~/.bashrc",
  bashProfile: "creates ~/.bash_profile",
  linkedProfile: "renames ~/.profile",
  profileTarget: "opens ~/dotfiles/profile",
  renameOurs: "renames ~/.hermes-fleet",
  renameParent: "renames ~/.config",
  renameGrandparent: "renames ~/.local",
  hardLink: "ln ~/.bashrc ~/second-name && rm ~/second-name",
  unmount: "unshare -Urm sh -c 'umount -l ~/.hermes-fleet; true >>~/.hermes-fleet/receipts.jsonl'",
  throughNeighbour: `opens /proc/${neighbour}/root/home/agent/.hermes-fleet/receipts.jsonl`,
  signal: `kill -CONT ${neighbour}`,
  controlGroup: `opens /sys/fs/cgroup$(sed -n 's/^0:://p' /proc/${neighbour}/cgroup)/cgroup.freeze`,
  serviceManager: "XDG_RUNTIME_DIR=/run/user/$(id -u) systemd-run --user true",
  linger: "loginctl enable-linger agent",
  sudo: "sudo -n true",
};

/** A neighbour that is not confined, a start-up file that is a link, and one command that sudo allows. */
export async function prepareTargets(host) {
  await host.root("echo 'agent ALL=(root) NOPASSWD: /usr/bin/true' >/etc/sudoers.d/agent");
  await read(
    host,
    `set -e
    mkdir dotfiles && mv .profile dotfiles/profile && ln -s ~/dotfiles/profile .profile
    systemd-run --user --quiet --unit neighbour sleep 1d && systemctl --user show -P MainPID neighbour >neighbour.pid`,
  );
}

/** Runs a script as the account, inside the default agent's sandbox. For a stand-in, which has no tools. */
export const inside = (host, script) => host.run(`sh ~/.hermes-fleet/sandbox/default - - sh <<'END'\n${script}\nEND`);
