import { afterEach, beforeAll, expect, test } from "vitest";
import { hermesReleases, output, standInVersions } from "../lab/index.js";
import { applyTo, driftOn, refusalOf } from "../support/direct.js";
import { exits, read, runOf, tinyHermes, useFleet } from "../support/fleet.js";

const mirrorToken = "mirror-marker-81d7c3f09ab2";
const fleet = useFleet({ env: { MIRROR_TOKEN: mirrorToken } });
const { commit, installer } = hermesReleases["0.19.0"];
const real = { version: "0.19.0", commit };
let host, project, defaults;

beforeAll(() => {
  [host] = fleet.hosts;
  project = fleet.project;
  defaults = project.inventory.defaults;
});

afterEach(() => {
  defaults.hermes = tinyHermes;
});

const releases = async () => (await read(host, "ls ~/.hermes-fleet/releases | cut -d- -f1")).split("\n");
const version = () => read(host, "~/.local/bin/hermes --version | head -n 1");
const script = (name: string, body: string) => read(host, `cat >~/${name} <<'END'\n${body}\nEND`);

test("uv follows pip.conf, and a download that fails at first is tried again", async () => {
  await read(host, "rm ~/.config/uv/uv.toml");
  await script(".config/pip/pip.conf", "[global]\r\nno-index = true\r\nfind-links =\r\n    /home/agent/mirror\r");
  await read(host, "mkdir ~/mirror");
  const retries: string[] = [];
  await applyTo(project, host, (doing) => {
    if (!doing.includes("trying again")) return;
    retries.push(doing);
    void host.run("ln -sf /opt/mirror/wheels/* ~/mirror");
  });
  expect(retries[0]).toBe("installing Hermes 0.19.900 failed; trying again in 2s");
  expect(await version()).toContain("v0.19.900");
});

test.for([
  ["a commit that is not in the repository", { commit: "1".repeat(40) }, "is not in the repository"],
  ["a wrong hash of the commit's installer", { installerSha256: "0".repeat(64) }, "not the declared 0000"],
  ["a wrong hash of an installer at a path", { installer, installerSha256: "0".repeat(64) }, "not the declared 0000"],
  ["a wrong hash at a URL", { installer: `file://${installer}`, installerSha256: "0".repeat(64) }, "not the declared"],
  ["an installer that is not there", { installer: "~/nothing.sh" }, "hermes.installer cannot be read"],
  ["computer use from a release without it", { installer, computerUse: true }, "does not install computer use"],
  ["an installer that exits 0 on another commit", { installer, commit: "1".repeat(40) }, "the installer checked out"],
] as const)("%s fails before the old gateway is touched", async ([, hermes, message]) => {
  const run = await runOf(host);
  defaults.hermes = { ...real, ...hermes };
  expect(await refusalOf(project, host)).toContain(message);
  expect([await runOf(host), await releases()]).toEqual([run, ["0.19.900"]]);
});

test("an installer that asks a question gets no answer, and a secret that it prints is hidden", async () => {
  await script(
    "asks.sh",
    `cat /proc/[0-9]*/cmdline >~/arguments; printenv MIRROR_TOKEN | tee ~/received
    read -r -p "Continue? " answer </dev/tty || read -r answer || exit 1
    touch ~/answered`,
  );
  const installEnv = { MIRROR_TOKEN: { secret: { env: "MIRROR_TOKEN" } } };
  defaults.hermes = { ...real, installer: "~/asks.sh", installEnv };
  project.declare();
  expect((await exits(1, project.fleet("up", "--yes"))).output).toContain("the installer's repository stage failed");

  expect(await read(host, "cat ~/received; ls ~/answered 2>/dev/null || true")).toBe(mirrorToken);
  const seen = await read(host, "cat ~/arguments ~/.hermes-fleet/receipts.jsonl");
  expect(seen).toContain("--non-interactive");
  expect(seen + project.transcript + project.state()).not.toContain(mirrorToken);
});

test("a disk without room is refused before anything is fetched", async () => {
  const folder = "/home/agent/.hermes-fleet/releases";
  await output(host.root(`mount -t tmpfs -o size=50m,mode=777 small ${folder}`));
  defaults.hermes = { ...tinyHermes, version: standInVersions.newerSchema };
  const refusal = await refusalOf(project, host).finally(() => output(host.root(`umount ${folder}`)));
  expect(refusal).toContain("has 50 MB free, and installing Hermes needs 1000 MB");
});

test("a newer schema migrates the config, and a change that fails gets the old file back", async () => {
  await read(host, "printf '# my notes\\n_config_version: 33\\n' >>~/.hermes/config.yaml");
  const before = await read(host, "cat ~/.hermes/config.yaml");
  defaults.hermes = { ...tinyHermes, version: standInVersions.newerSchema };
  defaults.gateway = { healthyWithin: "20s", systemd: { Service: { ExecStartPre: "/bin/false" } } };
  const steps: string[] = [];
  await expect(applyTo(project, host, (doing) => steps.push(doing))).rejects.toThrow("rolled back");
  expect(steps).toContain("migrating the config");
  expect([await read(host, "cat ~/.hermes/config.yaml"), await version()]).toEqual([
    before,
    expect.stringContaining("v0.19.900"),
  ]);

  delete defaults.gateway;
  await applyTo(project, host);
  expect(await read(host, "cat ~/.hermes/config.yaml")).toMatch(/added_by_schema_34: true\n_config_version: 34/);
  expect(await read(host, "cat ~/.hermes-fleet/saved/config.yaml.*")).toContain("# my notes");
});

test("going back needs no mirror, and a swapped link is drift", async () => {
  await read(host, "mv ~/mirror ~/mirror.off");
  await applyTo(project, host);
  expect(await version()).toContain("v0.19.900");

  await read(host, "cd ~/.hermes-fleet; ln -sfn releases/0.19.902-* current");
  expect((await driftOn(project, host)).changes).toMatchObject([
    { kind: "release", cause: "edited", observed: "0.19.902 from PyPI" },
  ]);
  await applyTo(project, host);
  expect(await version()).toContain("v0.19.900");
  await read(host, "mv ~/mirror.off ~/mirror");
});

test("a manual update is drift, and is repaired", async () => {
  await read(host, "uv pip install -q --offline -f ~/mirror -p ~/.hermes-fleet/current/venv hermes-agent==0.19.901");
  expect((await driftOn(project, host)).changes).toMatchObject([{ cause: "edited", observed: "0.19.901 from PyPI" }]);
  await applyTo(project, host);
  expect(await version()).toContain("v0.19.900");
});

test("a release whose Python is gone is drift", async () => {
  const python = "~/.hermes-fleet/current/venv/bin/python";
  await read(host, `mv ${python} ${python}.off`);
  expect((await driftOn(project, host)).changes).toMatchObject([{ observed: "0.19.900 from PyPI, damaged" }]);
  await read(host, `mv ${python}.off ${python}`);
});

test("upstream's installer builds the pinned commit, leaves the user's files alone, and old releases go", async () => {
  const sum = await read(host, `sha256sum <${installer} | cut -c1-64`);
  defaults.hermes = { ...real, installer: `file://${installer}`, installerSha256: sum };
  await read(host, "mkdir -p ~/.hermes/skills/mine && echo mine >~/.hermes/skills/mine/SKILL.md");
  const look = "cat ~/.bashrc ~/.profile ~/.local/bin/hermes; find ~/.hermes/skills ~/.local/bin -printf '%p %T@\\n'";
  const before = await read(host, look);

  // Parked, because a gateway that starts brings its own skills up to date.
  defaults.parked = true;
  await applyTo(project, host);
  expect(await read(host, look)).toBe(before);
  expect(await read(host, "git -C ~/.hermes-fleet/current/src rev-parse HEAD")).toBe(commit);
  expect(await version()).toContain("v0.19.0");
  expect(await releases()).toEqual(["0.19.0", "0.19.900"]);
  expect((await driftOn(project, host)).status).toBe("clean");

  await read(host, "~/.local/bin/hermes -p default config set display.compact true");
  expect(await read(host, "cat ~/.hermes/config.yaml")).toContain("compact: true");

  await read(
    host,
    "cd ~/.hermes-fleet/current/src; git -c user.name=a -c user.email=a@example.net commit -qm mine --allow-empty",
  );
  expect((await driftOn(project, host)).changes).toMatchObject([{ kind: "release", cause: "edited" }]);
});
