// What Hermes itself writes in a home that we manage.
import { describe, expect, test } from "vitest";
import { requireNoDifference, stillDiffers } from "../../../src/operations/still-differs.js";
import { sha256 } from "../../../src/hash.js";
import { askPython } from "../formats/python.js";
import { box, complaints, load, project } from "../../unit/inventory/project.js";
import { Home } from "./home.js";

const later = `hermes: { version: 0.22.2, method: installer, commit: ${"a".repeat(40)} }\n`;
const skill = (text: string): string => `---\nname: greet\n---\n${text}\n`;

function startHermes(home: Home, greeting: string): { copied: string[]; updated: string[]; stock_personas: string[] } {
  const bundled = project({ "social/greet/SKILL.md": skill(greeting) });
  return askPython(new URL("hermes_oracle.py", import.meta.url), { home: home.hermes, bundled });
}

describe("a skills folder that was copied from a working home", () => {
  const records = [".bundled_manifest", ".usage.json", ".curator_state", ".hub/lock.json", ".archive/old/SKILL.md"];
  const files = {
    "skills/social/greet/SKILL.md": skill("Hello."),
    "skills/.shared/style.md": "Ours.",
    ...Object.fromEntries(records.map((name) => [`skills/${name}`, ""])),
  };
  const keys = "skills: skills";

  test("leaves Hermes's records out, and stays as declared when a release bundles a newer copy", async () => {
    const home = new Home();
    await home.apply(keys, files);
    expect(home.list("skills").filter((name) => name.startsWith("."))).toEqual([".shared", ".shared/style.md"]);
    startHermes(home, "Hello.");
    expect(startHermes(home, "Good day.").updated).toEqual([]);
    expect(await home.differences(keys, files)).toEqual([]);
  });

  test("takes over an identical copy that Hermes has been keeping up to date", async () => {
    const home = new Home();
    startHermes(home, "Hi.");
    expect(startHermes(home, "Hello.").updated).toEqual(["greet"]);
    await home.apply(keys, files);
    expect(startHermes(home, "Good day.").updated).toEqual([]);
    expect(await home.differences(keys, files)).toEqual([]);
  });

  test("leaves nothing after a rollback or a removal, so Hermes can put its own copy there", async () => {
    const home = new Home();
    await home.apply(keys, files);
    home.rollBack();
    expect(home.list("skills")).toEqual([]);
    await home.apply(keys, files);
    await home.apply("jobs: {}");
    expect(home.list("skills")).toEqual([]);
    expect(startHermes(home, "Hello.").copied).toEqual(["greet"]);
  });

  test("is no drift on a host whose manifest lists a record, and whose skills have no marker", async () => {
    const home = new Home();
    const own = { "skills/social/greet/SKILL.md": skill("Hello."), "skills/.shared/style.md": "Ours." };
    const written = Object.entries({ ...own, "skills/.bundled_manifest": "" });
    for (const [name, text] of written) home.write(name, text);
    home.applied = {
      content: { [home.hermes]: Object.fromEntries(written.map(([name, text]) => [name, sha256(text)])) },
    };
    const { changes, changedPaths, notes } = await home.apply(keys, files);
    expect([changes, [...changedPaths], notes]).toEqual([[], [], []]);
    expect(home.read("skills/.bundled_manifest")).toBe("");
  });
});

test("a persona that is one of Hermes's stock texts is left to Hermes, in place of the one declared before", async () => {
  const keys = "persona: soul.md";
  const stock = startHermes(new Home(), "").stock_personas;
  expect(stock).toHaveLength(3);
  for (const text of stock) {
    const home = new Home();
    const files = { "soul.md": `${text.replaceAll("\n", "\r\n")}\r\n` };
    await home.apply(keys, { "soul.md": `${text}\nBe kind.` });
    expect(home.read("SOUL.md")).toContain("Be kind.");
    expect((await home.apply(keys, files)).notes).toEqual([expect.stringContaining("is left to Hermes")]);
    startHermes(home, "");
    expect(home.read("SOUL.md")).toBe(stock.at(-1));
    expect(await home.differences(keys, files)).toEqual([]);
  }
});

test("the rollback of an update puts back what the new release rewrote, though the update changed none of it", async () => {
  const home = new Home();
  const [keys, files] = ["persona: soul.md\nconfig: { a: 1 }\nenv: { B: b }", { "soul.md": "Be kind.\n" }];
  await home.apply(keys, files);
  expect((await home.apply(keys, files, { updating: true })).changes).toEqual([]);
  for (const name of ["SOUL.md", "config.yaml", ".env"]) home.write(name, "# rewritten\n");
  home.rollBack();
  expect(await home.differences(keys, files)).toEqual([]);
});

test.each([
  [`${later}config: { gateway: { multiplex_profiles: false } }`, "is rewritten to true by Hermes 0.22.2"],
  [`${later}config: { multiplex_profiles: false }\nprofiles: { a: { standalone: true } }`, "is rewritten to true"],
  ['config: { monitoring: { install_id: "" } }', "is filled in by Hermes"],
  ["config: { _config_version: 50 }", "belongs to Hermes"],
  ["files: { ~/.hermes/skills/.bundled_manifest: { content: x } }", "clashes with Hermes's data"],
  ["files: { ~/.local/bin/hermes-acp: { content: x } }", "a command that Hermes writes itself"],
  ["files: { ~/.local/state/hermes/gateway-locks/a: { content: x } }", "the locks that Hermes's gateways write"],
])("refuses %j", (keys, message) => {
  expect(complaints(box(keys))).toEqual([expect.stringContaining(message)]);
});

test("a release that keeps multiplex_profiles: false may have it", () => {
  expect(load(box("config: { gateway: { multiplex_profiles: false } }")).hosts).toHaveLength(1);
});

describe("a profile that Hermes's own commands took out of service", () => {
  const keys = `${later}profiles: { a: {} }`;

  test.each(["profiles/a/gateway.parked", "profiles/.deleted/a"])(
    "has drifted by %s, which an apply removes",
    async (marker) => {
      const home = new Home();
      await home.apply(keys);
      home.write(marker, "deleted\n");
      const { changes, changedPaths } = await home.apply(keys);
      expect(changes).toMatchObject([{ kind: "profile", profile: "a", action: "remove", cause: "edited" }]);
      expect(changedPaths).toContain(`${home.hermes}/profiles/a/config.yaml`);
      expect(home.read(marker)).toBeUndefined();
      home.rollBack();
      expect(home.read(marker)).toBe("deleted\n");
    },
  );

  test("keeps its marker while we park it too, and loses it on the way back", async () => {
    const home = new Home();
    await home.apply(keys);
    home.write("profiles/a/gateway.parked", "");
    await home.apply(`${later}profiles: { a: { parked: true } }`);
    expect(home.read("profiles/.off/a/gateway.parked")).toBe("");
    await home.apply(keys);
    expect(home.list("profiles/a")).toEqual(["config.yaml"]);
  });

  test.each([
    ["a release that knows no marker", "profiles: { a: {} }"],
    ["a gateway of its own", `${later}profiles: { a: { standalone: true } }`],
  ])("has not drifted with %s", async (_, declared) => {
    const home = new Home();
    await home.apply(declared);
    home.write("profiles/a/gateway.parked", "");
    expect(await home.differences(declared)).toEqual([]);
  });
});

describe("what still differs after a change", () => {
  async function errorAfter(keys: string, rewrites: Record<string, string>, files = {}): Promise<string> {
    const home = new Home();
    await home.apply(keys, files);
    for (const [name, text] of Object.entries(rewrites)) home.write(name, text);
    const { changes } = await home.plan(keys, files);
    try {
      requireNoDifference(changes);
      return "";
    } catch (error) {
      return (error as Error).message.replaceAll(home.hermes, "~/.hermes");
    }
  }

  test("is nothing on a host that matches", async () => {
    expect(await errorAfter("config: { a: 1 }", {})).toBe("");
  });

  test("is told with both values, the likely writer and the next step", async () => {
    expect(await errorAfter("config: { a: { b: 1 } }", { "config.yaml": "a: { b: two }" }))
      .toBe(`after the change, ~/.hermes/config.yaml a.b still differs.
    Declared: 1
    Found: "two"
  Hermes, or one of its plugins, probably rewrote it as it started.
  Next: declare the value that Hermes gives it, or take the key out of the inventory; then apply.`);
  });

  test("shows no secret", async () => {
    const keys = "env: { BOT: { secret: { file: bot } } }";
    const message = await errorAfter(keys, { ".env": "BOT=found-marker-123\n" }, { bot: "declared-marker-456" });
    expect(message).toContain('Found: "(another value)"');
    expect(message).not.toContain("marker");
  });

  test("shows the lines of a file, and counts what it leaves out", async () => {
    const names = ["SKILL.md", "a", "b", "c", "d"].map((name) => `skills/greet/${name}`);
    const withText = (text: string) => Object.fromEntries(names.map((name) => [name, text]));
    const message = await errorAfter("skills: skills", withText("Theirs.\n"), withText("Ours.\n"));
    expect(message).toMatch(
      /SKILL.md still differs[^]*-Theirs.\n +\+Ours.[^]*So do 2 more[^]*Next: take that file out/,
    );
  });

  test.each([
    ["edited", "did not leave what its check looks for"],
    ["pending", "changed during the run"],
  ] as const)("tells an installer that is %s after its run from the other kind", (cause, why) => {
    const { message } = stillDiffers("its run", { kind: "installer", item: "installer jq", action: "change", cause });
    expect(message).toMatch(new RegExp(`^after its run, installer jq still differs[^]*${why}[^]*Next: `));
  });

  test("has a reason and a next step whatever its kind", () => {
    expect(() => requireNoDifference([{ kind: "pmset", item: "sleep", action: "add", cause: "edited" }])).toThrow(
      /Found: nothing\n {2}Another program[^]*Next: /,
    );
  });
});
