import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { basename } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { output, startLab, startModel } from "../lab/index.js";

type Lab = Awaited<ReturnType<typeof startLab>>;
let lab: Lab;
let otherLab: Lab;

beforeAll(async () => {
  [lab, otherLab] = await Promise.all([startLab({ hosts: 2 }), startLab({ hosts: 1 })]);
});
afterAll(() => Promise.all([lab?.stop(), otherLab?.stop()]));

test("a host boots with no failed unit, and only ops has sudo", async () => {
  const [host] = lab.hosts;
  expect(await output(host.run("whoami; hostname; systemctl is-system-running"))).toBe("agent\nh1\nrunning\n");
  expect(await host.run("sudo -n whoami")).toMatchObject({ code: 1, stdout: "" });
  expect(await output(host.run("sudo -n whoami", { user: "ops" }))).toBe("root\n");
});

test("a lingering user's service returns after a reboot, with nobody logged in", async () => {
  const [host] = lab.hosts;
  const bootId = () => output(host.root("cat /proc/sys/kernel/random/boot_id"));
  await output(
    host.run(`set -e
      loginctl enable-linger
      mkdir -p ~/.config/systemd/user
      printf '[Service]\\nExecStart=cp /proc/sys/kernel/random/boot_id %%h/booted\\n' >~/.config/systemd/user/note.service
      systemctl --user add-wants default.target note.service`),
  );
  const before = await bootId();
  await host.reboot();
  const after = await bootId();
  expect(after).not.toBe(before);
  await expect.poll(() => output(host.root("cat ~agent/booted")), { timeout: 30_000 }).toBe(after);
});

test.each([
  { how: "shut down", hard: false },
  { how: "cut from power", hard: true },
])("a host that is $how is unreachable, and comes back with its files", async ({ how, hard }) => {
  const [neighbour, host] = lab.hosts;
  await output(host.run(`echo ${how} >note`));
  await host.powerOff({ hard });
  expect((await host.run("true")).code).toBe(255);
  expect((await neighbour.run("true")).code).toBe(0);
  await host.powerOn();
  expect(await output(host.run("cat note"))).toBe(`${how}\n`);
});

test("without polkit, a user cannot turn on their own linger", async () => {
  const [host] = otherLab.hosts;
  await host.withoutPolkit();
  expect(await host.run("loginctl enable-linger")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("Access denied"),
  });
});

test("labs side by side share neither files nor a network", async () => {
  const [[host, neighbour], [namesake]] = [lab.hosts, otherLab.hosts];
  await output(host.run("touch mine"));
  const found = await Promise.all([host, neighbour, namesake].map((each) => each.run("test -e mine")));
  expect(found.map(({ code }) => code)).toEqual([0, 1, 1]);

  const model = await startModel({ address: lab.controllerAddress });
  onTestFinished(model.close);
  const call = `curl -sS ${model.url}/chat/completions --json '{"model":"m","messages":[{"role":"user","content":"hi"}]}'`;
  expect(await output(host.run(call))).toContain("m heard: hi");
  expect((await namesake.run(call)).code).toBe(7);
});

test("a lab leaves nothing behind when its owner is killed", async () => {
  const program = `
    import { startLab } from ${JSON.stringify(new URL("../lab/index.js", import.meta.url))};
    const { dir, controllerAddress } = await startLab();
    console.log(JSON.stringify({ dir, controllerAddress }));`;
  const owner = spawn(process.execPath, ["--input-type=module", "-e", program], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  onTestFinished(() => void owner.kill());
  const { dir, controllerAddress } = JSON.parse((await once(owner.stdout, "data"))[0]);

  // The kernel refuses to remove a cgroup that still has a process.
  const traces = () => ({
    folder: existsSync(dir),
    bridge: Object.values(networkInterfaces()).some((link) => link?.[0]?.address === controllerAddress),
    cgroup: readdirSync("/sys/fs/cgroup", { recursive: true }).some((path) => basename(`${path}`) === basename(dir)),
  });
  await expect.poll(traces, { timeout: 30_000 }).toEqual({ folder: true, bridge: true, cgroup: true });
  owner.kill("SIGKILL");
  await expect
    .poll(traces, { timeout: 30_000, interval: 250 })
    .toEqual({ folder: false, bridge: false, cgroup: false });
});
