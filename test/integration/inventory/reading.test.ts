import { symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { loadInventory } from "../../../src/inventory/load.js";
import { findProject, projectPath } from "../../../src/project.js";
import {
  box,
  complaints,
  defaults,
  type Files,
  load,
  problemsOf,
  project,
  refusal,
} from "../../unit/inventory/project.js";

const clean = box("config:\n  persona: |\n    Two\n    lines\n  model: { default: a/b }");
const specs = (files: Files | string) => load(files).hosts.map(({ name, spec }) => ({ name, spec }));

describe("an inventory as people save it", () => {
  test.each<[string, Files | string]>([
    ["with CRLF", clean.replaceAll("\n", "\r\n")],
    ["with a byte-order mark", `\ufeff${clean}`],
    ["without a last newline", clean.trimEnd()],
    ["between document markers", `---\n${clean}...\n`],
    ["with a stray marker at the end", `${clean}---\n# nothing yet\n`],
    ["with empty sections", `sshConfig:\ngroups:\n${clean}`],
    ["as .yml in a subfolder", { "inventory/eu/fleet.yml": clean }],
    ["beside empty files", { "inventory/a.yaml": "", "inventory/b.yaml": "# later\n", "inventory/c.yaml": clean }],
    [
      "beside hidden files and notes",
      {
        "inventory/._a.yaml": "[",
        "inventory/.old/a.yaml": "[",
        "inventory/README.md": "[",
        "inventory/a.yaml": clean,
      },
    ],
    ["split over files", { "inventory/z.yaml": defaults, "inventory/a.yaml": clean.replace(defaults, "") }],
    [
      "with anchors and merge keys",
      'x-a: &a { model: { default: a/b }, persona: own wins }\nx-b: &b { model: "first wins" }\n' +
        box('config: { persona: "Two\\nlines\\n", <<: [*a, *b] }'),
    ],
  ])("reads the same %s", (_, files) => {
    expect(specs(files)).toEqual(specs(clean));
    expect(specs(files)[0]?.spec.config).toEqual({ persona: "Two\nlines\n", model: { default: "a/b" } });
  });

  test("keeps sshConfig as typed", () => {
    expect(load(`sshConfig: ~/.ssh/fleet\n${clean}`).sshConfig).toBe("~/.ssh/fleet");
  });

  test("keeps names that look like numbers or like JavaScript's own", () => {
    const { hosts } = load(
      `${defaults}groups: { 1.10: , toString: }\nhosts:\n  007: { ssh: a, groups: [1.10] }\n` +
        "  constructor: { ssh: b, groups: [toString], config: { constructor: { prototype: { polluted: 1 } } } }",
    );
    expect(hosts.map(({ name, groups }) => `${name} ${groups.join()}`)).toEqual(["007 1.10", "constructor toString"]);
    expect(JSON.stringify(hosts[1]?.spec.config)).toBe('{"constructor":{"prototype":{"polluted":1}}}');
    expect("polluted" in {}).toBe(false);
  });

  test("follows a link to a folder once, and refuses one that leads nowhere", () => {
    const root = project({ "inventory/a.yaml": defaults, "shared/b.yaml": "hosts: { box: { ssh: box } }" });
    symlinkSync("../shared", join(root, "inventory/shared"));
    symlinkSync("../inventory", join(root, "shared/loop"));
    expect(loadInventory(root).hosts[0]?.locate("ssh")).toEqual({ file: "inventory/shared/b.yaml", line: 1 });
    symlinkSync("../unmounted", join(root, "inventory/more"));
    expect(refusal(() => loadInventory(root)).message).toContain("inventory/more:1: does not exist, or is a link");
  });
});

describe("bare words and numbers", () => {
  test.each(["007", "1.10", "1234567890123456789", "true", "True", "off", "1e3", "0x1F", "+15551234567", "03:00"])(
    "%s reaches an environment as typed",
    (typed) => {
      const map = `{ A: ${typed} }`;
      const [host] = load(box(`env: ${map}\nhermes: { installEnv: ${map} }\ngateway: { environment: ${map} }`)).hosts;
      const { env, hermes, gateway } = host!.spec;
      expect([env.A, hermes.installEnv.A, gateway.environment.A]).toEqual([typed, typed, typed]);
    },
  );

  test.each<[string, unknown]>([
    ["stream: yes", true],
    ["stream: No", false],
    ["stream: ON", true],
    ["stream: off", false],
    ['stream: "off"', "off"],
    ["stream: !!str no", "no"],
    ["chat_mode: off", "off"],
    ["cron_mode: on", "on"],
    ["chat_mode: no", false],
    ["pre_update_backup: off", "off"],
    ["at: 03:00", "03:00"],
    ["since: 2026-01-02", "2026-01-02"],
    ["temperature: 0.20", 0.2],
    ["zero: 0", 0],
    ["env: { PORT: 8080, DEBUG: yes }", { PORT: 8080, DEBUG: true }],
    ["list: [no, null, { a: null }]", [false, null, { a: null }]],
    ["key: { secret: { env: NO } }", { secret: { env: "NO" } }],
    ["channels: { 1234567890123456789: hi }", { "1234567890123456789": "hi" }],
  ])("in config, %s", (line, value) => {
    expect(Object.values(load(box(`config:\n  ${line}`)).hosts[0]!.spec.config)).toEqual([value]);
  });

  test("one anchor is read by the rules of each place that uses it", () => {
    const { env, config } = load(`x-a: &a { A: 1.10, B: yes }\n${box("env: *a\nconfig: *a")}`).hosts[0]!.spec;
    expect({ env, config }).toEqual({ env: { A: "1.10", B: "yes" }, config: { A: 1.1, B: true } });
  });

  test("a %YAML 1.1 line changes nothing", () => {
    const [host] = load(`%YAML 1.1\n---\n${box("config: { at: 13:00, chat_mode: off }")}`).hosts;
    expect(host?.spec.config).toEqual({ at: "13:00", chat_mode: "off" });
  });
});

describe("a file that cannot be read", () => {
  test.each<[string, string | Buffer, string]>([
    ["a tab", "hosts:\n\tbox: {}\n", "2: not valid YAML: this line is indented with a tab; use spaces"],
    ["a tab after spaces", "hosts:\n  box:\n  \tssh: a\n", "3: not valid YAML: this line is indented with a tab"],
    ["crooked indentation", "hosts:\n    a: {}\n  b: {}\n", "3: not valid YAML: this line does not line up"],
    ["a colon in bare text", box("env:\n  A: b: c"), "7: not valid YAML: check the indentation, and put quotes"],
    ["an open quote", 'sshConfig: "a', "1: not valid YAML: a closing quote"],
    ["a backslash", 'sshConfig: "C:\\users"', "1: not valid YAML: a backslash starts an escape"],
    ["a bare @", "sshConfig: @a", "1: not valid YAML: text that starts with a symbol"],
    ["a tag", "sshConfig: !vault a", "1: not valid YAML: tags are not supported"],
    ["a template", "sshConfig: {{ a }}", "1: not valid YAML: a key must be plain text"],
    ["a Markdown fence", `\`\`\`yaml\n${clean}\`\`\`\n`, "1: not valid YAML: this line is a Markdown fence"],
    [
      "a conflict",
      `${defaults}<<<<<<< HEAD\nhosts: {}\n`,
      "3: not valid YAML: this line is left from a merge conflict",
    ],
    [
      "a non-breaking space",
      `${defaults}sshConfig:\u00a0a\nhosts: {}`,
      "3: not valid YAML: this line has a non-breaking",
    ],
    ["a stray bracket", "]", "1: not valid YAML: check the indentation, brackets and quotes"],
    ["two documents", `${defaults}---\nhosts: {}\n`, "3: a second YAML document starts here"],
    ["a list", "- box\n", '1: the file must hold "key: value" lines'],
    ["an alias without an anchor", "hosts: *all", "1: hosts: this alias has no anchor above it in the same file"],
    ["an alias of itself", "x-a: &a [*a]", "1: x-a[0]: this alias is inside its own anchor"],
    ["Latin-1", Buffer.from("# café\n", "latin1"), "1: the file is not UTF-8 text; save it again as UTF-8"],
    ["UTF-16", Buffer.from(`\ufeff${clean}`, "utf16le"), "1: the file is not UTF-8 text"],
    ["UTF-16 without a mark", Buffer.from(clean, "utf16le"), "1: the file is not UTF-8 text"],
  ])("%s", (_, content, message) => {
    expect(complaints({ "inventory/fleet.yaml": content })).toEqual([expect.stringContaining(message)]);
  });

  test("does not hide the other files' mistakes, nor get their hosts blamed for what it holds", () => {
    const hosts = "hosts:\n  box: { groups: [eu], canary: 3 }";
    expect(problemsOf({ "inventory/a.yaml": "groups: [", "inventory/b.yaml": hosts })).toMatchObject([
      { file: "inventory/a.yaml" },
      { file: "inventory/b.yaml", key: "hosts.box.canary" },
    ]);
  });

  test("no inventory at all is an error, not an empty fleet", () => {
    expect(complaints("")).toEqual([expect.stringContaining('1: the inventory has no "hosts"')]);
    expect(load("hosts: {}").hosts).toEqual([]);
    expect(complaints({})).toEqual([expect.stringContaining("inventory:1: does not exist")]);
    expect(complaints({ "inventory/notes.txt": "" })).toEqual([expect.stringContaining("holds no .yaml file")]);
  });
});

describe("limits", () => {
  const fleet = (count: number) =>
    Array.from({ length: count }, (_, index) => `  h${index}: { <<: *common, ssh: h${index} }\n`).join("");
  const common = `x-common: &common { config: { a: { b: [1, 2, 3] } }, env: { A: b } }\n${defaults}hosts:\n`;
  const nested = (levels: number, inner = "1") => "[".repeat(levels) + inner + "]".repeat(levels);
  const laughs = Array.from({ length: 30 }, (_, n) => `x-${n + 1}: &a${n + 1} [${`*a${n}, `.repeat(9)}]\n`).join("");
  const megabytes = (count: number) => `# ${"a".repeat(count * 2 ** 20)}\n`;

  test("10,000 hosts that share an anchor load", () => {
    const { hosts } = load(common + fleet(10_000));
    expect(hosts).toHaveLength(10_000);
    expect(hosts[9999]?.spec).toMatchObject({ ssh: "h9999", config: { a: { b: [1, 2, 3] } } });
  });

  test("64 levels load", () => {
    expect(load(`x-a: ${nested(63)}\n${clean}`).hosts).toHaveLength(1);
  });

  test.each<[string, Files | string, string]>([
    ["10,001 hosts", common + fleet(10_001), "more than 10,000 hosts"],
    ["11 MB in two files", { "inventory/a.yaml": megabytes(6), "inventory/b.yaml": megabytes(5) }, "larger than 10 MB"],
    ["65 levels", `x-a: ${nested(64)}`, "more than 64 levels"],
    ["a million brackets", `x-a: ${nested(1e6)}`, "more than 64 levels"],
    ["a million dashes", `x-a:\n${"- ".repeat(1e6)}a`, "more than 64 levels"],
    ["depth built from aliases", `x-a: &a ${nested(40)}\nx-b: ${nested(40, "*a")}`, "more than 64 levels"],
    ["aliases that multiply", `x-0: &a0 ha\n${laughs}`, "aliases repeat too much"],
    [
      "a large anchor used too often",
      `x-a: &a [${"1,".repeat(9000)}]\nx-b: [${"*a,".repeat(2000)}]`,
      "repeat too much",
    ],
  ])("refuses %s", (_, files, message) => {
    expect(complaints(files)).toEqual([expect.stringContaining(message)]);
  });
});

describe("the project's folder", () => {
  test("is found from inside it", () => {
    const root = project(clean);
    expect([findProject(root), findProject(join(root, "inventory"))]).toEqual([root, root]);
    expect(() => findProject("/no/such/folder")).toThrow("There is no Pulumi.yaml in /no/such/folder or any folder");
  });

  test.each([
    ["~/.ssh/config", join(homedir(), ".ssh/config")],
    ["keys/a", "/fleet/keys/a"],
    ["~backup", "/fleet/~backup"],
    ["/etc/a", "/etc/a"],
  ])("resolves %s", (typed, path) => {
    expect(projectPath("/fleet", typed)).toBe(path);
  });
});
