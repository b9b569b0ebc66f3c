import { expect, test } from "vitest";
import { declare } from "../../../components/declare.js";
import { withoutLiterals } from "../../../components/spec/literals.js";
import { box, complaints, load } from "../inventory/project.js";

const specOf = (keys: string) => load(box(keys)).hosts[0].spec;
const [url, sum] = ["https://me:marker@example.net/file", `sha256: ${"a".repeat(64)}`];

test.each([
  "env: { SEARCH_TOKEN: marker }",
  "env: { ANYTHING: sk-marker0123456789abcdef }",
  "config: { model: { api_key: marker } }",
  "mcpServers: { a: { command: b, args: [--token, marker] } }",
  "mcpServers: { a: { url: 'https://me:marker@example.net' } }",
  "profiles: { p: { env: { SEARCH_TOKEN: marker } } }",
  "gateway: { environment: { SEARCH_TOKEN: marker } }",
  "hermes: { installEnv: { UV_INDEX: 'https://me:marker@example.net' } }",
  "services: { s: { command: [/bin/s, --password, marker] } }",
  "files: { ~/.netrc: { content: 'password: marker' } }",
  "backups: { ship: [curl, -T, '{archive}', 'https://me:marker@example.net'] }",
  `hermes: { method: installer, commit: ${"a".repeat(40)}, installer: '${url}' }`,
  `localModel: { model: { url: '${url}.gguf', ${sum} }, llamaCpp: { tag: b1, ${sum} } }`,
  `localModel: { model: { url: /m.gguf, ${sum} }, llamaCpp: { url: '${url}', ${sum} } }`,
  `platform: darwin-arm64\ndesktop: { arm64: { url: '${url}.zip', ${sum} } }`,
])("Pulumi is not given the credential in %s", (keys) => {
  const spec = specOf(keys);
  expect(JSON.stringify(declare(spec))).toContain("marker");
  expect(JSON.stringify(declare(withoutLiterals(spec).spec))).not.toContain("marker");
});

test("a host with only references and plain settings is given as it is", () => {
  const spec = specOf(
    "env: { A_TOKEN: { secret: { env: A } }, PORT: '80' }\nconfig: { model: { api_key: '${A_TOKEN}', max_tokens: 9 } }",
  );
  expect(withoutLiterals(spec)).toEqual({ spec, literals: [] });
});

test.each([
  "{ create: 'login ghp_0123456789abcdefghij' }",
  "{ create: login, env: { API_TOKEN: a1b2c3d4e5f6a7b8c9d0e1 } }",
])("an installer, which the state keeps whole, is refused with %s", (installer) => {
  expect(complaints(box(`installers: { a: ${installer} }`))).toEqual([expect.stringContaining("holds a credential")]);
});

test("an installer with a mere look-alike is accepted", () => {
  expect(
    specOf("installers: { a: { create: 'login --token $T', env: { SORT_KEY: name, API_KEY: none } } }"),
  ).toBeDefined();
});
