import { beforeAll, expect, test, vi } from "vitest";
import { targetIn } from "../../components/declare.js";
import { driftOf } from "../../src/operations/drift.js";
import { loadInventory } from "../../src/inventory/load.js";
import { ConnectionPool } from "../../src/ssh/pool.js";
import { output } from "../lab/index.js";
import { exits, gatewayUnit, read, runOf, useFleet } from "../support/fleet.js";

const fleet = useFleet({ hosts: 2 });
const unit = `~/.config/systemd/user/${gatewayUnit}`;
const driftOfFirst = () => fleet.project.json("drift", "--host", "h1");
const repair = () => exits(0, fleet.project.fleet("up", "--yes", "--host", "h1"));
const summary = ({ hosts }) => hosts.h1.changes.map(({ item, key }) => [item.split("/").at(-1), key].join(" ").trim());

beforeAll(() => exits(0, fleet.project.fleet("up", "--yes")));

test("keys and comments that are not ours are not drift, nor is another spelling of our value", async () => {
  await read(
    fleet.hosts[0],
    `cd ~/.hermes && sed -i 's/"mock"/mock # as before/' config.yaml && echo 'theirs: 1' >>config.yaml && echo THEIRS=1 >>.env`,
  );
  expect((await exits(0, fleet.project.fleet("drift"))).stdout).toBe("h1: clean\nh2: clean\n2 clean\n");
});

test("drift that needs no restart is repaired without one", async () => {
  const [host] = fleet.hosts;
  const before = await runOf(host);
  await read(
    host,
    `chmod 644 ~/.hermes/.env; echo '# mine' >>~/.local/bin/hermes; rm ~/.config/systemd/user/default.target.wants/${gatewayUnit}`,
  );
  expect(summary(await exits(2, driftOfFirst()))).toEqual([".env mode", "hermes", `${gatewayUnit} at boot`]);

  await repair();
  await exits(0, driftOfFirst());
  expect(await runOf(host)).toBe(before);
  expect(await read(host, "tail -n1 ~/.hermes-fleet/saved/hermes.*")).toBe("# mine");
});

test.each([
  { when: "the unit is stopped", damage: `systemctl --user stop ${gatewayUnit}`, found: [`${gatewayUnit} state`] },
  {
    when: "the unit is edited and overridden, a secret is replaced and a key is deleted",
    damage: `sed -i s/RestartSec=5/RestartSec=9/ ${unit}
      mkdir ${unit}.d && printf '[Service]\\nNice=5\\n' >${unit}.d/override.conf
      sed -i s/^API_SERVER_KEY=./API_SERVER_KEY=x/ ~/.hermes/.env; sed -i /base_url/d ~/.hermes/config.yaml`,
    found: [".env API_SERVER_KEY", "config.yaml model.base_url", gatewayUnit, `${gatewayUnit} override`],
  },
  {
    when: "the release is swapped and linger is off",
    damage: "mkdir ~/other && ln -sfn ~/other ~/.hermes-fleet/current && loginctl disable-linger",
    found: ["hermes", "linger"],
  },
])("it is drift when $when, until an apply repairs it", async ({ damage, found }) => {
  await read(fleet.hosts[0], damage);
  const report = await exits(2, driftOfFirst());
  expect(summary(report)).toEqual(expect.arrayContaining(found));
  expect(new Set(report.hosts.h1.changes.map(({ cause }) => cause))).toEqual(new Set(["edited"]));

  await repair();
  await exits(0, driftOfFirst());
});

test("a change that was never applied is told from a hand edit", async () => {
  const { project } = fleet;
  project.inventory.hosts.h1.env = { NEW: "1" };
  project.declare();
  expect((await exits(2, driftOfFirst())).hosts.h1.changes).toMatchObject([{ key: "NEW", cause: "pending" }]);
  delete project.inventory.hosts.h1.env;
  project.declare();
});

test("without a secret's source, drift notes that, and still sees a hand edit", async () => {
  const { project, hosts } = fleet;
  const { TEST_API_KEY } = project.env;
  project.env.TEST_API_KEY = undefined;
  try {
    expect((await exits(0, driftOfFirst())).hosts.h1.notes).toEqual([expect.stringContaining("not checked")]);
    await read(hosts[0], "cp -p ~/.hermes/.env kept && sed -i s/^API_SERVER_KEY=./API_SERVER_KEY=x/ ~/.hermes/.env");
    expect(summary(await exits(2, driftOfFirst()))).toEqual([".env API_SERVER_KEY"]);
  } finally {
    project.env.TEST_API_KEY = TEST_API_KEY;
    await read(hosts[0], "mv kept ~/.hermes/.env");
  }
});

test("a broken config is reported with its line, saved, and never taken for an empty one", async () => {
  const { project, hosts } = fleet;
  const good = await read(hosts[0], "cp -p ~/.hermes/config.yaml kept; cat kept");
  const broken = await read(hosts[0], "printf '\\tbad: 1\\n' >>~/.hermes/config.yaml; cat ~/.hermes/config.yaml");
  const line = `broken at line ${good.split("\n").length + 1}`;

  expect((await exits(2, project.fleet("drift"))).stdout).toContain(line);
  expect((await exits(1, project.fleet("up", "--yes"))).stdout).toContain(line);
  expect(await read(hosts[0], "cat ~/.hermes/config.yaml")).toBe(broken);
  expect(await read(hosts[0], "cat ~/.hermes-fleet/saved/config.yaml.*")).toBe(broken);
  await read(hosts[0], "mv kept ~/.hermes/config.yaml");
});

test("a gateway that Hermes installed beside ours is drift, and an apply refuses to fight it", async () => {
  const rival = "~/.config/systemd/user/hermes-gateway.service";
  await read(fleet.hosts[0], `printf '[Service]\\nEnvironment="HERMES_HOME=%s/.hermes"\\n' "$HOME" >${rival}`);
  const report = await exits(2, driftOfFirst());
  expect(summary(report)).toEqual(["hermes-gateway.service"]);
  expect(report.hosts.h1.problem).toContain("another gateway");
  await read(fleet.hosts[0], `rm ${rival}`);
});

test("observing takes one connection and one round trip, or two when something is no longer declared", async () => {
  vi.stubEnv("TEST_API_KEY", fleet.project.env.TEST_API_KEY);
  const inventory = loadInventory(fleet.project.root);
  const target = targetIn(inventory, inventory.hosts[0]);
  const pool = new ConnectionPool();
  const count = async (declaration) => {
    const calls = { connections: 0, trips: 0 };
    const connect = async (route) => {
      const connection = await pool.connect(route);
      calls.connections++;
      return { run: (...args) => (calls.trips++, connection.run(...args)) };
    };
    const { status } = await driftOf(declaration, { root: inventory.root, connect });
    return { status, ...calls };
  };
  expect(await count(target)).toEqual({ status: "clean", connections: 1, trips: 1 });
  expect(await count({ ...target, files: {}, services: {} })).toEqual({ status: "drifted", connections: 1, trips: 2 });
  await pool.close();
});

test("drift writes nothing and repeats its verdict, even after pulumi refresh", async () => {
  const { project, hosts } = fleet;
  await read(hosts[0], "sed -i s/mock/edited/ ~/.hermes/config.yaml");
  await exits(0, project.pulumi("refresh", "--yes", "--skip-preview", "--stack", "linux"));
  const list = (folders) => `find ${folders} ! -path '*/.hermes/state*' -printf '%p %s %C@\\n'`;
  const snapshot = () =>
    Promise.all([
      output(hosts[0].root(list("/home/agent/.hermes* /home/agent/.config /home/agent/.local /tmp"))),
      project.start("sh", ["-c", list(".")]).finished,
    ]);

  const before = await snapshot();
  const first = await exits(2, project.fleet("drift"));
  const second = await exits(2, project.fleet("drift"));
  expect(await snapshot()).toEqual(before);
  expect(second.stdout).toBe(first.stdout);
  expect(first.stdout).toContain('config.yaml: model.default  "edited" => "mock"  (changed on the host)');
});

test("a host that is off is never clean: exit 3, or 2 if another has drifted", async () => {
  const { project, hosts } = fleet;
  await hosts[1].powerOff();
  const [alone, both, status] = await Promise.all([
    project.json("drift", "--host", "h2"),
    project.json("drift"),
    project.json("status"),
  ]);
  expect([alone.code, both.code, status.code]).toEqual([3, 2, 1]);
  expect(both.json).toMatchObject({ version: 1, hosts: [{ status: "drifted" }, { status: "unreachable" }] });
});
