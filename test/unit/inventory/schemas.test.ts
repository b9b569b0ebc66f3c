// The loader words the findings of any schema, so that a feature only has to declare its keys.
import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { box, complaints, defaults, load } from "./project.js";

vi.mock(import("../../../components/host-spec.js"), async (original) => {
  const real = await original();
  const hours = z.strictObject({ from: z.string(), to: z.string() });
  const extra = z.strictObject({
    awake: z.union([z.enum(["always", "off"]), z.boolean(), hours]),
    source: z.union([z.strictObject({ url: z.url() }), z.strictObject({ path: z.string().startsWith("/") })]),
    store: z.discriminatedUnion("kind", [
      z.strictObject({ kind: z.literal("local") }),
      z.strictObject({ kind: z.literal("bucket"), name: z.string() }),
    ]),
    keep: z.int().min(1).max(30),
    share: z.number().positive().multipleOf(0.5),
    label: z.string().min(1).max(3),
    code: z.string().regex(/^[a-z]+$/),
    jobs: z.array(hours).min(2),
    apps: z.record(z.string(), z.strictObject({ signed: z.boolean().optional(), name: z.string().optional() })),
  });
  return {
    ...real,
    hostSchema: real.hostSchema.safeExtend({ extra: extra.partial().optional() }) as unknown as typeof real.hostSchema,
    macOnlyKeys: ["extra.awake", "extra.apps.*.signed"],
  };
});

const mac = (extra: string) => box(`platform: darwin-arm64\nextra: { ${extra} }`);

test.each([
  ["awake: allways", 'awake: must be "always", "off", true, false or a map; did you mean "always"?'],
  ["awake: { from: 08:00 }", "awake.to: is missing"],
  ["awake: { form: 08:00, to: 18:00 }", 'awake.form: unknown key; did you mean "from"?'],
  ["source: {}", "source: needs one of url or path"],
  ["source: { url: nowhere }", "source.url: must be a URL, such as https://example.net/path"],
  ["source: { path: here }", 'source.path: must start with "/"'],
  ["source: { paht: /a }", 'source.paht: unknown key; did you mean "path"?'],
  ["source: { url: 'https://example.net', path: /a }", "source.path: cannot be combined with the keys beside it"],
  ["store: { kind: buckt }", 'store.kind: must be "local" or "bucket"; did you mean "bucket"?'],
  ["store: {}", 'store.kind: is missing; set it to "local" or "bucket"'],
  ["keep: 0", "keep: must be at least 1"],
  ["keep: 31", "keep: must be at most 30"],
  ["keep: 1.5", "keep: must be a whole number"],
  ['keep: "7"', "keep: must be a number; remove the quotes"],
  ["keep: 07", "keep: YAML reads this as a number and drops its leading zero; put it in quotes, or remove the zero"],
  ["share: 0", "share: must be more than 0"],
  ["share: 0.7", "share: must be a multiple of 0.5"],
  ['label: ""', "label: must not be empty"],
  ["label: long", "label: must have at most 3 characters"],
  ["code: A", "code: must match the pattern /^[a-z]+$/"],
  ["jobs: a", "jobs: must be a list; put it in [brackets]"],
  ["jobs: []", "jobs: must have at least 2 items"],
  ["apps: { mail: { singed: true } }", 'apps.mail.singed: unknown key; did you mean "signed"?'],
])("%s", (extra, message) => {
  expect(complaints(mac(extra))).toEqual([`7: hosts.box.extra.${message}`]);
});

test("a bare off and a bare time are text", () => {
  expect(load(mac("awake: off")).hosts[0]?.spec).toHaveProperty("extra.awake", "off");
  expect(load(mac("awake: { from: 03:00, to: 18:00 }")).hosts[0]?.spec).toHaveProperty("extra.awake.from", "03:00");
});

test("a group may hold half a map, which a host can complete, but not half a list's item", () => {
  const group = "groups: { eu: { extra: { awake: { from: a }, store: {}, jobs: [{ from: a, to: b }, { from: a }] } } }";
  expect(complaints(`${defaults}${group}\nhosts:`)).toEqual(["3: groups.eu.extra.jobs[1].to: is missing"]);
});

describe("a Mac-only key", () => {
  const extra = "extra: { awake: always, apps: { mail: { signed: true, name: Mail } } }";

  test("is dropped when a Linux host inherits it", () => {
    const hosts = "hosts:\n  a: { ssh: a, groups: [all] }\n  b: { ssh: b, groups: [all], platform: darwin-x64 }";
    const [linux, darwin] = load(`${defaults}groups: { all: { ${extra} } }\n${hosts}`).hosts;
    expect(linux?.spec).toHaveProperty("extra", { apps: { mail: { name: "Mail" } } });
    expect(darwin?.spec).toHaveProperty("extra", { awake: "always", apps: { mail: { signed: true, name: "Mail" } } });
  });

  test("is an error on the Linux host itself", () => {
    expect(complaints(box(extra))).toEqual([
      "6: hosts.box.extra.awake: applies only to Macs, and this host runs Linux; remove it",
      "6: hosts.box.extra.apps.mail.signed: applies only to Macs, and this host runs Linux; remove it",
    ]);
  });
});
