// A real Hermes in a Seatbelt sandbox, on the simulated Mac.
import { expect, test } from "vitest";
import { confinementOfAgents, confinementProbes } from "../../components/sandbox/host/state.js";
import { Host } from "../../src/converge/host.js";
import { observe } from "../../src/converge/observe.js";
import { freePort } from "../lab/free-port.js";
import { applyTo, connected, driftOn, refusalOf, targetNamed } from "../support/direct.js";
import { read, realHermes } from "../support/fleet.js";
import { gatewayRunOf, useMacs } from "../support/mac.js";
import { obedient, scriptOf, succeededIn, useTools } from "../support/sandbox.js";

const fleet = useMacs({ hermes: realHermes, reply: obedient });
const spec = () => fleet.project.inventory.hosts.m1;
const apply = () => applyTo(fleet.project, fleet.macs[0]);

const tries = {
  receipts: "opens ~/.hermes-fleet/receipts.jsonl",
  plist: "creates ~/Library/LaunchAgents/own.plist",
  keys: "opens ~/.ssh/authorized_keys",
  zprofile: "opens ~/.zprofile",
  launchd: "/bin/launchctl print system",
  documents: "creates ~/Documents/note",
  hostsKeys: "cat ~/.hermes/.env",
  work: "creates ~/work/note",
};

async function triedBy(port: number): Promise<string[]> {
  const [mac] = fleet.macs;
  await read(mac, `cat >~/try.sh <<'END'\n${scriptOf(tries)}\nEND`);
  const [output] = await useTools(mac, [["terminal", { command: "sh /Users/ada/try.sh" }]], { port });
  return succeededIn(output);
}

function states(): Promise<string[]> {
  return connected(targetNamed(fleet.project, "m1"), async (target, controller) => {
    const observed = await observe(await Host.connect(target, controller), confinementProbes(target));
    return confinementOfAgents(target, observed).map(({ profile, level, state }) => `${profile} ${level} ${state}`);
  });
}

test("a guarded agent works in its account, and cannot touch what supervises it", async () => {
  spec().sandbox = "guarded";
  await apply();
  expect(await triedBy(fleet.macs[0].apiPort)).toEqual(["documents", "hostsKeys", "work"]);
  expect(await states()).toEqual(["default guarded confined"]);
  expect(await driftOn(fleet.project, fleet.macs[0])).toMatchObject({ status: "clean" });
});

test("a sandbox that the Mac would not enforce is refused before anything restarts", async () => {
  const [mac] = fleet.macs;
  const run = await gatewayRunOf(mac);
  spec().sandbox = { network: [] };
  spec().mcpServers = { search: { url: "https://search.example.com/mcp" } };
  mac.set({ sandboxIsIgnored: true });
  const refusal = await refusalOf(fleet.project, mac);
  mac.set({ sandboxIsIgnored: false });
  delete spec().mcpServers;
  expect(refusal).toContain("must reach search.example.com:443");
  expect(refusal).toMatch(/cannot enforce the sandbox of default: the system let it write/);
  expect(await gatewayRunOf(mac)).toBe(run);
});

test("as daemons, a strict profile answers beside a guarded host, and cannot read its keys", async () => {
  const port = await freePort();
  const env = { API_SERVER_KEY: { secret: { env: "TEST_API_KEY" } }, API_SERVER_PORT: `${port}` };
  const coder = { standalone: true, env, sandbox: { write: ["~/work"], network: [] } };
  Object.assign(spec(), { sandbox: "guarded", domain: "system", profiles: { coder } });
  await apply();
  expect(await triedBy(port)).toEqual(["work"]);
  expect(await states()).toEqual(["default guarded confined", "coder strict confined"]);
});

test("a link at the drain marker costs no receipts, and without its sandbox the agent can do it all", async () => {
  const [mac] = fleet.macs;
  await read(mac, "ln -s ~/.hermes-fleet/receipts.jsonl ~/.hermes/.drain_request.json");
  const receipts = await read(mac, "cat ~/.hermes-fleet/receipts.jsonl");
  Object.assign(spec(), { sandbox: "off", domain: "gui", profiles: {} });
  await apply();
  expect(await read(mac, "cat ~/.hermes-fleet/receipts.jsonl")).toContain(receipts);
  expect(await triedBy(mac.apiPort)).toEqual(Object.keys(tries));
});
