import { expect, test } from "vitest";
import { declare } from "../../../components/declare.js";
import { hostSchema } from "../../../components/host-spec.js";
import { renderedFiles } from "../../../src/operations/review/rendered-files.js";
import { complaints, defaults } from "../inventory/project.js";

const token = { secret: { env: "PRELOOP_TOKEN" } };
const preloop = { token };
const routed = { token, model: "team/mock" };
const base = { ssh: "agent@box", platform: "linux-x64", hermes: { version: "0.22.0", method: "pypi" } };
const hash = "0".repeat(64);
const localModel = { model: { url: "/m.gguf", sha256: hash }, llamaCpp: { tag: "b9222", sha256: hash } };
const chorus = {
  url: "https://chorus.example.com",
  key: { secret: { env: "K" } },
  workdir: "~/src",
  version: "0.22.2",
};
const modelAt = (base_url) => ({ model: { provider: "custom", default: "own", base_url } });

function problems(more) {
  const issues = hostSchema.safeParse({ ...base, ...more }).error?.issues ?? [];
  return issues.map(({ path, message }) => `${path.join(".")} ${message}`).join("\n");
}

test.each([
  [{ profiles: { a: { preloop } } }, /^profiles.a.preloop needs standalone/],
  [{ preloop, profiles: { a: {} } }, /^preloop does not gate the scheduled jobs of a/],
  [{ preloop: routed, localModel }, /^preloop.model cannot be routed: localModel/],
  [{ localModel, profiles: { a: { standalone: true, preloop: routed } } }, /^profiles.a.preloop.model cannot/],
  ...["localhost:1", "127.0.0.2", "[::1]:8080", "0x7f.1"].map((host) => [
    { preloop: routed, config: modelAt(`http://${host}/v1`) },
    /^preloop.model cannot be routed: config.model.base_url/,
  ]),
  [{ preloop, chorus }, /alongsideChorus: true/],
  [{ preloop, env: { HERMES_SAFE_MODE: "1" } }, /^env.HERMES_SAFE_MODE is set by preloop/],
  [{ preloop, config: { plugins: { enabled: [] } } }, /^config.plugins.enabled is set by preloop/],
  [{ preloop: { token: "in the clear" } }, /^preloop.token/],
  [{ preloop: { token, url: "https://example.com/preloop" } }, /^preloop.url .*no login or path/],
  [{ preloop: { token, approvals: { timeout: "29s" } } }, /from 30s to 24h/],
])("refuses %j", (more, problem) => {
  expect(problems(more)).toMatch(problem);
});

test.each([
  { preloop, localModel },
  { preloop: { ...routed, url: "http://localhost:8000" }, localModel },
  { preloop: routed, config: modelAt("https://127.example.com/v1") },
  { preloop: { token, alongsideChorus: true }, chorus },
  { preloop, chorus: { ...chorus, approvals: false } },
])("accepts %j", (more) => {
  expect(problems(more)).toBe("");
});

test("a new host cannot take the name under which a renamed one is still enrolled", () => {
  const hosts = { a: { ssh: "a", preloop }, b: { ssh: "b", preloop: { token, enrolledAs: "a" } } };
  expect(complaints(`${defaults}hosts: ${JSON.stringify(hosts)}`)).toEqual([
    expect.stringContaining("is agent hermes-fleet:a:default"),
  ]);
});

test("routing replaces the declared model of that profile alone, and a render shows no token", () => {
  const spec = {
    ...base,
    preloop: routed,
    config: modelAt("https://models.example.com"),
    profiles: { a: { standalone: true } },
  };
  const declaration = declare(hostSchema.parse(spec));
  const files = renderedFiles(declaration);
  expect(files.get("/home/agent/.hermes/config.yaml")).toContain('base_url: "https://preloop.ai/openai/v1"');
  expect(files.get("/home/agent/.hermes/config.yaml")).toMatch(/api_key: .*secret issued by Preloop/);
  expect(files.get("/home/agent/.hermes/profiles/a/config.yaml")).not.toMatch(/preloop/i);
  expect(declaration.release.modules).toContain("mcp");
});
