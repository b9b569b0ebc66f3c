import fc from "fast-check";
import { expect, test } from "vitest";
import { addressProblem } from "../../../components/cotal/address.js";
import { targetIn } from "../../../components/declare.js";
import { seatKeys } from "../../../components/cotal/host/profile-keys.js";
import { launcherAccepts } from "../../../components/cotal/host/seats.js";
import { formatOf } from "../../../src/formats/index.js";
import { box, complaints, defaults, load } from "../inventory/project.js";

const mesh = "mesh: { space: acme, server: tls://mesh.example.net }";
const seats = (text: string): string => `cotal: { version: 0.184.0, ${mesh}, seats: { ${text} } }`;
const preloop = "preloop: { url: https://preloop.example.net, token: { secret: { env: TOKEN } } }";
const personas = {
  "bare.md": "---\nname: a\n---\n",
  "prompt.md": "---\nname: a\nmodel: m\n---\nBe brief.\n",
  "plain.md": "Be brief.\n",
  "other.md": "---\nname: a\nagent: claude\n---\n",
};
const files = (keys: string) => ({ ...personas, "inventory/fleet.yaml": box(keys) });

function rendered(keys: string) {
  const inventory = load(files(keys));
  return targetIn(inventory, inventory.hosts[0]!);
}

test.each([
  [`${seats("a: { profile: p }")}\nprofiles: { p: { ${preloop} } }`, /with Preloop.*ungated/],
  [`${seats("a: { profile: default }")}\n${preloop}`, /with Preloop/],
  [`${seats("a: { model: m }")}\n${preloop}`, /with Preloop/],
  [`profiles: { p: { ${preloop}, cotal: { version: 0.184.0 } } }`, /with Preloop/],
  ["profiles: { p: { cotal: {} } }", /belongs on the host.*cotal.seats.p.profile: p/],
  ...["0.20.0", "0.22.2"].map((version) => [
    `hermes: { version: ${version} }\n${seats("a: { profile: default }")}`,
    /own Hermes 0.19 write a config and database/,
  ]),
  [seats("a: { profile: p }"), /names p, which is not among/],
  [seats("a: { profile: default }, b: { profile: default }"), /adopted by seat a too/],
  [`${seats("a: { profile: p }")}\nprofiles: { p: {}, q: {} }`, /cotal.seats.a.profile.*serve it twice/],
  [`${seats("a: { profile: default }")}\nprofiles: { q: {} }`, /replaces the gateway that profile q shares/],
  [`${seats("a: { profile: default }")}\nconfig: { plugins: { enabled: [cotal] } }`, /cannot be owned here/],
  [seats("a: { profile: default, persona: prompt.md }"), /has prompt text/],
  [seats("a: { profile: default, model: m }"), /is for a managed seat/],
  [seats("a: { persona: bare.md }"), /names no model/],
  [seats("a: { persona: plain.md, model: m }"), /must start with YAML front matter/],
  [seats("a: { persona: other.md, model: m }"), /another agent/],
  [seats("a: { persona: gone.md }"), /gone.md does not exist/],
  [seats("a: {}"), /needs a model, or a profile/],
  [seats("a: { model: m, env: { COTAL_HOME: x } }"), /is set by Cotal/],
  ["cotal: { version: latest }", /exact version/],
  ["cotal: { version: 0.184.0, seats: { a: { model: m } } }", /need a mesh/],
  ["cotal: { version: 0.184.0, mesh: { space: acme } }", /either server/],
  ["cotal: { version: 0.184.0, mesh: { space: acme, server: tls://10.0.0.5 } }", /mesh.server.*private address/],
])("check refuses %s", (keys, message) => {
  expect(complaints(files(keys)).join("\n")).toMatch(message);
});

test("check refuses Chorus on an adopted profile", () => {
  const chorus =
    "chorus: { url: https://chorus.example.net, key: { secret: { env: KEY } }, workdir: ~/w, version: 0.22.2 }";
  const keys = `hermes: { version: 0.21.5 }\n${seats("a: { profile: p }")}\nprofiles: { p: { ${chorus} } }`;
  expect(complaints(files(keys)).join("\n")).toMatch(/with Chorus.*too old/);
});

test("one mesh has one version, however its address is spelt, and another mesh may differ", () => {
  const fleet = (other: string): string => `${defaults}hosts:
  a: { ssh: a, cotal: { version: 0.185.0, mesh: { space: acme, ${other} } } }
  b: { ssh: b, cotal: { version: 0.184.0, ${mesh} } }`;
  for (const same of ["server: tls://MESH.example.net:4222", "root: ~/mesh"]) {
    expect(complaints(fleet(same)).join()).toMatch(/on the same mesh, acme/);
  }
  expect(load(fleet("server: tls://other.example.net")).hosts).toHaveLength(2);
});

test.each([
  ["tls://mesh.example.net:4222", false, undefined],
  ["wss://203.0.113.9/nats", false, undefined],
  ["nats://127.0.0.1:4222", false, undefined],
  ["nats://[::1]", false, undefined],
  ["nats://100.90.12.34", true, undefined],
  ["nats://[fd7a:115c:a1e0::1]:4222", true, undefined],
  ["nats://100.90.12.34", false, "allowUnencryptedOverlay"],
  ["nats://100.128.0.1", true, "has no TLS"],
  ["nats://localhost:4222", false, "has no TLS"],
  ["tls://[::ffff:192.168.1.10]", false, "private address"],
  ["tls://me:pass@mesh.example.net", false, "password"],
  ["https://mesh.example.net", false, "must be a nats://"],
  ["tls://mesh.example.net:99999", false, "must be a nats://"],
])("%s, with the overlay flag %s: %s", (server, allowUnencryptedOverlay, problem) => {
  expect(addressProblem({ space: "s", server, allowUnencryptedOverlay })).toEqual(
    problem && expect.stringContaining(problem),
  );
});

test("no spelling hides a private address", () => {
  const property = fc.property(fc.nat(2 ** 24 - 1), (rest) => {
    const whole = 10 * 2 ** 24 + rest;
    for (const host of [whole, `0x${whole.toString(16)}`, `012.${rest}`, `10.${rest >> 16}.${rest & 0xffff}`]) {
      expect(addressProblem({ space: "s", server: `tls://${host}:4222` })).toContain("private address 10.");
    }
  });
  fc.assert(property, { seed: 9, numRuns: 30 });
});

test("the launcher's patterns accept our keys beside any other plugins", () => {
  const yaml = formatOf("config.yaml");
  const property = fc.property(fc.array(fc.string(), { maxLength: 3 }), fc.boolean(), (others, inFlow) => {
    const items = others.map((name) => `\n  - ${JSON.stringify(name)}`).join("");
    const before = `plugins:\n  enabled: ${inFlow ? JSON.stringify(others) : items}\n`;
    const after = yaml.parse(Buffer.from(before)).edit(new Map(Object.entries(seatKeys)));
    expect(launcherAccepts(after)).toBe(true);
    expect(yaml.parse(Buffer.from(after)).get("plugins.enabled")).toEqual([...others, "cotal"]);
  });
  fc.assert(property, { seed: 9, numRuns: 30 });
  expect(launcherAccepts('plugins:\n  enabled:\n  - "cotal"\ncotal:\n')).toBe(false);
  expect(launcherAccepts("plugins:\n  enabled: [cotal]\ngateway: { platforms: { cotal: {} } }\n")).toBe(false);
});

test("a seat is its profile's only gateway, and a parked profile has none", () => {
  const served = (keys: string) =>
    Object.entries(rendered(keys).services!).map(([name, { gateway }]) => [name, gateway?.home, gateway?.profiles]);
  const ours = ["hermes-fleet-gateway.service", "/home/agent/.hermes"];
  const seat = "hermes-fleet-cotal-a.service";
  expect(served(seats("a: { profile: default, persona: bare.md }"))).toEqual([[seat, ours[1], undefined]]);
  expect(served(`${seats("a: { profile: p }")}\nprofiles: { p: {} }`)).toEqual([
    [...ours, undefined],
    [seat, "/home/agent/.hermes/profiles/p", undefined],
  ]);
  expect(served(`${seats("a: { profile: p }")}\nprofiles: { p: { parked: true } }`)).toEqual([[...ours, undefined]]);
});

test("the declaration holds no persona's text, and the operator's own hint settings win", () => {
  const own = "config: { onboarding: { seen: { busy_input_prompt: false } } }";
  const target = rendered(`${seats("a: { persona: prompt.md }, b: { profile: default }")}\n${own}`);
  expect(JSON.stringify(target)).not.toContain("Be brief");
  expect(target.keys!["/home/agent/.hermes/config.yaml"]).toMatchObject({
    "onboarding.seen.busy_input_prompt": false,
    "onboarding.seen.tool_progress_prompt": true,
  });
});

test("a fleet's policy sees a managed seat's approvals and keys", () => {
  const policy = "policy: { approvals-off: error, literal-secret: error }\n";
  const keys = seats("a: { model: m, env: { OPENAI_API_KEY: 8d1f0c7b52e94a36b7 } }, b: { profile: default }");
  expect(complaints(policy + box(keys)).filter((line) => line.includes("seats"))).toEqual([
    expect.stringMatching(/cotal.seats.a: .*approvals-off/),
    expect.stringMatching(/cotal.seats.a.env.OPENAI_API_KEY: .*literal-secret/),
  ]);
});
