// `agents` on real Hermes of both generations, after turns whose token counts are known.
import { afterAll, beforeAll, expect, test } from "vitest";
import { ask } from "../lab/index.js";
import { startTelegram } from "../lab/telegram.js";
import { apiKey, exits, gatewayUnit, pmHermes, read, realHermes, useFleet, withIndex } from "../support/fleet.js";

const bot = "222:coder-marker-7d41b9e0c35a8f62";
const fleet = useFleet({ hosts: 2, hermes: realHermes, env: { CODER_BOT: bot } });
const perTurn = {
  mock: { input: 1000, output: 1 },
  coding: { input: 20_000, output: 20 },
  writing: { input: 300_000, output: 300 },
};
const patience = { timeout: 120_000, interval: 500 };

async function tokensOf(...args: string[]) {
  const { agents } = (await fleet.project.json("agents", ...args)).json;
  return Object.fromEntries(
    agents.map((one) => [`${one.host}/${one.profile}`, one.usage?.tokens.total ?? one.usageProblem]),
  );
}

let telegram;
beforeAll(async () => {
  const { project, lab, model } = fleet;
  telegram = await startTelegram({ address: lab.controllerAddress, tokens: [bot] });
  const profile = (name: string) => ({ config: { model: { default: name } } });
  const { hosts } = project.inventory;
  for (const host of [hosts.h1, hosts.h2]) host.profiles = { coder: profile("coding"), writer: profile("writing") };
  Object.assign(hosts.h1.profiles.coder.config, telegram.config);
  hosts.h1.profiles.coder.env = { ...telegram.env, TELEGRAM_BOT_TOKEN: { secret: { env: "CODER_BOT" } } };
  hosts.h2.hermes = { method: "installer", ...(await withIndex(fleet, pmHermes, lab.controllerAddress)) };
  project.declare();
  // Side tasks, such as titles, come with no tools and at times of Hermes's choosing.
  model.tokens = ({ model, tools }) => (tools.length > 0 ? perTurn[model] : { input: 0, output: 0 });
  await exits(0, project.fleet("up", "--yes"));
});
afterAll(() => telegram?.close());

const used = {
  "h1/default": 1001,
  "h1/coder": 3 * 20_020,
  "h1/writer": 300_300,
  "h2/default": 1001,
  "h2/coder": 2 * 20_020,
  "h2/writer": 300_300,
};

test("each profile gets its own tokens, a chat in the default profile's database included, and no cost of zero", async () => {
  const { project, hosts } = fleet;
  await Promise.all(
    hosts.map(async (host) => {
      for (const profile of [undefined, "coder", "coder", "writer"])
        await ask(host, { key: apiKey, profile, text: "private words" });
    }),
  );
  telegram.send(bot, "private words");
  await expect.poll(() => telegram.replies(bot).join(), patience).toContain("coding heard");

  const { json, stdout } = await exits(0, project.json("agents"));
  expect.soft(await tokensOf()).toEqual(used);
  expect.soft(json.totals).toMatchObject({
    agents: 6,
    uncounted: 0,
    usage: { tokens: { input: 702_000, output: 702 }, estimatedCostUsd: null },
  });
  for (const agent of json.agents) {
    expect.soft(agent).toMatchObject({
      health: "serving",
      api: expect.stringMatching(/^http.*\/v1$/),
      usage: { estimatedCostUsd: null },
    });
    expect.soft(Date.now() - Date.parse(agent.lastActivityAt)).toBeLessThan(10 * 60_000);
  }
  expect(stdout).not.toContain("private");

  const text = (await exits(0, project.fleet("agents", "--host", "h1", "--profile", "coder"))).stdout;
  expect.soft(text).toMatch(/^h1 +coder +0\.19\.0 +coding +.*telegram.* 60,060 +unknown\nTotal +60,060 +unknown\n/m);
  expect
    .soft(await tokensOf("--host", "h2", "--profile", "writer", "--since", new Date().toISOString()))
    .toEqual({ "h2/writer": 0 });
  expect.soft((await project.fleet("status", "--format", "html")).stdout).toContain("<b>702,702</b>");
  expect((await exits(1, project.fleet("agents", "--profile", "nobody"))).stderr).toContain("named nobody");
});

test("stopped agents keep their figures, and a damaged database or a host that is off loses only its own", async () => {
  const { project, hosts } = fleet;
  const files = () =>
    Promise.all(hosts.map((host) => read(host, "find .hermes -name 'state.db*' | sort | xargs sha256sum")));
  await Promise.all(hosts.map((host) => read(host, `systemctl --user stop ${gatewayUnit}`)));
  const before = await files();
  expect(await tokensOf()).toEqual(used);
  expect(await files()).toEqual(before);

  await read(hosts[1], "cd .hermes/profiles/coder; rm state.db*; head -c 9000 /dev/urandom >state.db");
  await hosts[0].powerOff({ hard: true });
  const { json } = await exits(3, project.json("agents"));
  expect(json.agents.map((one) => [one.health, one.usage?.tokens.total ?? one.usageProblem])).toEqual([
    ...Array(3).fill(["unknown", "the host is unreachable"]),
    ["stopped", 1001],
    ["stopped", "state.db is damaged"],
    ["stopped", 300_300],
  ]);
  expect(json.totals.uncounted).toBe(4);
});
