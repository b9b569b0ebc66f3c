import { expect, test } from "vitest";
import { targetIn } from "../../../components/declare.js";
import { interruptionsBetween } from "../../../src/operations/review/restarts.js";
import { Comparer } from "../../../src/operations/review/differences.js";
import { settingsOf } from "../../../src/operations/review/provenance.js";
import { renderedFiles } from "../../../src/operations/review/rendered-files.js";
import { usesIn } from "../../../src/operations/secrets/uses.js";
import { box, complaints, load } from "../inventory/project.js";

const file = (path) => `files: { "${path}": { content: x } }`;
const service = (keys, name = "relay") => `services: { ${name}: { command: [/bin/true], ${keys} } }`;

function render(keys, files = {}) {
  const inventory = load({ "inventory/fleet.yaml": box(keys), ...files });
  return { target: targetIn(inventory, inventory.hosts[0]), root: inventory.root, placement: {} };
}

test.each([
  [file("~/.hermes/SOUL.md"), "clashes with Hermes's data"],
  [file("/home/agent//.hermes/./x"), "clashes with Hermes's data"],
  [`platform: darwin-arm64\n${file("~/.Hermes/x")}`, "clashes with Hermes's data"],
  [file("~/.hermes-fleet/hold.json"), "hermes-fleet's own folder"],
  [file("~/.local"), "the hermes command"],
  [file("~/.config/systemd/user/hermes-gateway.service"), "declare yours under services"],
  [file("~/.ssh/authorized_keys"), "let hermes-fleet in"],
  [file("~/relay/"), "names a folder"],
  [file("relay.toml"), "starts with / or ~/"],
  ["files: { ~/a: { content: x }, /home/agent/a/b: { content: y } }", "~/a, which is declared too"],
  ["files: { ~/a: { mode: '600' } }", "exactly one of content and source"],
  ["files: { ~/a: { content: x, mode: 644 } }", "in quotes"],
  ["files: { ~/a.b: { source: absent.toml } }", /^6:.*absent.toml does not exist/],
  [service("", "gateway-coder"), "keeps for its own services"],
  [service("", "Relay"), "lower-case"],
  [service("watches: [~/a]"), "declare it under files"],
  [service("watches: [~/.hermes/.env], schedule: '03:00'"), "has no effect with schedule"],
  [service("schedule: every 7m"), "must divide an hour"],
  [service("schedule: nightly"), "must be a time such as"],
  ["installers: { tool: { check: x } }", "create"],
  ["installers: { tool: { create: ' ' } }", "must be a script"],
  ["installers: { tool: { create: { source: absent.sh } } }", "absent.sh does not exist"],
  ["installers: { tool: { create: x, asRoot: true } }", "set admin"],
  ["installers: { tool: { create: x, timeout: 0s } }", "more than nothing"],
  ["installers: { a/b: { create: x } }", "lower-case"],
])("%s is refused", (keys, why) => {
  expect(complaints(box(keys)).join("\n")).toMatch(why);
});

test("a render shows each file, but a declaration holds only a source's hash and a secret's origin", () => {
  const { target, root } = render("files: { ~/a: { source: a.bin }, ~/b: { content: { secret: { env: B } } } }", {
    "a.bin": Buffer.from("project\0\r\n"),
  });
  expect(JSON.stringify(target)).not.toContain("project");
  const files = renderedFiles(target, root);
  expect(files.get("/home/agent/a")).toEqual(Buffer.from("project\0\r\n"));
  expect(files.get("/home/agent/b")).toBe("(secret from environment variable B)\n");
  expect(usesIn(target)).toEqual([{ source: "environment variable B", item: "/home/agent/b", key: "content" }]);
});

test("a diff shows a file's lines and mode, and what restarts for it", () => {
  const [before, after] = [
    ["old\n", "600"],
    ["new\n", "644"],
  ].map(([text, mode]) =>
    render(`files: { ~/a: { source: a, mode: "${mode}" } }\n${service("watches: [~/a]")}`, { a: text }),
  );
  const { differences, paths } = new Comparer().compare(before, after);
  expect(differences).toMatchObject([
    { item: "~/a", diff: "@@ line 1\n-old\n+new" },
    { item: "~/a", key: "mode", before: "600", after: "644" },
  ]);
  expect(interruptionsBetween(before.target, after.target, paths).restarts).toEqual(["hermes-fleet-relay.service"]);
});

test("a service that runs Hermes restarts with a new release", () => {
  const dashboard = "services: { dashboard: { command: [~/.local/bin/hermes, dashboard] } }";
  const [before, after] = [dashboard, `${dashboard}\nhermes: { version: 0.18.2 }`].map((keys) => render(keys).target);
  expect(interruptionsBetween(before, after, []).restarts).toContain("hermes-fleet-dashboard.service");
});

test("a diff shows an installer's script line by line, and its triggers", () => {
  const [before, after] = [1, 2].map((version) =>
    render(`installers: { tool: { create: { source: a.sh }, triggers: [${version}] } }`, { "a.sh": `get ${version}` }),
  );
  expect(new Comparer().compare(before, after).differences).toMatchObject([
    { kind: "installer", item: "~/.hermes-fleet/installers/tool/create.sh", diff: "@@ line 1\n-get 1\n+get 2" },
    { kind: "installer", diff: expect.stringMatching(/- +1\n\+ +2/) },
  ]);
});

test("show gives each of their keys with its line", () => {
  const { root, hosts } = load(box(`${file("~/a.b")}\n${service("")}\ninstallers: { tool: { create: get } }`));
  expect(settingsOf(root, hosts)[0]).toEqual(
    expect.arrayContaining([
      expect.objectContaining({ key: 'files."~/a.b".content', value: "x", line: 6 }),
      expect.objectContaining({ key: "services.relay.command", line: 7 }),
      expect.objectContaining({ key: "installers.tool.create", value: "get", line: 8 }),
    ]),
  );
});
