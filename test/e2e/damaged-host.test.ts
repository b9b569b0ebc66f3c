// A host whose disk, files or lock are in a bad way. Each test leaves it serving.
import { setTimeout as sleep } from "node:timers/promises";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { templateSource } from "../../src/templates.js";
import { freePort } from "../lab/free-port.js";
import { standInVersions } from "../lab/index.js";
import { applyTo, driftOn, refusalOf, statusNow, targetNamed } from "../support/direct.js";
import { exits, read, runOf, tinyHermes, useFleet } from "../support/fleet.js";

const fleet = useFleet();
const onHost = (script: string) => read(fleet.hosts[0], script);
const asRoot = (script: string) => exits(0, fleet.hosts[0].root(script));
const apply = (progress?) => applyTo(fleet.project, fleet.hosts[0], progress);
const spec = () => fleet.project.inventory.hosts.h1;
const isRunning = async () => (await runOf(fleet.hosts[0])) !== "";

beforeAll(() => apply());

test.each([[[]], [["--no-drain"]]])(
  "stop %j stops the agent on a read-only home, and says what it could not record",
  async (flags) => {
    await asRoot("mount --bind /home/agent /home/agent && mount -o remount,bind,ro /home/agent");
    const { stdout } = await exits(1, fleet.project.fleet("stop", ...flags)).finally(() =>
      asRoot("umount -l /home/agent"),
    );
    expect(stdout).toMatch(/the agent is down, but .*the hold could not be written[^]*Read-only/);
    expect(await isRunning()).toBe(false);
    await exits(0, fleet.project.fleet("start"));
  },
);

test.each([[[]], [["--no-drain"]]])("stop %j does not wait for a run that is changing the host", async (flags) => {
  Object.assign(spec(), { env: { ROUND: `${flags}` }, canary: true, rollout: { soak: "20s" } });
  let stopping;
  const applying = apply((doing) => void (/soak/.test(doing) && (stopping ??= fleet.project.fleet("stop", ...flags))));
  await expect(applying).rejects.toThrow();
  expect((await exits(0, stopping)).stdout).toContain("overrode the run of");
  await sleep(2000);
  expect([await isRunning(), await onHost("grep -c ROUND .hermes/.env || true")]).toEqual([false, "0"]);
  fleet.project.inventory.hosts.h1 = { ssh: "h1" };
  await exits(0, fleet.project.fleet("start"));
});

test("stop runs with a damaged manifest, and an inventory that check refuses", async () => {
  const { project } = fleet;
  project.inventory.hosts.h1 = { ssh: "h1", profiles: { p: { mcpServers: { a: { command: "b" } } } } };
  project.declare();
  await exits(1, project.fleet("check"));
  await onHost("cd .hermes-fleet/manifests && cp hermes.json ~/manifest && echo '{' >hermes.json");
  await exits(0, project.fleet("stop"));
  expect(await isRunning()).toBe(false);
  await onHost("mv manifest .hermes-fleet/manifests/hermes.json");
  for (const command of ["start", "backup"]) await exits(0, project.fleet(command));
  project.inventory.hosts.h1 = { ssh: "h1" };
});

test("an absent laptop fails stop, and no other command", async () => {
  const { project } = fleet;
  const hosts = { air: { ssh: `ssh://agent@127.0.0.1:${await freePort()}`, mayBeAway: true } };
  const inventory = project.inventory;
  onTestFinished(() => project.declare(inventory));
  project.declare({ ...inventory, hosts });
  expect((await exits(1, project.fleet("stop"))).stdout).toContain("air: away");
  for (const command of ["backup", "history", "trust", "unlock", "logs", "exec -- true"]) {
    expect((await exits(0, project.fleet(...command.split(" ")))).output).toContain("air: away");
  }
  project.declare({ ...inventory, hosts: { air: { ...hosts.air, platform: "darwin-arm64" } } });
  expect((await exits(0, project.fleet("tcc"))).output).toContain("air: away");
});

test.each([
  ["gateway_state.json", "mkfifo $file", "cannot be read as a file"],
  ["gateway_state.json", "head -c 30M /dev/zero | tr '\\0' ' ' >$file", "is larger than the limit"],
  ["cron/jobs.json", "mkfifo $file", "cannot be read as a file"],
])("%s after `%s` is named, and stalls neither drift nor status", async (name, damage, problem) => {
  const file = `file=~/.hermes/${name}; mkdir -p ~/.hermes/cron`;
  await onHost(`${file}; [ ! -e $file ] || mv $file ~/kept; ${damage}`);
  onTestFinished(() => onHost(`${file}; rm $file; [ ! -e ~/kept ] || mv ~/kept $file`));
  const { notes } = await driftOn(fleet.project, fleet.hosts[0]);
  expect(notes).toContainEqual(expect.stringContaining(`${name} ${problem}`));
  const { gateways } = await statusNow(targetNamed(fleet.project, "h1"));
  expect(gateways).toMatchObject([
    name.startsWith("gateway") ? { reason: expect.stringContaining(problem) } : { state: "serving" },
  ]);
});

test("a disk with no inodes left is not taken for another run", async () => {
  await asRoot("mount -t tmpfs -o nr_inodes=2,uid=agent none /home/agent/.hermes-fleet");
  onTestFinished(() => asRoot("umount /home/agent/.hermes-fleet"));
  expect(await refusalOf(fleet.project, fleet.hosts[0])).toMatch(/taking the lock failed[^]*No space left/);
});

test("a change whose confirming script fails after its rename stands, and is not called rolled back", async () => {
  const failing = `#!/bin/sh\n[ ! -f /home/agent/.hermes-fleet/transaction/confirmed ] || exit 1\nexec /usr/bin/sync "$@"`;
  await asRoot(`cat >/usr/local/bin/sync <<'END'\n${failing}\nEND\nchmod 755 /usr/local/bin/sync`);
  onTestFinished(() => asRoot("rm /usr/local/bin/sync"));
  spec().env = { LATER: "1" };
  await apply();
  expect((await driftOn(fleet.project, fleet.hosts[0])).status).toBe("clean");
});

test.each([
  { step: "drains", command: "mv", at: "*.drain_request.json" },
  { step: "keeps the originals", command: "mkdir", at: "*/transaction/originals*" },
  { step: "migrates", command: "mkdir", at: "*/saved" },
])("an update that loses its lock while it $step is undone only after that script", async ({ command, at }) => {
  const stalling = `#!/bin/sh
    case "$*" in ${at}) /usr/bin/mkdir /tmp/stalled && rm /home/agent/.hermes-fleet/lock && sleep 4 ;; esac
    exec /usr/bin/${command} "$@"`;
  await asRoot(`cat >/usr/local/bin/${command} <<'END'\n${stalling}\nEND\nchmod 755 /usr/local/bin/${command}`);
  onTestFinished(() => asRoot(`rm -rf /usr/local/bin/${command} /tmp/stalled`));
  onTestFinished(() => void delete spec().hermes);
  await onHost("sed -i '/^_config_version/d' .hermes/config.yaml; echo '_config_version: 32' >>.hermes/config.yaml");
  const state = () => onHost("cat .hermes/config.yaml; ls -d .hermes/.drain* .hermes-fleet/transaction || true");
  const before = await state();

  spec().hermes = { ...tinyHermes, version: standInVersions.newerSchema };
  await expect(apply()).rejects.toThrow(/rolled back, and the previous gateway serves again/);
  expect(await onHost("ls -d /tmp/stalled")).toBe("/tmp/stalled");
  expect(await state()).toBe(before);
});

test("a transaction's folder that a late script made, and no guard owns, holds up no change", async () => {
  await onHost("mkdir -p .hermes-fleet/transaction/originals/slot");
  spec().env = { LATER: "3" };
  await apply();
  expect((await driftOn(fleet.project, fleet.hosts[0])).status).toBe("clean");
});

test("a service that is just ending has no sandbox to mend, which is no failure", async () => {
  const record = "$XDG_RUNTIME_DIR/hermes-fleet/ending";
  onTestFinished(() => onHost(`rm -f ${record}`));
  // Its parent never collects it, so it stays a zombie, with one of its namespaces left.
  await onHost(`
    sh -c 'unshare --user sleep 0.5 & printf "%s confined\\nread /home\\n" $! >${record}; exec sleep 30' >/dev/null 2>&1 &
    until read -r pid _ <${record} && grep -q zombie /proc/$pid/status; do sleep 0.1; done 2>/dev/null`);
  const mend = `.hermes-fleet/current/venv/bin/python - mend <<'END'\n${templateSource("sandbox/confine.py")}\nEND`;
  expect(await fleet.hosts[0].run(mend)).toMatchObject({ code: 0, stderr: "" });
});

test("receipts are bounded, and status says what the copies that we keep take", async () => {
  const { project } = fleet;
  await onHost(
    `cd .hermes-fleet; head -c 2200000 /dev/zero | tr '\\0' '\\n' >>receipts.jsonl
    mkdir -p saved; head -c 3M /dev/urandom >saved/large`,
  );
  spec().env = { LATER: "2" };
  await apply();
  expect(await onHost("wc -l <.hermes-fleet/receipts.jsonl")).toBe("2");
  expect((await project.json("history")).json.runs.length).toBeGreaterThan(2);
  expect((await exits(0, project.fleet("status"))).stdout).toMatch(/take 3 MB in \S+\/saved/);
});
