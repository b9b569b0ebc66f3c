// Real Hermes, governed by the real Preloop server through its real plugin.
import { afterAll, beforeAll, expect, test } from "vitest";
import { cached } from "../lab/cache.js";
import { ask, startModel } from "../lab/index.js";
import { giveWheels, pingWith, startPreloop, tokenOn } from "../lab/preloop/index.js";
import { driftOn } from "../support/direct.js";
import { apiKey, exits, read, useFleet } from "../support/fleet.js";

const fleet = useFleet({ hermes: { version: "0.18.2", method: "pypi" } });
let preloop, model, host, spec, project;

/** Runs what it is told to, and then repeats the tool's result. */
function reply({ model, messages }) {
  const { role, content } = messages.at(-1);
  const [, command] = /^run: (.*)/.exec(content) ?? [];
  return role === "user" && command ? { tool: "terminal", arguments: { command } } : `${model} saw: ${content}`;
}

beforeAll(async () => {
  const address = fleet.lab.controllerAddress;
  [preloop, model] = await Promise.all([startPreloop({ address }), startModel({ address, reply })]);
  ({ project } = fleet);
  [host] = fleet.hosts;
  project.write("preloop-key", preloop.key);
  project.write("api-key", apiKey);
  const { defaults, hosts } = project.inventory;
  defaults.env.API_SERVER_KEY = { secret: { file: "api-key" } };
  defaults.config.model.base_url = model.url;
  defaults.hermes.installEnv = await giveWheels(host, cached("preloop/wheels"));
  spec = hosts.h1;
});
afterAll(() => Promise.all([preloop?.close(), model?.close()]));

const up = () => (project.declare(), exits(0, project.fleet("up", "--yes")));
const turn = (text, port?) => ask(host, { key: apiKey, text, port });
const exists = async (name) => (await host.run(`test -e ~/${name}`)).code === 0;
const pending = () => preloop.person("GET", "/approval-requests?status=pending");
const governed = () => ({ url: preloop.url, token: { secret: { file: "preloop-key" } } });

/** Has the agent make a file, sees that the call waits, and decides it. */
async function decide(verdict, name, port?) {
  const answer = turn(`run: touch ~/${name}`, port);
  await expect.poll(pending, { timeout: 100_000, interval: 500 }).toHaveLength(1);
  const [request] = await pending();
  expect(JSON.stringify(request)).toContain(`touch ~/${name}`);
  expect(await exists(name)).toBe(false);
  const decision = { approved: verdict === "approve", comment: `${verdict} by the test` };
  await preloop.person("POST", `/approval-requests/${request.id}/${verdict}`, decision);
  return { answer: await answer, ran: await exists(name), request };
}

test("a tool call waits for approval, runs when approved, and is blocked when declined", async () => {
  spec.preloop = governed();
  await up();
  expect(await decide("approve", "approved")).toMatchObject({ ran: true });
  const declined = await decide("decline", "declined");
  expect(declined).toMatchObject({ ran: false, answer: expect.stringContaining("decline by the test") });
  expect(await read(host, "~/.local/bin/hermes mcp test preloop")).toMatch(/Connected/);
  expect(await driftOn(project, host)).toMatchObject({ status: "clean" });
  expect((await host.root(`grep -rlF ${preloop.key} /home/agent/.hermes*`)).stdout).toBe("");
});

test("it is still gated after an update and after a rollback, with the same token", async () => {
  const token = await tokenOn(host);
  project.inventory.defaults.hermes.version = "0.19.0";
  await up();
  expect(await read(host, "~/.local/bin/hermes --version")).toContain("0.19.0");
  expect(await decide("decline", "updated")).toMatchObject({ ran: false });

  await exits(0, project.fleet("rollback", "--host", "h1"));
  expect(await read(host, "~/.local/bin/hermes --version")).toContain("0.18.2");
  expect(await decide("decline", "rolled-back")).toMatchObject({ ran: false });
  await exits(0, project.fleet("start", "--host", "h1"));
  expect(await tokenOn(host)).toBe(token);
});

test("the model is routed when asked, and a standalone profile is gated as an agent of its own", async () => {
  await preloop.api("POST", "/ai-models", {
    name: "mock",
    provider_name: "openai",
    model_identifier: "behind-preloop",
    api_endpoint: model.url,
    api_key: "provider-key",
    meta_data: { gateway: { enabled: true, model_alias: "team/mock" } },
  });
  spec.preloop.model = "team/mock";
  const env = { API_SERVER_KEY: { secret: { file: "api-key" } }, API_SERVER_PORT: "8643" };
  spec.profiles = { coder: { standalone: true, env, preloop: governed() } };
  await up();
  expect(await turn("hello")).toBe("behind-preloop saw: hello");

  const { request } = await decide("decline", "coder", 8643);
  expect(JSON.stringify(request)).toContain("h1/coder");
});

test("a plugin that no longer loads blocks every tool, and is found as drift", async () => {
  await read(host, "rm ~/.hermes-fleet/preloop/coder/current/preloop/integrations/agent_control/core.py");
  await exits(0, project.fleet("restart", "--host", "h1", "--profile", "coder"));
  expect(await turn("run: touch ~/broken", 8643)).toContain("Preloop's plugin did not load");
  expect(await exists("broken")).toBe(false);
  expect((await driftOn(project, host)).changes).toMatchObject([{ profile: "coder", observed: "damaged" }]);
});

test("after removal the tokens are dead and Hermes works; enrolling again does not revive them", async () => {
  const tokens = [await tokenOn(host), await tokenOn(host, "~/.hermes/profiles/coder")];
  const pings = () => Promise.all(tokens.map((token) => pingWith(preloop.url, token)));
  expect(await pings()).toEqual([200, 200]);
  delete spec.preloop;
  delete spec.profiles;
  await up();
  expect(await pings()).toEqual([401, 401]);
  expect(await turn("run: touch ~/free")).toMatch(/^mock saw: /);
  expect(await exists("free")).toBe(true);

  spec.preloop = governed();
  await up();
  tokens.push(await tokenOn(host));
  expect(await pings()).toEqual([401, 401, 200]);
  for (const secret of [preloop.key, ...tokens]) expect(project.transcript + project.state()).not.toContain(secret);
});
