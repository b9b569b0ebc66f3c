import { deflateSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { canonical } from "../../../src/hash.js";
import {
  decodeInputs,
  decodeOutputs,
  encodeInputs,
  encodeOutputs,
  sameInputs,
} from "../../../src/pulumi/provider/codec.js";
import { observedInputs } from "../../../src/pulumi/provider/observed-inputs.js";

const wrapped = (value) => ({ "4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270", value });
const inputs = { host: { name: "box" }, declared: { keys: { "/h/.env": { A: "1", B: "2" } } } };
const given = {
  host: '{"name":"box"}',
  declared: { keys: '{"env":"/h/.env"}' },
  settings: { "env.A": '"1"', "env.B": '"2"' },
};

test("the outputs give the inputs back, and secret values travel apart from the rest", () => {
  const outputs = encodeOutputs(decodeInputs({ ...given, secrets: wrapped({ key: "hush" }) }));
  expect(outputs.secrets).toEqual(wrapped({ key: "hush" }));
  expect(JSON.stringify(decodeOutputs({ __state: outputs.__state }))).not.toContain("hush");
  expect(decodeOutputs(outputs).inputs).toEqual({ ...inputs, secrets: { key: "hush" } });
});

test("a secret anywhere else makes every output secret", () => {
  const state = decodeInputs({ ...given, host: wrapped('{"name":"box","login":{"ssh":"hush"}}') });
  expect(encodeOutputs({ ...state, pending: "hush is off" })).toEqual({
    __state: wrapped(expect.any(String)),
    pending: wrapped("hush is off"),
  });
});

test("inputs are the same text in whatever order their keys come", () => {
  const reordered = { declared: { keys: { "/h/.env": { B: "2", A: "1" } }, files: undefined }, host: inputs.host };
  expect(encodeInputs(reordered, false)).toEqual(given);
});

test("any declaration comes back from its text", () => {
  const items = fc.dictionary(fc.string(), fc.jsonValue());
  const files = fc.constantFrom("/h/.env", "/h/config.yaml", "/h/profiles/env/.env", "/h/profiles/a/.env", "/i/.env");
  const keys = fc.dictionary(files, fc.dictionary(fc.string(), fc.oneof(fc.jsonValue(), fc.json())));
  const declarations = fc.record({ keys, services: items, files: items, addOn: fc.constant(true) });
  fc.assert(
    fc.property(declarations, fc.boolean(), (declared, sealed) => {
      const state = decodeInputs(encodeInputs({ host: inputs.host, declared }, sealed));
      expect(canonical(state)).toBe(canonical({ inputs: { host: inputs.host, declared }, sealed }));
    }),
    { seed: 1 },
  );
});

test("inputs that are not yet known differ from the last ones, and are no error", () => {
  const unknown = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";
  const secrets = { key: "hush" };
  expect(sameInputs({ ...inputs, secrets }, { ...given, secrets: wrapped(secrets) })).toBe(true);
  expect(sameInputs(inputs, { ...given, host: unknown })).toBe(false);
  expect(sameInputs(inputs, { ...given, declared: unknown })).toBe(false);
  expect(sameInputs(inputs, { ...given, settings: unknown })).toBe(false);
});

test("a refresh that finds nothing new keeps the outputs, however they were compressed", () => {
  const deflated = deflateSync(JSON.stringify({ inputs }), { level: 0 }).toString("base64");
  const earlier = { __state: JSON.stringify({ format: 1, deflated }) };
  expect(encodeOutputs(decodeOutputs(earlier), earlier)).toEqual(earlier);
  const later = encodeOutputs({ ...decodeOutputs(earlier), seenAt: "today" }, earlier);
  expect(decodeOutputs(later).seenAt).toBe("today");
});

test("state from a newer toolkit is refused", () => {
  expect(() => decodeOutputs({ __state: '{"format":2}' })).toThrow("newer hermes-fleet");
});

test.each([
  { when: "a key was edited", change: { at: ["keys", "/h/.env", "A"], observed: "9" }, keys: { A: "9", B: "2" } },
  { when: "a key was deleted", change: { at: ["keys", "/h/.env", "A"] }, keys: { B: "2" } },
  {
    when: "a key was emptied",
    change: { at: ["keys", "/h/.env", "A"], observed: null },
    keys: { A: "(null)", B: "2" },
  },
])("the engine is shown what the host holds when $when", ({ change, keys }) => {
  expect(observedInputs(inputs, [change]).declared.keys["/h/.env"]).toEqual(keys);
});

test("a change with no place in the declaration still makes a difference", () => {
  const change = { item: "/h/.env", key: "mode", action: "change", observed: "644" };
  expect(observedInputs(inputs, [change])).toEqual({ ...inputs, found: { "/h/.env: mode": "644" } });
});
