// Real Hermes as three agents behind one gateway, seen from the model's side.
import { expect, test } from "vitest";
import { ask } from "../lab/index.js";
import { applyTo, driftOn } from "../support/direct.js";
import { apiKey, read, realHermes, useFleet } from "../support/fleet.js";

const fleet = useFleet({ hermes: realHermes, proveKeys: false });
const patience = { timeout: 240_000, interval: 1000 };

const spec = () => fleet.project.inventory.hosts.h1;
const apply = () => applyTo(fleet.project, fleet.hosts[0]);
const say = (profile, text) => ask(fleet.hosts[0], { key: apiKey, text, profile, session: `with-${profile}` });
const requestFor = (text) => fleet.model.requests.find(({ messages }) => messages.at(-1).content.endsWith(text));

function secret(name, value) {
  fleet.project.write(`secrets/${name}`, value);
  return { secret: { file: `secrets/${name}` } };
}

const modelOf = (name) => ({ model: { default: `${name}-model`, api_key: secret(name, `${name}-key-0123456789`) } });

test("each profile answers with its own model, key, persona and skills", async () => {
  const { project, hosts } = fleet;
  const commit = await read(
    hosts[0],
    `git init -q ~/probe && cd ~/probe && echo 'name: probe' >plugin.yaml
    echo 'def register(context): import sys; print(*sys.argv[1:], file=open("/home/agent/plugin-loads", "a"))' >__init__.py
    git add . && git -c user.name=a -c user.email=a@b commit -qm probe && git rev-parse HEAD`,
  );
  const mcpServer = `import os; from mcp.server.fastmcp import FastMCP
print(os.environ["TOKEN"], file=open("/home/agent/mcp-starts", "a"), flush=True); FastMCP("probe").run()`;
  project.write("personas/coder.md", "You are Coder, who loves semicolons.\n");
  project.write("skills/haiku/SKILL.md", "---\nname: haiku\ndescription: Counts syllables.\n---\nFive, seven, five.\n");
  project.inventory.defaults.env.API_SERVER_KEY = secret("api", apiKey);
  project.inventory.policy = { "tools-not-loaded": "ignore", "hidden-channel": "ignore" };
  spec().config = modelOf("default");
  spec().profiles = {
    coder: {
      config: modelOf("coder"),
      persona: "personas/coder.md",
      plugins: { probe: { git: "/home/agent/probe", commit } },
      mcpServers: {
        probe: {
          command: "/home/agent/.hermes-fleet/current/venv/bin/python",
          args: ["-c", mcpServer],
          env: { TOKEN: secret("mcp", "mcp-token-0123456789") },
        },
      },
      jobs: { digest: { schedule: "* * * * *", prompt: "Write the digest." } },
    },
    writer: { config: modelOf("writer"), skills: "skills" },
  };
  await apply();

  for (const name of ["default", "coder", "writer"]) {
    expect(await say(name, `I am with ${name}`)).toBe(`${name}-model heard: I am with ${name}`);
    const { key, messages } = requestFor(`I am with ${name}`);
    expect(key).toBe(`${name}-key-0123456789`);
    expect(messages[0].content.includes("loves semicolons")).toBe(name === "coder");
    expect(messages[0].content.includes("Counts syllables")).toBe(name === "writer");
  }
  expect(await read(hosts[0], "pgrep -cf '[g]ateway run$'")).toBe("1");
});

test("a parked profile does not answer, and unparked it has its history", async () => {
  spec().profiles.writer.parked = true;
  await apply();
  await expect(say("writer", "Anyone there?")).rejects.toThrow(/404/);

  spec().profiles.writer.parked = false;
  await apply();
  await say("writer", "Who am I with?");
  expect(
    requestFor("Who am I with?")
      .messages.slice(1)
      .map(({ content }) => content),
  ).toEqual(["I am with writer", "writer-model heard: I am with writer", "Who am I with?"]);
});

test("a secondary profile's job fires as that profile, with its tools, and its run is no drift", async () => {
  const [host] = fleet.hosts;
  const storedJobs = async () => JSON.parse(await read(host, "cat ~/.hermes/profiles/coder/cron/jobs.json")).jobs;
  await expect.poll(storedJobs, patience).toMatchObject([{ name: "digest", last_status: "ok" }]);

  expect(requestFor("Write the digest.")).toMatchObject({ model: "coder-model", key: "coder-key-0123456789" });
  expect(await read(host, "sort -u ~/mcp-starts")).toBe("mcp-token-0123456789");
  // The shared gateway of this release is not among them, which is what `check` warns of.
  expect(await read(host, "sort -u ~/plugin-loads")).toBe("cron tick");
  expect(await read(host, "~/.local/bin/hermes -p coder cron list")).toContain("digest");
  expect(await driftOn(fleet.project, host)).toMatchObject({ status: "clean" });
});

test("a profile that turns standalone answers from its own gateway, and no longer from the shared one", async () => {
  const env = { API_SERVER_KEY: secret("api", apiKey), API_SERVER_PORT: "8650" };
  spec().profiles = { writer: { ...spec().profiles.writer, standalone: true, env } };
  await apply();

  expect(await ask(fleet.hosts[0], { key: apiKey, text: "Alone?", port: 8650 })).toBe("writer-model heard: Alone?");
  expect(await say("writer", "Shared?").catch(() => "refused")).not.toContain("writer-model");
});
