import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, describe, expect, test, vi } from "vitest";
import { FleetError, UnreachableError } from "../../src/errors.js";
import { connect } from "../../src/ssh/connect.js";
import type { Connection, Route } from "../../src/ssh/connection.js";
import { closedPort, SshBench, user } from "../support/sshd.js";

const bench = new SshBench();
const [authority, stranger] = [bench.key(), bench.key()];
const hostKeys = [bench.key(), bench.key("-t", "ecdsa"), bench.key("-t", "rsa", "-b", "2048")];
const hostCertificate = bench.certify(hostKeys[0], authority, "-h", "-n", "127.0.0.1");
const server = await bench.sshd({ hostKeys, config: [`TrustedUserCAKeys ${authority.path}.pub`] });
const certified = await bench.sshd({ hostKeys, config: [`HostCertificate ${hostCertificate}`] });
const gate = await bench.sshd();
const { port } = server;
const jump = { top: bench.hop("gate", gate), box: ["ProxyJump gate"] };
const eventually = (check: () => void) => vi.waitFor(check, { timeout: 15_000, interval: 200 });
afterAll(() => bench.stop());

const route = (changes = {}): Route => bench.route({ port, known: [server.known, gate.known], ...changes });
const keyed = (...args: string[]) => route({ identity: bench.authorize(bench.key(...args)).path });

const homeAt = (route: Route): Promise<string> => connect(route).then(homeOn);

async function homeOn(host: Connection): Promise<string> {
  const { stdout } = await host.run("echo $HOME", { doing: "testing", timeoutMs: 60_000 }).finally(() => host.close());
  return String(stdout).trim();
}

async function failureOf(route: Route): Promise<FleetError> {
  const error = await homeAt(route).catch((error) => error);
  expect(error).toBeInstanceOf(FleetError);
  return error;
}

function hashed(line: string): string {
  const file = bench.file(`${line}\n`);
  execFileSync("ssh-keygen", ["-H", "-f", file], { stdio: "ignore" });
  return readFileSync(file, "utf8");
}

async function lockedKeyInAgent(): Promise<{ identity: string; agent: string }> {
  const key = bench.authorize(bench.key("-N", "open sesame"));
  // More wrong keys come first than sshd allows tries.
  const decoys = Array.from({ length: 6 }, () => bench.key());
  return { identity: key.path, agent: await bench.agent([...decoys, key], "open sesame") };
}

function certifiedKey() {
  const key = bench.key();
  bench.certify(key, authority, "-n", user);
  return key;
}

describe("whatever ssh reaches", () => {
  const direct: Record<string, () => Route | Promise<Route>> = {
    "an alias": () => route(),
    "a URI": () => ({ ...route({ port: 1 }), ssh: `ssh://${user}@box:${port}`, user: "nobody" }),
    "Include and Match": () =>
      route({ port: 1, top: [`Include ${bench.file(`Match originalhost box exec true\nPort ${port}`)}`] }),
    "an RSA key": () => keyed("-t", "rsa", "-b", "2048"),
    "an ECDSA key": () => keyed("-t", "ecdsa"),
    "a PEM key": () => keyed("-t", "rsa", "-b", "2048", "-m", "PEM"),
    "a second key, after a wrong one": () => route({ box: [`IdentityFile ${stranger.path}`] }),
    "a key with a passphrase, through the agent": async () => {
      const { identity, agent } = await lockedKeyInAgent();
      return route({ identity, box: [`IdentityAgent ${agent}`, "IdentitiesOnly yes"] });
    },
    "a key that only SSH_AUTH_SOCK's agent has": async () => {
      vi.stubEnv("SSH_AUTH_SOCK", await bench.agent([bench.authorize(bench.key("-t", "rsa", "-b", "2048"))]));
      return route({ identity: bench.path(), box: ["IdentityAgent SSH_AUTH_SOCK"] });
    },
    "an agent that has gone": () => route({ box: [`IdentityAgent ${bench.path()}`] }),
    "hashed known_hosts": () => route({ known: hashed(server.known) }),
    HostKeyAlias: () => route({ known: `studio ${server.hostKey.public}`, box: ["HostKeyAlias studio"] }),
    "only its RSA host key known": () => route({ known: `[127.0.0.1]:${port} ${hostKeys[2].public}` }),
  };
  const indirect: typeof direct = {
    "a jump host": () => route(jump),
    "two jump hosts": () => route({ ...jump, box: ["ProxyJump gate,gate"] }),
    "a config that others may write": () => {
      const shared = route(jump);
      chmodSync(shared.sshConfig!, 0o666);
      return shared;
    },
    "a config made for interactive use": () =>
      route({ ...jump, box: [...jump.box, "RequestTTY force", "RemoteCommand tmux", "ControlPersist 1h"] }),
    "a proxy command": () => {
      const relay = bench.file(`process.stdin.pipe(require("net").connect(${port}, "127.0.0.1")).pipe(process.stdout)`);
      return route({ box: [`ProxyCommand ${process.execPath} ${relay}`] });
    },
    "a user certificate": () => route({ identity: certifiedKey().path }),
    "a user certificate in the agent": async () =>
      route({ identity: bench.path(), box: [`IdentityAgent ${await bench.agent([certifiedKey()])}`] }),
    "a PKCS#8 key": () => keyed("-t", "ecdsa", "-m", "PKCS8"),
    "a cipher that is not among ours": () => route({ box: ["Ciphers chacha20-poly1305@openssh.com"] }),
  };

  test.each([
    ...Object.entries(direct).map(([by, make]) => ({ by, make, usesSsh: false })),
    ...Object.entries(indirect).map(([by, make]) => ({ by, make, usesSsh: true })),
  ])("is reached with $by", async ({ make, usesSsh }) => {
    const log = bench.file("");
    const ssh = execFileSync("sh", ["-c", "command -v ssh"], { encoding: "utf8" }).trim();
    const made = await make();
    vi.stubEnv("PATH", `${bench.program("ssh", `echo "$1" >>${log}; exec ${ssh} "$@"`)}:${process.env.PATH}`);
    expect(await homeAt(made).finally(() => vi.unstubAllEnvs())).toBe(server.home);
    expect(readFileSync(log, "utf8") !== "-G\n").toBe(usesSsh);
  });

  test("is reached with a host certificate", async () => {
    const known = `@cert-authority * ${authority.public}`;
    expect(await homeAt(route({ port: certified.port, known }))).toBe(certified.home);
  });

  test("is reached when the server shares no key exchange with ssh2", async () => {
    const own = await bench.sshd({ config: ["KexAlgorithms sntrup761x25519-sha512@openssh.com"] });
    expect(await homeAt(route(own))).toBe(own.home);
  });
});

describe.each(["no", "accept-new"])("under StrictHostKeyChecking %s", async (strictness) => {
  const [target, hop] = [await bench.sshd(), await bench.sshd()];
  const top = [`StrictHostKeyChecking ${strictness}`, ...bench.hop("gate", hop)];
  const proxied = (known: string[]) => {
    const { sshConfig } = bench.route({ port: 1, top, known });
    return [`ProxyCommand ssh -F ${sshConfig} -W %h:%p gate`];
  };

  describe.each([
    { where: "a direct host", bad: target, good: hop, box: () => [] },
    { where: "a host behind a jump host", bad: target, good: hop, box: () => jump.box },
    { where: "the jump host", bad: hop, good: target, box: () => jump.box },
    { where: "the hop of a proxy command", bad: hop, good: target, box: proxied },
  ])("$where", ({ bad, good, box }) => {
    const name = `[127.0.0.1]:${bad.port}`;
    test.each([
      { key: "is not in known_hosts", lines: [] },
      { key: "has changed", lines: [`${name} ${stranger.public}`] },
      { key: "is revoked", lines: [bad.known, `@revoked * ${bad.hostKey.public}`] },
    ])("gets no login when its key $key", async ({ key, lines }) => {
      const logged = bad.log.length;
      const known = [good.known, ...lines];
      const error = await failureOf(bench.route({ port: target.port, top, box: box(known), known }));
      expect(error).not.toBeInstanceOf(UnreachableError);
      expect(error.problem).toContain(`${name} ${key}`);
      expect(error.problem).toContain(bad.hostKey.fingerprint);
      await eventually(() => expect(bad.log.slice(logged).join()).toContain("[preauth]"));
      expect(bad.log.slice(logged).join()).not.toMatch(/Accepted|authenticating user/);
    });
  });
});

test("a host certificate from another authority is refused", async () => {
  const error = await failureOf(route({ port: certified.port, known: `@cert-authority * ${stranger.public}` }));
  expect(error.problem).toContain(`is not in known_hosts. It offered ${hostKeys[0].fingerprint}`);
});

describe.concurrent.each([
  { way: "direct", via: { box: [] } },
  { way: "through a jump host", via: jump },
])("a connection $way", ({ via }) => {
  const behind = ({ port }: { port: number }, box: string[] = []) =>
    route({ ...via, port, box: [...via.box, ...box], known: [gate.known, `* ${server.hostKey.public}`] });

  test.each([
    { key: "is not authorised", identity: stranger.path },
    { key: "needs a passphrase", identity: bench.authorize(bench.key("-N", "open sesame")).path },
  ])("is refused, not unreachable, when the key $key", async ({ identity }) => {
    const error = await failureOf(route({ ...via, identity }));
    expect(error).not.toBeInstanceOf(UnreachableError);
    expect(error.message).toMatch(/login was refused.*Permission denied[^]*ssh-add/);
  });

  test("is unreachable when nothing listens", async () => {
    const error = await failureOf(behind({ port: await closedPort() }));
    expect(error).toBeInstanceOf(UnreachableError);
    expect(error.message).toMatch(/refused/i);
  });

  test("is unreachable when the server never speaks", async () => {
    const network = await bench.network(port);
    network.freeze();
    const error = await failureOf(behind(network, ["ConnectTimeout 2"]));
    expect(error).toBeInstanceOf(UnreachableError);
    expect(error.message).toMatch(/timed out/i);
  });

  test("tries a dropped handshake again", async () => {
    const network = await bench.network(port, { dropFirst: 2 });
    expect(await homeAt(behind(network))).toBe(server.home);
    expect(network.calls).toBe(3);
  });

  test("is made 24 times at once within stock limits, though sshd is slow and none is used yet", async () => {
    const [target, hop] = [await bench.stalledSshd(), await bench.sshd()];
    const burst = bench.route({ ...target, ...via, top: bench.hop("gate", hop), known: [target.known, hop.known] });
    let loggedIn = 0;
    const connecting = Promise.all(Array.from({ length: 24 }, () => connect(burst).finally(() => loggedIn++)));
    try {
      await eventually(() => expect(loggedIn).toBeGreaterThanOrEqual(8));
      await sleep(1000);
      expect(loggedIn).toBe(8);
    } finally {
      target.resume();
    }
    expect(await Promise.all((await connecting).map(homeOn))).toEqual(Array(24).fill(target.home));
    await eventually(() => expect(target.log.filter((line) => line.startsWith("Accepted"))).toHaveLength(24));
    expect([...target.log, ...hop.log].join()).not.toContain("MaxStartups");
  });

  test("costs no extra session when the earlier ones have been used", async () => {
    const own = await bench.sshd({ hostKeys, config: ["LogLevel VERBOSE"] });
    const hosts = [];
    for (let count = 0; count < 10; count++) {
      hosts.push(await connect(behind(own)));
      await hosts[count].run(":", { doing: "testing", timeoutMs: 60_000 });
    }
    for (const host of hosts) host.close();
    await eventually(() => expect(own.log.filter((line) => line.startsWith("Starting session"))).toHaveLength(10));
  });

  test("is made although the unused ones before it were lost", async () => {
    const network = await bench.network(port);
    const lost = await Promise.all(Array.from({ length: 8 }, () => connect(behind(network))));
    network.cut();
    expect(await homeAt(behind(network))).toBe(server.home);
    for (const host of lost) host.close();
  });
});

describe("a controller", () => {
  const built = bench.path();
  const compile = `--ignoreConfig --noCheck --module nodenext --rootDir src --outDir ${built} src/ssh/connect.ts`;
  execFileSync("node_modules/.bin/tsc", compile.split(" "));
  execFileSync("ln", ["-s", resolve("node_modules"), resolve("package.json"), built]);

  const controller = (route: Route, ending: string) => {
    const program = `import { connect } from "${built}/ssh/connect.js";
      const host = await connect(${JSON.stringify(route)});
      await host.open("cat", { doing: "testing", timeoutMs: 3_600_000 });
      ${ending}`;
    return spawn(process.execPath, ["--input-type=module", "-e", program], { stdio: ["ignore", "pipe", "inherit"] });
  };
  const processes = () => execFileSync("ps", ["-A", "-ww", "-o", "ppid=,args="], { encoding: "utf8" });

  test.each([
    { way: "direct", route: route() },
    { way: "jump", route: route(jump) },
    { way: "local", route: { ssh: "local" } },
  ])("exits once it has closed a $way connection", async ({ route }) => {
    expect(await once(controller(route, "host.close()"), "close")).toEqual([0, null]);
  });

  test("leaves no ssh process or socket when it is killed", async () => {
    const child = controller(route(jump), "console.log('connected')");
    await once(child.stdout, "data");
    const [, folder] = new RegExp(`^ *${child.pid} .* -S (\\S+)/socket`, "m").exec(processes())!;
    expect(existsSync(`${folder}/socket`)).toBe(true);
    child.kill("SIGKILL");
    await eventually(() => expect(processes()).not.toContain(folder));
    expect(existsSync(folder)).toBe(false);
  });
});
