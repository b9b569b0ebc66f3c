// Each key that restarts nothing, on each real release: the same process obeys it, in a chat that is under way.
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { pipeline } from "node:stream";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { leavesOf } from "../../components/settings/schema.js";
import { abilitiesOf } from "../../src/hermes/releases.js";
import { ask } from "../lab/index.js";
import { startTelegram } from "../lab/telegram.js";
import { apiKey, exits, gatewayUnit, pmHermes, read, realHermes, useFleet } from "../support/fleet.js";

const bots = { default: "1001:default-marker-3c9e51b7a0d2", coder: "1002:coder-marker-7f4a86e1c5b3" };
type Profile = keyof typeof bots;
const patience = { timeout: 90_000, interval: 200 };
/** The lab's 0.22 has no translations, so it sends this name in place of the reasoning and the answer. */
const untranslated = "gateway.reasoning.block";

/** An agent's config, and what a chat turn shows under it. */
const unset = {
  config: {},
  shows: { effort: undefined, compresses: false, footer: undefined, reasoning: false, progress: false },
};
const loud = {
  config: {
    agent: { reasoning_effort: "high" },
    compression: { enabled: true, threshold: 0.2 },
    display: { runtime_footer: { enabled: true, fields: ["model"] }, show_reasoning: true, tool_progress: "all" },
  },
  shows: { effort: "high", compresses: true, footer: "mock", reasoning: true, progress: true },
};
const quiet = {
  config: {
    agent: { reasoning_effort: "low" },
    compression: { enabled: false, threshold: 0.2 },
    display: {
      runtime_footer: { enabled: true, fields: ["context_pct"] },
      show_reasoning: false,
      tool_progress: "off",
    },
  },
  shows: { effort: "low", compresses: false, footer: "25%", reasoning: false, progress: false },
};

describe.each([{ ...realHermes, version: "0.18.2" }, realHermes, pmHermes])("Hermes $version", (hermes) => {
  const fleet = useFleet({ hermes, proveKeys: false, env: { BOT_default: bots.default, BOT_coder: bots.coder } });
  const { readsAfresh, reportsChannelsByProfile, sharesApiServer } = abilitiesOf(hermes.version);
  // 0.19 takes one bot on a shared gateway, and 0.18 cannot share one that has an API server.
  const withBots: Profile[] = reportsChannelsByProfile ? ["default", "coder"] : [sharesApiServer ? "coder" : "default"];
  let telegram, tap;
  let [turn, hasCalledTool, sentToModel] = [0, true, ""];

  beforeAll(async () => {
    const address = fleet.lab.controllerAddress;
    telegram = await startTelegram({ address, tokens: Object.values(bots) });
    // The mock model does not record a request's reasoning effort.
    tap = createServer((socket) => {
      socket.on("data", (bytes) => (sentToModel += bytes.toString()));
      pipeline(socket, connect(Number(new URL(fleet.model.url).port), address), socket, () => {});
    });
    await once(tap.listen(0, address), "listening");
    // A quarter of the context: above the declared threshold, and below Hermes's own.
    const model = { base_url: `http://${address}:${tap.address().port}/v1`, context_length: 600_000 };
    Object.assign(fleet.project.inventory.defaults.config.model, model);
    fleet.model.tokens = () => ({ input: 150_000, output: 1 });
    fleet.model.reply = ({ tools }) => {
      if (tools.length === 0) return "A summary.";
      if (hasCalledTool) return `<think>pondering</think>answer ${turn}`;
      hasCalledTool = true;
      return { tool: "terminal", arguments: { command: "sleep 1" } };
    };
  });
  afterAll(async () => {
    tap?.close();
    await telegram?.close();
  });

  /** Returns the gateway's pid afterwards. */
  async function up(states: Record<Profile, { config: object }>): Promise<string> {
    const settingsOf = (profile: Profile): object => {
      const config = structuredClone(states[profile].config);
      const env = { ...telegram.env, TELEGRAM_BOT_TOKEN: { secret: { env: `BOT_${profile}` } } };
      return withBots.includes(profile) ? { config: { ...telegram.config, ...config }, env } : { config };
    };
    const profiles = sharesApiServer ? { coder: settingsOf("coder") } : {};
    Object.assign(fleet.project.inventory.hosts.h1, settingsOf("default"), { profiles });
    fleet.project.declare();
    await exits(0, fleet.project.fleet("up", "--yes"));
    return read(fleet.hosts[0], `systemctl --user show -P MainPID ${gatewayUnit}`);
  }

  const effort = () => /"reasoning_effort": ?"(high|low)"/.exec(sentToModel)?.[1];
  const compressions = () =>
    read(fleet.hosts[0], "grep -rhF --include=agent.log 'context compression started' ~/.hermes | wc -l");

  async function chat(bot: string): Promise<object> {
    const [earlier, compressed] = [telegram.replies(bot).length, await compressions()];
    const replies = (): string => telegram.replies(bot).slice(earlier).join("\n");
    [turn, hasCalledTool, sentToModel] = [turn + 1, false, ""];
    telegram.send(bot, `question ${turn}`);
    await expect.poll(replies, patience).toMatch(new RegExp(`answer ${turn}|${untranslated}`));
    return {
      effort: effort(),
      compresses: (await compressions()) !== compressed,
      footer: /^(mock|\d+%)$/m.exec(replies())?.[1],
      reasoning: new RegExp(`pondering|${untranslated}`).test(replies()),
      progress: replies().includes("sleep 1"),
    };
  }

  test("each is set, changed and removed with no restart", { timeout: 900_000 }, async () => {
    expect(leavesOf(loud.config).map(([path]) => path.join("."))).toEqual(readsAfresh);
    const steps = [
      { default: unset, coder: unset },
      { default: quiet, coder: loud },
      { default: loud, coder: quiet },
      { default: unset, coder: unset },
    ];
    const pids = new Set<string>();
    for (const [step, states] of steps.entries()) {
      pids.add(await up(states));
      for (const profile of withBots) {
        expect.soft(await chat(bots[profile]), `${profile}, step ${step}`).toEqual(states[profile].shows);
      }
      const profile = sharesApiServer ? "coder" : undefined;
      sentToModel = "";
      await ask(fleet.hosts[0], { key: apiKey, profile, text: "Hello" });
      expect.soft(effort(), `API, step ${step}`).toBe(states[profile ?? "default"].shows.effort);
    }
    expect([...pids]).toEqual([expect.stringMatching(/^[1-9]\d*$/)]);
    await exits(0, fleet.project.fleet("drift"));
  });
});
