import { describe, expect, test } from "vitest";
import { box, complaints, defaults, load, problemsOf, refusal } from "./project.js";

const twoHosts = "hosts:\n  a: { ssh: a }\n  b: { ssh: b }\n";
const quoteIt = "YAML reads this as a number, and cannot keep it exact; put it in quotes";

describe("a mistake in a host", () => {
  test.each([
    ["platfrom: linux-x64", 'platfrom: unknown key; did you mean "platform"?'],
    ["Canary: true", 'Canary: unknown key; did you mean "canary"?'],
    ["group: [a]", 'group: unknown key; did you mean "groups"?'],
    ["hermes: { verison: 1.2.3 }", 'hermes.verison: unknown key; did you mean "version"?'],
    ["gatewya: null", 'gatewya: unknown key; did you mean "gateway"?'],
    ["hermes: { colour: red }", "hermes.colour: unknown key; the keys here are version, "],
    ["platform: linux-x86", '"linux-x64" or "linux-arm64"; did you mean "linux-x64"?'],
    ["hermes: { method: pipy }", 'hermes.method: must be "installer", "pypi" or "docker"; did you mean "pypi"?'],
    ["hermes: # nothing yet", "hermes: is empty; write null to drop all that it inherits, or remove the line"],
    ["canary: yes", "canary: must be true or false"],
    ['canary: "true"', "canary: must be true or false; remove the quotes"],
    ["env: [A]", "env: must be a map, not a list"],
    ["user: true", "user: YAML reads this as true or false; put it in quotes"],
    ["hermes: { version: 0.20 }", "YAML reads this as a number, and quotes alone will not do: it must be one exact"],
    ["gateway: { drainLimit: 30 }", "quotes alone will not do: it must be a length of time with its unit"],
    ["user: 1000", "user: YAML reads this as a number; put it in quotes"],
    ["env: { A: { secret: { env: B, file: c } } }", "env.A.secret: a secret needs exactly one of"],
    [`hermes: { commit: 1234e${"5".repeat(35)} }`, `hermes.commit: ${quoteIt}`],
    [`hermes: { commit: ${"1".repeat(40)} }`, `hermes.commit: ${quoteIt}`],
    ["hermes: { commit: abc123 }", "hermes.commit: must be a whole commit"],
    ["hermes: { version: null }", "hermes.version: is missing"],
    ["gateway: { drainLimit: [] }", "gateway.drainLimit: must be a length of time"],
    ["config: { channel: 1234567890123456789 }", `config.channel: ${quoteIt}`],
    ["config: { ids: [1, 007] }", "config.ids[1]: YAML reads this as a number and drops its leading zero"],
    ["config: { phone: +15551234567 }", "config.phone: YAML reads this as a number and drops its plus sign"],
    ["config: { __proto__: { polluted: 1 } }", "config.__proto__: this name is reserved"],
    ["config: { a: one, two }", 'config: has an entry with no value; write "key: value" with a space'],
    ["config: { <<: 3 }", "config.<<: must be an alias of a map"],
    ["\u00a0\u00a0user: a", "has a non-breaking or invisible space"],
    ["env: { my-key: a }", "env.my-key: this key must be a variable name"],
    ["env: { A: [b] }", "env.A: must be text or a map, not a list"],
    ["env: { A: { secert: { env: B } } }", 'env.A.secert: unknown key; did you mean "secret"?'],
    ["env: { A: { secret: { evn: B } } }", 'env.A.secret.evn: unknown key; did you mean "env"?'],
    ["config: { a: { secret: { fiel: b } } }", 'config.a.secret.fiel: unknown key; did you mean "file"?'],
    ["ssh: again", "ssh: duplicate key, already set on line 5; keep one"],
    ["groups: macs", "groups: must be a list of group names; put it in [brackets]"],
    ["groups: [{}]", "groups[0]: must be the name of a group"],
    ["groups: [eu]", 'groups[0]: unknown group "eu"; declare it under the top-level "groups"'],
  ])("%s", (line, message) => {
    const lines = complaints(box(line));
    expect(lines).toEqual([expect.stringContaining(message)]);
    expect(lines[0]).toMatch(/^6: hosts\.box\./);
  });

  test("is printed with its file, line and key, and kept as fields", () => {
    const error = refusal(() => load(box("platfrom: linux-x64")));
    const message = 'unknown key; did you mean "platform"?';
    expect(error.message).toBe(`inventory/fleet.yaml:6: hosts.box.platfrom: ${message}`);
    expect(error.problems).toEqual([
      { file: "inventory/fleet.yaml", line: 6, column: 5, key: "hosts.box.platfrom", message, hosts: ["box"] },
    ]);
  });

  test("an empty entry is told what it lacks", () => {
    expect(complaints("hosts:\n  box:\n")).toEqual([
      "2: hosts.box.ssh: is missing",
      '2: hosts.box.platform: is missing; set it to "darwin-arm64", "darwin-x64", "linux-x64" or "linux-arm64"',
      "2: hosts.box.hermes: is missing",
    ]);
  });

  test("a misspelt key is not also reported as missing", () => {
    expect(problemsOf(`${defaults}hosts: { box: { shh: box } }`)).toMatchObject([{ key: "hosts.box.shh" }]);
  });
});

describe("a mistake in the layout", () => {
  test.each([
    ["host: {}", '3: host: unknown key; did you mean "hosts"?'],
    ["sshconfig: a", '3: sshconfig: unknown key; did you mean "sshConfig"?'],
    ["sshConfig: [a]\nhosts:", "3: sshConfig: must be text, not a list"],
    ["hosts:\n  - box", "3: hosts: must be a map from names to settings"],
    ["hosts: { box: a@b }", '3: hosts.box: must be a map of "key: value" settings'],
    ["hosts: { my box: { ssh: a } }", '3: hosts."my box": a name is up to 100 letters, digits'],
    ["hosts: { ..: { ssh: a } }", "a name is up to 100 letters"],
    ['groups: { "\\e[2J": {} }', "3: groups.?[2J: a name is up to 100 letters"],
    ["groups:\n  eu:\n  EU:", "5: groups.EU: differs only by case from groups.eu at inventory/fleet.yaml:4"],
    ["groups: { eu: { groups: [eu] } }\nhosts:", "3: groups.eu.groups: only a host can list groups"],
    ["groups: { macs: }\nhosts: { a: { ssh: a, groups: [mac] } }", 'unknown group "mac"; did you mean "macs"?'],
    ["groups: { eu: }\nhosts: { a: { ssh: a, groups: [eu, eu] } }", '4: hosts.a.groups[1]: lists "eu" twice'],
    ["hosts:\n  a: { ssh: box }\n  b: { ssh: agent@Box }", "5: hosts.b.ssh: is the same machine and user as host a"],
  ])("%j", (text, message) => {
    expect(complaints(defaults + text)).toEqual([expect.stringContaining(message)]);
  });

  test("two accounts on one machine are two hosts", () => {
    expect(load(`${defaults}hosts: { a: { ssh: box }, b: { ssh: box, user: other } }`).hosts).toHaveLength(2);
  });

  test("whatever two files both set names both", () => {
    const text = `${defaults}sshConfig: a\ngroups: { eu: }\nhosts: { box: { ssh: box } }\nx-notes: a`;
    expect(complaints({ "inventory/a.yaml": text, "inventory/b.yaml": text })).toEqual([
      "inventory/b.yaml:1: defaults: already set at inventory/a.yaml:1; keep it in one file",
      "inventory/b.yaml:3: sshConfig: already set at inventory/a.yaml:3; keep it in one file",
      "inventory/b.yaml:4: groups.eu: already set at inventory/a.yaml:4; keep it in one file",
      "inventory/b.yaml:5: hosts.box: already set at inventory/a.yaml:5; keep it in one file",
    ]);
  });

  test("all come at once, in the order of the file", () => {
    const hosts = "hosts:\n  a: { ssh: a, canary: 1, hoem: /a }\n  b: { ssh: b }\n  c: { ssh: b }\nextra: 1\n";
    const keys = problemsOf(`${hosts}groups: { eu: { usr: a } }\n${defaults}`).map(({ key }) => key);
    expect(keys).toEqual(["hosts.a.canary", "hosts.a.hoem", "hosts.c.ssh", "extra", "groups.eu.usr"]);
  });
});

describe("a mistake that hosts share", () => {
  const mistakes = [
    ["canary: 3", "canary"],
    ["canry: true", "canry"],
    ["home: /a/../b", "home"],
    ["hermes: { commit: abc }", "hermes.commit"],
    ["config: { _config_version: 3 }", "config._config_version"],
    ["config: { id: 007 }", "config.id"],
    ["config: { a: { secret: { evn: A } } }", "config.a.secret.evn"],
    ["env: { A: { secret: { evn: A } } }", "env.A.secret.evn"],
    ["env: { A: { secret: {} } }", "env.A.secret"],
    ["config: { a: { secret: { env: A, file: b } } }", "config.a.secret"],
  ];

  test.each(mistakes)("%s is reported once, whether its group is used or not", (line, key) => {
    for (const hosts of [twoHosts, twoHosts.replaceAll(" }", ", groups: [eu] }")]) {
      expect(problemsOf(`${defaults}groups:\n  eu:\n    ${line}\n${hosts}`)).toMatchObject([
        { line: 5, key: `groups.eu.${key}` },
      ]);
    }
  });

  test("is reported even when every host overrides it", () => {
    const hosts = twoHosts.replaceAll(" }", ", platform: linux-x64 }");
    expect(problemsOf(defaults.replace("linux-x64", "linux") + hosts)).toMatchObject([{ key: "defaults.platform" }]);
  });

  test("in an anchor is reported at the anchor", () => {
    const text = `x-a: &a\n  canry: true\n${defaults}${twoHosts.replaceAll(" }", ", <<: *a }")}`;
    expect(complaints(text)).toEqual(['2: x-a.canry: unknown key; did you mean "canary"? (for a and b)']);
  });

  test("that shows only after merging names the hosts", () => {
    const hosts = [..."abcdef"].map((name) => `  ${name}: { ssh: ${name} }\n`).join("");
    expect(complaints(`${defaults.replace("version: 0.19.0, ", "")}hosts:\n${hosts}`)).toEqual([
      "2: defaults.hermes.version: is missing (for a, b, c and 3 more)",
    ]);
  });

  test("is none when the host supplies what a rule needs", () => {
    const shared = "defaults: { ssh: box, platform: linux-x64, hermes: { version: 0.19.0 } }\n";
    expect(load(`${shared}hosts: { a: { user: a, hermes: { method: pypi } } }`).hosts).toHaveLength(1);
  });
});

describe("a pasted secret", () => {
  test.each([
    "env: { A: [MARKER] }",
    "env: MARKER",
    "env:\n  A=MARKER",
    "env:\n  - A=MARKER",
    "env:\n  A=MARKER: b",
    "env: { A:MARKER }",
    "env: { A: a,MARKER }",
    "env: { A: *MARKER }",
    "env: { A: !MARKER }",
    "env: { A: &MARKER }",
    "env: { A: @MARKER }",
    "env:\n  A: |MARKER",
    'env: { A: "MARKER\\q" }',
    'env: { A: "a" MARKER }',
    "env: { A: { secret: MARKER } }",
    "env: { A: { secret: { env: sk-MARKER } } }",
    "env: { A: MARKER, A: MARKER }",
    "config: { a: { secret: { value: MARKER } } }",
    "config: { pin: 0424242 }",
  ])("stays out of the error for %j", (keys) => {
    const error = refusal(() => load(box(keys)));
    expect(`${error.stack}${JSON.stringify(error)}`).not.toMatch(/MARKER|424242/);
  });
});
