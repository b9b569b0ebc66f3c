import { afterAll, afterEach, beforeAll, expect, test, vi } from "vitest";
import { Account } from "../../../components/preloop/host/account.js";
import { Secrets } from "../../../src/converge/secrets.js";
import { withFormers } from "../../../src/pulumi/provider/previous-inputs.js";
import { freePort } from "../../lab/free-port.js";
import { startStandIn } from "../../lab/stand-ins/preloop/index.js";

let preloop;
beforeAll(async () => void (preloop = await startStandIn()));
afterEach(() => vi.restoreAllMocks());
afterAll(() => preloop.close());

async function problemAt(url) {
  const token = { secret: { pulumi: "key" } };
  const secrets = await Secrets.resolve(token, { root: "/", pulumiSecrets: { key: preloop.key } });
  return new Account({ url, token }, secrets).agent("any").catch(({ message }) => message);
}

test.each([
  [401, /answered 401[^]*Pulumi config key key holds an API key/],
  [429, /answered 429[^]*limiting requests/],
  [500, /answered 500/],
  [302, /answered 302[^]*preloop.url/],
  [200, /is not Preloop's/],
])("an answer of %i is explained, and not quoted", async (status, explanation) => {
  preloop.fail = () => status;
  const problem = await problemAt(preloop.url);
  expect(problem).toMatch(explanation);
  expect(problem).not.toContain(preloop.key);
});

test("a server that is down or silent is told apart", async () => {
  expect(await problemAt(`http://127.0.0.1:${await freePort()}`)).toMatch(/cannot be reached \(ECONNREFUSED\)/);
  preloop.fail = () => "silence";
  vi.spyOn(AbortSignal, "timeout").mockReturnValue(AbortSignal.timeout(50));
  expect(await problemAt(preloop.url)).toMatch(/did not answer within 20s/);
});

test("a dropped enrolment and its secret are remembered through any number of pending updates", () => {
  const host = { name: "box" };
  const declared = { preloop: { default: { url: "https://a", token: { secret: { pulumi: "key" } } } } };
  const governed = { host, declared: { ...declared, keys: {} }, secrets: { key: "value", other: "dropped" } };
  const plain = { host, declared: {} };
  const pending = withFormers(withFormers({ inputs: governed }, plain), plain);
  expect(pending).toEqual({ inputs: { ...plain, secrets: { key: "value" } }, formers: [{ name: "box", declared }] });
  expect(withFormers(pending, governed)).toEqual({ inputs: governed });
});
