import { execFileSync } from "node:child_process";
import { createHash, randomBytes, randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { DeadlineError, UnreachableError } from "../../src/errors.js";
import { connect } from "../../src/ssh/connect.js";
import type { Connection, Route } from "../../src/ssh/connection.js";
import { SshBench } from "../support/sshd.js";

const bench = new SshBench();
const server = await bench.sshd();
const gate = await bench.sshd();
const options = { doing: "testing", timeoutMs: 60_000 };
const kept = { ...options, keepsShell: true };
const eventually = (check: () => void) => vi.waitFor(check, { timeout: 15_000, interval: 200 });
const commandLines = () => execFileSync("ps", ["-A", "-ww", "-o", "args="], { encoding: "utf8" });
afterAll(() => bench.stop());
// Most of these tests only wait.
vi.setConfig({ maxConcurrency: 12 });

function routeTo(port: number, way: string, hostKey = server.hostKey): Route {
  const known = [`[127.0.0.1]:${port} ${hostKey.public}`, gate.known];
  return bench.route({ port, known, top: bench.hop("gate", gate), box: way === "direct" ? [] : ["ProxyJump gate"] });
}

async function connected<T>(route: Route, work: (connection: Connection) => Promise<T>): Promise<T> {
  const connection = await connect(route);
  return work(connection).finally(() => connection.close());
}

describe.concurrent.each(["direct", "through a jump host"])("a host reached %s", (way) => {
  test("is unreachable when it goes silent, even past a command's deadline", async () => {
    const network = await bench.network(server.port);
    await connected(routeTo(network.port, way), async (host) => {
      const sessions = [await host.open("cat", options), await host.open("cat", { ...options, timeoutMs: 8000 })];
      network.freeze();
      for (const { finished } of sessions) await expect(finished).rejects.toThrow(UnreachableError);
    });
  });

  test("is unreachable when it drops every handshake, after a few tries", async () => {
    const network = await bench.network(server.port, { dropFirst: Infinity });
    await expect(connect(routeTo(network.port, way))).rejects.toThrow(UnreachableError);
    expect(network.calls).toBe(6);
  });

  test("is unreachable when the line is cut, and its output does not look complete", async () => {
    const network = await bench.network(server.port);
    await connected(routeTo(network.port, way), async (host) => {
      const session = await host.open("echo half; cat", options);
      network.cut();
      await expect(text(session.stdout)).rejects.toThrow(UnreachableError);
      await expect(session.finished).rejects.toThrow(UnreachableError);
      await expect(host.run("true", options)).rejects.toThrow(UnreachableError);
    });
  });

  test("stops a script at its deadline though the controller has gone", async () => {
    const stopped = bench.path();
    const script = `exec >/dev/null 2>&1; trap 'touch ${stopped}' TERM; sleep 300 & wait`;
    await connected(routeTo(server.port, way), async (host) => {
      await host.open(script, { ...options, timeoutMs: 4000 });
    });
    await eventually(() => expect(existsSync(stopped)).toBe(true));
  });

  test.each([
    { limit: "stock", config: [], commands: 30 },
    { limit: "lowered", config: ["MaxSessions 3"], commands: 6 },
  ])("runs $commands commands at once on one login under a $limit session limit", async ({ config, commands }) => {
    const own = await bench.sshd({ config });
    const numbers = Array.from({ length: commands }, (_, index) => `${index}\n`);
    const results = await connected(routeTo(own.port, way, own.hostKey), (host) =>
      Promise.all(numbers.map((number) => host.run(`sleep 0.1; echo ${number}`, options))),
    );
    expect(results.map(({ stdout }) => String(stdout))).toEqual(numbers);
    expect(own.log.filter((line) => line.startsWith("Accepted"))).toHaveLength(1);
  });

  test.each(["bash", "zsh"])("drops what the login files of %s print", async (shell) => {
    const noisy = `printf 'Welcome'; echo 'no mail' >&2; `;
    const login = bench.file(`exec ${shell} -c "${noisy}$SSH_ORIGINAL_COMMAND"`);
    const own = await bench.sshd({ config: [`ForceCommand exec /bin/sh ${login}`] });
    const route = routeTo(own.port, way, own.hostKey);
    const result = await connected(route, (host) => host.run("echo out; echo err >&2", options));
    expect(result).toEqual({ code: 0, stdout: Buffer.from("out\n"), stderr: "err\n" });
  });

  test("does not take a forced command's success for the script's", async () => {
    const own = await bench.sshd({ config: ["ForceCommand echo Please log in as ubuntu"] });
    const run = connected(routeTo(own.port, way, own.hostKey), (host) => host.run("true", options));
    await expect(run).rejects.toThrow(/did not start \/bin\/sh for testing: Please log in as ubuntu/);
  });

  test("says so when sudo wants a password", async () => {
    const bin = bench.program("sudo", `echo "sudo: a password is required" >&2; exit 1`);
    const own = await bench.sshd({ env: [`PATH=${bin}:/usr/bin:/bin`] });
    const run = connected(routeTo(own.port, way, own.hostKey), (host) => host.run("id", { ...options, asRoot: true }));
    await expect(run).rejects.toThrow(/Root is needed for testing, but sudo refused: sudo: a password is required/);
  });
});

describe.concurrent.each(["direct", "through a jump host", "local"])("a script run %s", (way) => {
  const route = way === "local" ? { ssh: "local" } : routeTo(server.port, way);
  let host: Connection;
  beforeAll(async () => void (host = await connect(route)));
  afterAll(() => host.close());

  test.each([
    { when: "it fails", script: "echo out; echo err >&2; exit 3", code: 3, stdout: "out\n", stderr: "err\n" },
    { when: "it is empty", script: "", code: 0, stdout: "", stderr: "" },
    { when: "it exits with ssh's own code", script: "exit 255", code: 255, stdout: "", stderr: "" },
    { when: "it prompts", script: "read -r answer || echo none\necho on", code: 0, stdout: "none\non\n", stderr: "" },
    { when: "it looks for a terminal", script: "(: </dev/tty) 2>/dev/null || echo no", code: 0, stdout: "no\n" },
    { when: "it waits for its own jobs", script: "true & wait; echo done", code: 0, stdout: "done\n" },
  ])("gives its code and output when $when", async ({ script, code, stdout, stderr = "" }) => {
    expect(await host.run(script, options)).toEqual({ code, stdout: Buffer.from(stdout), stderr });
  });

  test.each(["kill -s KILL $$", "exec sh -c 'kill $$'", "if"])("fails for `%s`", async (script) => {
    expect((await host.run(script, { ...options, timeoutMs: 20_000 })).code).toBeGreaterThan(0);
  });

  test("may be several megabytes long", async () => {
    const data = randomBytes(4_000_000).toString("base64").replace(/.{76}/g, "$&\n");
    const { stdout } = await host.run(`cat <<'END'\n${data}\nEND`, options);
    expect(String(stdout) === `${data}\n`).toBe(true);
  });

  test("streams binary data both ways, and holds back a writer whose output nobody reads", async () => {
    const [block, blocks] = [randomBytes(1 << 20), 48];
    const [sent, received] = [createHash("sha1"), createHash("sha1")];
    let taken = 0;
    function* source() {
      for (; taken < blocks; taken++) yield (sent.update(block), block);
    }
    const session = await host.open("cat", options);
    const sending = pipeline(Readable.from(source(), { highWaterMark: 1 }), session.stdin);
    await sleep(1000);
    expect(taken).toBeLessThan(blocks / 2);
    for await (const chunk of session.stdout) received.update(chunk);
    await sending;
    expect(received.digest("hex")).toBe(sent.digest("hex"));
    expect(await session.finished).toEqual({ code: 0, stderr: "" });
  });

  test("gives its own error when it stops reading an upload", async () => {
    const session = await host.open("echo disk full >&2; exit 1", options);
    await pipeline(Readable.from(Array(16).fill(Buffer.alloc(1 << 20))), session.stdin);
    expect(await session.finished).toEqual({ code: 1, stderr: "disk full\n" });
  });

  test("holds a lock until the connection closes", async () => {
    const lock = bench.path();
    const holder = await connect(route);
    const session = await holder.open(`mkdir ${lock}; cat >/dev/null; rmdir ${lock}`, options);
    await eventually(() => expect(existsSync(lock)).toBe(true));
    holder.close();
    await expect(session.finished).rejects.toThrow(UnreachableError);
    await eventually(() => expect(existsSync(lock)).toBe(false));
  });

  test("is in no process's arguments", async () => {
    const [secret, leaked] = [randomUUID(), randomUUID()];
    const session = await host.open(`token=${secret}; sh -c 'cat; :' ${leaked}`, options);
    await eventually(() => expect(commandLines()).toContain(leaked));
    expect(commandLines()).not.toContain(secret);
    session.stdin.end();
    await session.finished;
  });

  test.each([
    { when: "it waits for an answer", trap: "" },
    { when: "it ignores TERM", trap: "trap '' TERM;" },
  ])("is stopped at its deadline, with its last output, when $when", async ({ trap }) => {
    const name = randomUUID();
    const script = `${trap} seq 100; printf 'Continue? '; sh -c 'sleep 300; :' ${name}`;
    const error = await host.run(script, { doing: "installing", timeoutMs: 2500 }).catch((error) => error);
    expect(error).toBeInstanceOf(DeadlineError);
    expect(error.message).toMatch(/^Gave up installing after 2.5 s. Its last output:\n +82\n[^]* 100\n +Continue\?$/);
    expect(commandLines()).not.toContain(name);
  });

  test("misses its deadline when a job that it left behind holds its output open", async () => {
    await expect(host.run("sleep 12 &", { ...options, timeoutMs: 500 })).rejects.toThrow(DeadlineError);
    expect((await host.run("true", options)).code).toBe(0);
  });

  test("shares a kept shell, until a script does not keep it", async () => {
    await connected(route, async (own) => {
      const first = await own.run("echo $$; printf err >&2; exit 3", kept);
      expect(first).toMatchObject({ code: 3, stderr: "err" });
      expect((await own.run("head -c 3000000 /dev/zero", kept)).stdout).toHaveLength(3_000_000);
      expect(await own.run("echo $$", options)).toEqual({ code: 0, stdout: first.stdout, stderr: "" });
      expect((await own.run("echo $$", kept)).stdout).not.toEqual(first.stdout);
    });
  });

  test("runs once in a new shell, if the kept one has been killed", async () => {
    await connected(route, async (own) => {
      const log = bench.path();
      process.kill(Number((await own.run("echo $$", kept)).stdout), "SIGKILL");
      expect(String((await own.run(`echo ran >>${log}; cat ${log}`, kept)).stdout)).toBe("ran\n");
    });
  });

  test("has its own deadline in a kept shell", async () => {
    await connected(route, async (own) => {
      const name = randomUUID();
      await own.run("true", { ...kept, timeoutMs: 1500 });
      expect((await own.run("sleep 2.5", kept)).code).toBe(0);
      await expect(own.run(`sh -c 'sleep 300; :' ${name}`, { ...kept, timeoutMs: 500 })).rejects.toThrow(DeadlineError);
      expect(commandLines()).not.toContain(name);
      expect((await own.run("true", kept)).code).toBe(0);
    });
  });

  test("leaves a detached job running, and no timer", async () => {
    const done = bench.path();
    await host.run(`(sleep 1; touch ${done}) >/dev/null 2>&1 &`, { ...options, timeoutMs: 86_398_000 });
    await eventually(() => expect(existsSync(done)).toBe(true));
    await eventually(() => expect(commandLines()).not.toMatch(/^sleep 86399$/m));
  });
});

test("`local` starts in the home folder, without the operator's variables", async () => {
  vi.stubEnv("OPENROUTER_API_KEY", "sk-operator");
  vi.stubEnv("HOME", server.home);
  const { stdout } = await connected({ ssh: "local" }, (host) => host.run("env", options));
  vi.unstubAllEnvs();
  expect(String(stdout).split("\n")).toEqual(expect.arrayContaining([`HOME=${server.home}`, `PWD=${server.home}`]));
  expect(String(stdout)).not.toContain("sk-operator");
});
