// Two controllers, in folders that share nothing but the repository's files and a real S3-compatible server.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { cached, startLab } from "../lab/index.js";
import { exits, read, runOf, tinyHermes } from "../support/fleet.js";
import { Folder } from "../support/folder.js";
import { closedPort } from "../support/sshd.js";

const lab = await startLab({ hosts: 2 });
const credentials = {
  AWS_ACCESS_KEY_ID: "fleet",
  AWS_SECRET_ACCESS_KEY: "fleet-secret",
  AWS_EC2_METADATA_DISABLED: "true",
};
const [ada, grace, storage] = [1, 2, 3].map(() => new Folder(credentials));

const ports = {};
for (const part of ["master", "volume", "filer", "s3"]) {
  for (const flag of [`${part}.port`, `${part}.port.grpc`]) ports[flag] = await closedPort();
}
const flags = {
  ...ports,
  ip: "127.0.0.1",
  "ip.bind": "127.0.0.1",
  dir: storage.root,
  "master.telemetry": false,
  "s3.port.iceberg": 0,
  "master.volumeSizeLimitMB": 16,
};
const server = spawn(
  join(cached("seaweedfs"), "bin/weed"),
  ["server", "-s3", ...Object.entries(flags).map(([name, value]) => `-${name}=${value}`)],
  { cwd: storage.root, env: credentials, stdio: "ignore" },
);
const ended = once(server, "close");
const endpoint = `127.0.0.1:${ports["s3.port"]}`;

afterAll(async () => {
  server.kill("SIGKILL");
  await ended;
  for (const folder of [ada, grace, storage]) folder.remove();
  await lab.stop();
});

test("one controller sees, waits for and undoes what the other did", async () => {
  const [h1, h2] = lab.hosts;
  const signed = ["--aws-sigv4", "aws:amz:us-east-1:s3", "--user", "fleet:fleet-secret", "--noproxy", "*"];
  const makeBucket = async () =>
    (await storage.run("curl", "-fs", ...signed, "-X", "PUT", `http://${endpoint}/fleet`)).code;
  await expect.poll(makeBucket, { timeout: 120_000, interval: 1000 }).toBe(0);

  const backend = `s3://fleet?endpoint=http://${endpoint}&s3ForcePathStyle=true&region=us-east-1`;
  const release = ["--pypi", "--hermes", tinyHermes.version];
  await exits(0, ada.fleet("init", "--ssh", "h1", "--ssh-config", lab.sshConfig, ...release, "--backend", backend));
  ada.edit({ "hosts.h2": { ssh: "agent@h2", platform: "linux-x64" } });
  // Cloned before any run, so Grace never gets what Pulumi writes into Ada's stack file.
  for (const path of ada.files()) cpSync(join(ada.root, path), join(grace.root, path));

  // Ada's run is held while it applies a host, which it does with the stack locked.
  await read(h2, "echo '[ ! -d .hermes-fleet ] || { touch held; until [ -e go ]; do sleep 0.2; done; }' >.ssh/rc");
  const inventory = ada.read("inventory/fleet.yaml");
  const first = ada.fleet("up", "--yes");
  await Promise.race([
    expect.poll(async () => (await h2.root("test -e /home/agent/held")).code, { timeout: 120_000 }).toBe(0),
    exits(0, first),
  ]);
  const refused = await exits(1, grace.fleet("up", "--yes")).finally(() => h2.root("touch /home/agent/go"));
  expect(refused.output).toMatch(/locked/);
  await exits(0, first);
  const gateway = await runOf(h1);

  // Only the shared state can tell Grace that there is a host to remove.
  grace.write("inventory/fleet.yaml", inventory.replace(/ {2}h2:[^]*/, "removed: [h2]\n"));
  const { hosts } = await exits(0, grace.json("up", "--yes"));
  expect([hosts.h1.status, hosts.h2.status]).toEqual(["unchanged", "removed"]);
  expect([await runOf(h1), await runOf(h2)]).toEqual([gateway, ""]);
  expect(await read(h2, "ls -d ~/.hermes")).not.toBe("");

  ada.write("inventory/fleet.yaml", grace.read("inventory/fleet.yaml"));
  expect(Object.keys((await exits(0, ada.json("up", "--yes"))).hosts)).toEqual(["h1"]);
  expect([ada.has("state"), grace.has("state")]).toEqual([false, false]);
});
