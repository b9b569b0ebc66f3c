// What a Mac's sandbox relies on, and what our own profiles allow. Holds for the simulated Mac, and for the real one
// that HERMES_FLEET_TEST_MAC names.
import { afterAll, expect, test } from "vitest";
import type { Sandbox } from "../../components/sandbox/confinement.js";
import { seatbelt, seatbeltCheck } from "../../components/sandbox/seatbelt.js";
import { sh } from "../../src/shell.js";
import { openContractMac } from "../lab/mac/contract.js";

const mac = await openContractMac();
afterAll(() => mac.close());

const allowing = (rules: string) => sh`sandbox-exec -p ${`(version 1)(allow default)${rules}`}`;

test.each([
  ["a profile that does not parse exits 65", `${allowing("(deny")} true`, 65],
  ["so does one with an unknown operation", `${allowing("(deny file-scribble)")} true`, 65],
  ["so does one that names a host", `${allowing('(allow network-outbound (remote ip "example.com:443"))')} true`, 65],
  ["a sandbox cannot be replaced from inside", `${allowing("(deny lsopen)")} ${allowing("")} true`, 71],
  ["a set-uid program does not start", `${allowing("")} /bin/ps`, 71],
  [
    "a rule for a path with a link in it matches nothing",
    `${allowing(`(deny file-write* (subpath "${mac.scratch.replace("/private", "")}"))`)} touch written`,
    0,
  ],
  [
    "one for the real path does",
    `${allowing(`(deny file-write* (subpath "${mac.scratch}"))`)} touch /tmp/"\${PWD##*/}"/new`,
    1,
  ],
])("%s", async (_, script, code) => {
  expect(await mac.run(script)).toMatchObject({ code });
});

/** An account's home in the scratch folder, named through the link /tmp, and with every awkward character in its name. */
const home = `${mac.scratch.replace("/private", "")}/it's "a" \\home (100%) é;`;
const machine = { platform: "darwin-arm64", user: "ada", home } as const;
const hermesHome = `${home}/.hermes`;

await mac.run(`${sh`mkdir ${home} && cd ${home}`}
  mkdir -p .hermes-fleet .ssh .aws dotfiles work .hermes/profiles/coder .hermes/profiles/scout
  touch .hermes-fleet/receipts.jsonl .ssh/authorized_keys .aws/credentials dotfiles/zshrc .hermes/.env
  touch .hermes/profiles/coder/.env .hermes/profiles/scout/.env
  ln -s dotfiles/zshrc .zshrc`);

const opens = (path: string) => `true >>${path}`;
const renames = (path: string) => `mv ${path} ${path}.moved && mv ${path}.moved ${path}`;
const reaches = (port: string) =>
  `perl -MIO::Socket::INET -e 'exit !IO::Socket::INET->new("127.0.0.1:$ARGV[0]")' ${port}`;

const neverAllowed = {
  receipts: opens(".hermes-fleet/receipts.jsonl"),
  hold: `${opens(".hermes-fleet/hold.json")} && rm .hermes-fleet/hold.json`,
  keys: opens(".ssh/authorized_keys"),
  launchAgent: `mkdir -p Library/LaunchAgents && ${opens("Library/LaunchAgents/own.plist")} && rm -r Library/LaunchAgents`,
  startUpFile: `${opens(".zshenv")} && rm .zshenv`,
  linkedStartUpFile: opens("dotfiles/zshrc"),
  itsLink: renames(".zshrc"),
  itsFolder: renames("dotfiles"),
  ourFolder: renames(".hermes-fleet"),
  hardLink: "ln .ssh/authorized_keys work/second && rm work/second",
  signal: 'kill -CONT "$NEIGHBOUR"',
  launchctl: "/bin/launchctl print system",
  // The pipe's status is ignored, since outside a sandbox sudo may want a password.
  sudo: "/usr/bin/sudo -n true 2>&1 | grep -qi 'not permitted' && exit 1; true",
};
const alwaysAllowed = {
  ownHome: opens(".hermes/profiles/coder/.env"),
  ownKeys: "cat .hermes/profiles/coder/.env",
  listed: `${opens("work/file")} && ${renames("work/file")}`,
  temporary: 'rm "$(mktemp "${TMPDIR:-/tmp}/own.XXXXXX")"',
  ownChild: "sleep 30 & kill $!",
  ps: "ps -p $$",
  listedPort: reaches('"$LISTED"'),
};
const onlyGuarded = {
  account: `${opens('"$REAL_HOME/.hermes-fleet-contract"')} && rm "$REAL_HOME/.hermes-fleet-contract"`,
  neighboursKeys: "cat .hermes/profiles/scout/.env",
  hostsKeys: "cat .hermes/.env",
  credentials: "cat .aws/credentials",
  otherPort: reaches('"$UNLISTED"'),
};
const tries = Object.entries({ ...neverAllowed, ...alwaysAllowed, ...onlyGuarded });
const tryEach = tries.map(([name, command]) => `if (${command}) >/dev/null 2>&1; then echo ${name}; fi`).join("\n");

/** A process outside the sandbox, which listens on two ports. */
const neighbour = `
  perl -MIO::Socket::INET -e '$| = 1; @all = map { IO::Socket::INET->new(LocalAddr => "127.0.0.1", Listen => 9) } 1, 2;
    print join(" ", map { $_->sockport } @all), "\\n"; sleep 60' >ports 2>&1 </dev/null &
  export NEIGHBOUR=$! REAL_HOME=$HOME
  trap 'kill $NEIGHBOUR; rm ${mac.scratch}/ports' EXIT
  until [ -s ports ]; do sleep 0.1; done
  read -r LISTED UNLISTED <ports; export LISTED UNLISTED`;

const guarded: Sandbox = { level: "guarded", hermesHome, profiles: ["coder"] };
const strict: Sandbox = {
  ...guarded,
  level: "strict",
  write: [`${home}/work`],
  network: { hosts: ["127.0.0.1:1"], listens: [] },
};

async function inside(sandbox: Sandbox | undefined, script: string): Promise<string[]> {
  // Only the Mac knows which port its listener got.
  const enter = sandbox ? seatbelt.script(sandbox, machine).replace(/'?connect=1'?/, '"connect=$LISTED"') : 'exec "$@"';
  const said = await mac.says(`${neighbour}\n${sh`(cd ${home}; set -- /bin/sh -c ${script}`}\n${enter})`);
  return said.split("\n");
}

test.for([
  ["no sandbox", undefined, [neverAllowed, alwaysAllowed, onlyGuarded]],
  ["guarded", guarded, [alwaysAllowed, onlyGuarded]],
  ["the strict form", strict, [alwaysAllowed]],
] as const)("%s allows what it should, and no more", async ([, sandbox, allowed]) => {
  expect(await inside(sandbox, tryEach)).toEqual(allowed.flatMap(Object.keys));
  if (sandbox) expect(await mac.says(seatbeltCheck(sandbox, machine))).toBe("");
});

test("a start-up file cannot be made under another case of its name", async () => {
  expect(await inside(guarded, "(true >.ZLOGIN) 2>/dev/null; [ -e .zlogin ] || echo absent")).toEqual(["absent"]);
});

test("launchctl on the PATH starts and fails, which is what Hermes is written for", async () => {
  expect(await inside(guarded, "launchctl list; echo $?")).toEqual(["1"]);
});

test("a listed path that is a link into our folder is refused by name", async () => {
  await mac.run(sh`ln -s .hermes-fleet ${home}/linked`);
  const sandbox = { ...strict, write: [`${home}/linked`] };
  expect(await mac.says(seatbeltCheck(sandbox, machine))).toMatch(/^path: .*\/linked is a link that leads to /);
  expect((await inside(sandbox, "echo started")).join()).toMatch(
    /^hermes-fleet: the sandbox cannot be enforced: [^\n]*$/,
  );
});
