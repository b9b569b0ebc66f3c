// From Hermes 0.19 to the releases with a package manager, and back, on Linux and on a simulated Mac.
import { beforeAll, describe, expect, test } from "vitest";
import { ask, hostPaths, installEnv } from "../lab/index.js";
import { applyTo, driftOn, refusalOf } from "../support/direct.js";
import { apiKey, exits, pinned, read, realHermes, runOf } from "../support/fleet.js";
import { useMacs } from "../support/mac.js";
import { applyThenOffline, inHermes, venvsOn } from "../support/package-manager.js";

const fleet = useMacs({ linux: 1 });
const packages = ["roman==4.2"];
const slow = { timeout: 600_000 };

describe.each(["Linux", "a Mac"])("on %s", (system) => {
  let host, project, spec;
  beforeAll(() => {
    [host, project] = [system === "Linux" ? fleet.hosts[0] : fleet.macs[0], fleet.project];
    spec = project.inventory.hosts[host.name];
  });
  const release = (version, more = {}) => ({ ...pinned(version, fleet), method: "installer", packages, ...more });
  const say = (text) => ask(host, { key: apiKey, text, session: "one", port: host.apiPort });
  const jobs = async () => JSON.parse(await read(host, "cat ~/.hermes/cron/jobs.json")).jobs.map(({ name }) => name);
  const count = async (pattern) => Number(await read(host, `ls -d ${pattern} | wc -l`));

  async function expectIntact(version) {
    fleet.model.requests.length = 0;
    await say("and now?");
    // Hermes also asks the model for a title.
    const turn = fleet.model.requests.find(
      ({ messages }) => messages.length > 2 && JSON.stringify(messages).includes("and now?"),
    );
    expect(JSON.stringify(turn)).toContain(`the lighthouse of ${host.name}`);
    expect((await jobs()).sort()).toEqual(["by hand", "digest"]);
    expect(await inHermes(host, "import roman; print(roman.toRoman(4))")).toBe("IV");
    expect(await read(host, "~/.local/bin/hermes-acp --version")).toContain(version);
  }

  test("0.19.0 gets a conversation, jobs, a declared package and one added by hand", slow, async () => {
    spec.hermes = { ...realHermes, packages };
    spec.jobs = { digest: { schedule: "0 9 1 1 *", prompt: "Summarise." } };
    await applyTo(project, host);
    await say(`remember the lighthouse of ${host.name}`);
    await read(host, "~/.local/bin/hermes cron create --name 'by hand' '0 8 1 1 *' Look.");
    const mirrors = system === "Linux" ? Object.entries(installEnv).map((pair) => pair.join("=")) : [];
    const python = "~/.hermes-fleet/current/venv/bin/python";
    await read(host, `env ${mirrors.join(" ")} ${hostPaths.uv} pip install -q --python ${python} tomlkit`);
  });

  test(
    "it goes to 0.22.2, which downloads nothing once staged, and the preview names what is left behind",
    slow,
    async () => {
      spec.hermes = release("0.22.2");
      expect((await driftOn(project, host)).notes).toContainEqual(
        expect.stringMatching(/its install: tomlkit\. To keep/),
      );
      expect((await applyThenOffline(fleet, host)).late).toEqual([]);
      await expectIntact("0.22.2");
      // One that the installer built, and one with the package. Hermes has built none of its own.
      expect(await venvsOn(host)).toHaveLength(2);
    },
  );

  test.runIf(system === "Linux")(
    "a package that does not exist fails before the gateway is touched",
    slow,
    async () => {
      const run = await runOf(host);
      spec.hermes = release("0.22.3", { packages: ["no-such-package"] });
      expect(await refusalOf(project, host)).toMatch(/no-such-package[^]*Check hermes.packages/);
      expect(await runOf(host)).toBe(run);
    },
  );

  test("it goes on to the next tag, with an extra that Hermes itself was told to add", slow, async () => {
    const proxy = `http_proxy=${fleet.index.installEnv.http_proxy}`;
    await read(host, `${proxy} ~/.local/bin/hermes pm install --extra slack`);
    spec.hermes = release("0.22.3");
    expect((await applyThenOffline(fleet, host)).late).toEqual([]);
    await expectIntact("0.22.3");
    expect(await inHermes(host, "import slack_sdk; print('there')")).toBe("there");
    expect((await driftOn(project, host)).status).toBe("clean");
  });

  test("rollback needs no network, and announces nothing while the database is the same", slow, async () => {
    const [asked, venvs] = [fleet.index.requests.length, await venvsOn(host)];
    const { output } = await exits(0, project.fleet("rollback", "--host", host.name, "--yes"));
    await expectIntact("0.22.2");
    expect(output).not.toContain("state.db");
    expect([fleet.index.requests.length, await venvsOn(host)]).toEqual([asked, venvs]);
  });

  test("an old release goes with its dependencies and its tools", slow, async () => {
    await exits(0, project.fleet("start", "--host", host.name));
    await applyTo(project, host);
    expect(await count("~/.hermes-fleet/tools/tools/python-*")).toBe(2);
    spec.hermes = release("0.22.3", { browser: false });
    await applyTo(project, host);
    const left = ["~/.hermes-fleet/releases/*", "~/.hermes/installs/*", "~/.hermes-fleet/tools/tools/python-*"];
    expect(await Promise.all(left.map(count))).toEqual([2, 2, 1]);
    await expectIntact("0.22.3");
  });
});
