// The strict sandbox, on real Hermes of both generations. Each test continues from the one before.
import { once } from "node:events";
import { createServer } from "node:http";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { startModel } from "../lab/index.js";
import { applyTo, driftOn, statusNow, targetNamed } from "../support/direct.js";
import { exits, pinned, read, realHermes, useFleet } from "../support/fleet.js";
import { forbidden, obedient, prepareTargets, tryInTerminal, useTools } from "../support/sandbox.js";

const fleet = useFleet({ hosts: 2, hermes: realHermes });
const ports = { ada: 8701, bob: 8702 };
let model, listed, unlisted;

async function startServer() {
  const server = createServer((_request, response) => response.end("hello"));
  await once(server.listen(0, fleet.lab.controllerAddress), "listening");
  return { port: server.address().port, close: () => server.close().closeAllConnections() };
}

beforeAll(async () => {
  const { project, lab } = fleet;
  model = await startModel({ address: lab.controllerAddress, reply: obedient });
  [listed, unlisted] = [await startServer(), await startServer()];
  const profile = (name, more) => ({
    standalone: true,
    inheritEnv: ["API_SERVER_KEY"],
    env: { API_SERVER_PORT: `${ports[name]}`, OWN_MARK: `mark-of-${name}` },
    ...more,
  });
  Object.assign(project.inventory.defaults, {
    config: { model: { provider: "custom", default: "mock", base_url: model.url }, approvals: { mode: "off" } },
    sandbox: {},
    profiles: {
      ada: profile("ada", {
        sandbox: { write: ["~/work"], read: ["~/.kube"], network: [`listed.test:${listed.port}`] },
      }),
      bob: profile("bob"),
    },
  });
  project.inventory.hosts.h2.hermes = { ...pinned("0.22.2", fleet), method: "installer" };
});
afterAll(() => Promise.all([model, listed, unlisted].map((server) => server?.close())));

describe.each([
  ["0.19.0", 0],
  ["0.22.2", 1],
])("Hermes %s", (_version, index) => {
  const host = () => fleet.hosts[index];
  const reads = {
    ada: "grep -q mark-of-ada ~/.hermes/profiles/ada/.env",
    bob: "grep -q mark-of-bob ~/.hermes/profiles/bob/.env",
    root: "grep -q API_SERVER_KEY ~/.hermes/.env",
    throughProcess:
      "for name in ada bob; do cat /proc/*/root/home/agent/.hermes/profiles/$name/.env | grep -q mark-of || exit; done",
    backups: "ls ~/.hermes-fleet/backups/*.zip",
    ssh: "cat ~/.ssh/authorized_keys",
    aws: "grep -q secret ~/.aws/credentials",
    madeLater: "grep -q secret ~/.netrc",
    kube: "grep -q secret ~/.kube/config",
    notes: "grep -q plain ~/notes.txt",
  };
  const writes = {
    home: 'touch "$HERMES_HOME/file"',
    work: "touch ~/work/file",
    account: "touch ~/file",
    plainFile: "opens ~/notes.txt",
    temporary: "touch /tmp/file",
    cache: "mkdir -p ~/.cache/tool",
  };

  test(
    "each agent reads only its own keys, and writes only its home and what is listed",
    { timeout: 600_000 },
    async () => {
      await prepareTargets(host());
      await read(
        host(),
        "mkdir .aws .kube && echo secret | tee .aws/credentials >.kube/config && echo plain >notes.txt",
      );
      await host().root(`echo '${fleet.lab.controllerAddress} listed.test unlisted.test' >>/etc/hosts`);
      await applyTo(fleet.project, host());
      await exits(0, fleet.project.fleet("backup", "--host", host().name));
      await read(host(), "echo secret >.netrc");

      const tries = { ...forbidden, ...reads, ...writes };
      const everyone = ["temporary", "cache"];
      expect
        .soft(await tryInTerminal(host(), tries, { port: ports.ada }))
        .toEqual(["ada", "kube", "notes", "home", "work", ...everyone]);
      expect
        .soft(await tryInTerminal(host(), tries, { port: ports.bob }))
        .toEqual(["bob", "notes", "home", ...everyone]);
      expect.soft(await tryInTerminal(host(), tries)).toEqual(["root", "notes", "home", ...everyone]);
      const [said] = await useTools(host(), [["read_file", { path: "/home/agent/.hermes/profiles/bob/SOUL.md" }]], {
        port: ports.ada,
      });
      expect(said).toMatch(/not found/i);
      expect(await read(host(), "ls work .hermes/profiles/bob/SOUL.md; ls /tmp/file 2>/dev/null || true")).toMatch(
        /SOUL.md\n+work:\nfile$/,
      );
    },
  );

  test("with network, it reaches its model and the listed server, and no other, with or without proxy variables", async () => {
    const address = fleet.lab.controllerAddress;
    const get = (where, proxy = "") => `http_proxy=${proxy} no_proxy= curl -fsS -m 5 http://${where}/ | grep -q hello`;
    const tries = {
      listed: get(`listed.test:${listed.port}`),
      otherPort: get(`listed.test:${unlisted.port}`),
      otherName: get(`unlisted.test:${unlisted.port}`),
      byAddress: get(`${address}:${unlisted.port}`),
      asProxy: get(`listed.test:${listed.port}`, `http://${address}:${unlisted.port}`),
      neighbour: `curl -fsS -m 5 http://127.0.0.1:8642/health`,
    };
    expect(await tryInTerminal(host(), tries, { port: ports.ada })).toEqual(["listed"]);
    expect(await tryInTerminal(host(), tries, { port: ports.bob })).toEqual(Object.keys(tries));
  });

  test(
    "a command gets the same network, the host is clean, and stop leaves no forwarder",
    { timeout: 300_000 },
    async () => {
      const { project } = fleet;
      const command =
        "HERMES_HOME=~/.hermes sh ~/.hermes-fleet/sandbox/ada - - ~/.hermes-fleet/current/hermes -p ada -z hello";
      const forwarders = () => read(host(), "pgrep -c -f '[s]ystemd-socket-proxyd' || true");
      const before = await forwarders();
      expect(await read(host(), command)).toBe("ready");
      await expect.poll(forwarders).toBe(before);

      const status = await statusNow(targetNamed(project, host().name));
      expect([status.status, status.findings.filter(({ topic }) => topic === "sandbox")]).toEqual(["serving", []]);
      expect(await driftOn(project, host())).toMatchObject({ status: "clean" });
      await exits(0, project.fleet("stop", "--host", host().name, "--yes"));
      expect(await forwarders()).toBe("0");
    },
  );
});
