#!/usr/bin/env node
// A stand-in for npm's cotal-ai, from its documentation: the commands, envelope, exit codes and files that we meet.
// Its broker is no NATS server. It greets with its space, and with a hash of the seed that it trusts.
import { createHash, randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { homedir } from "node:os";
import { dirname } from "node:path";
import { parseArgs } from "node:util";
import { launch } from "./launcher.js";

const { version, hermes } = JSON.parse(readFileSync(new URL("package.json", import.meta.url)));
const named = (type, names) => names.split(" ").map((name) => [name, { type }]);
const { values: flags, positionals: words } = parseArgs({
  allowPositionals: true,
  options: Object.fromEntries([
    ...named("string", "space server root file name harness model cwd"),
    ...named("boolean", "json foreground no-events open allow-unencrypted-overlay"),
  ]),
});

const keyOf = (space) => Buffer.from(space).toString("hex");
const recordOf = (space) => `${process.env.COTAL_HOME ?? `${homedir()}/.cotal`}/meshes/space.${keyOf(space)}.json`;
const accountOf = (root, space) => `${root}/.cotal/auth/account.${keyOf(space)}.json`;
const read = (path) => (existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : undefined);
const seedIn = (root, space) => read(accountOf(root, space))?.account.signingSeed;
const hash = (seed) => seed && createHash("sha256").update(seed).digest("hex");

function write(path, data) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, JSON.stringify(data, null, 2), { mode: 0o600 });
}

function answer(outcome, fields) {
  const envelope = { schemaVersion: 1, command: words.join(" "), target: null, outcome, completeness: "complete" };
  if (flags.json) console.log(JSON.stringify({ ...envelope, result: null, warnings: [], ...fields }));
}

function refuse(code, message) {
  answer("refused", { error: { code, message, remedy: "see cotal help" } });
  if (!flags.json) console.error(message);
  process.exit(code === "USAGE_INVALID" || !flags.json ? 1 : 2);
}

function greetingOf(server) {
  const { hostname, port } = new URL(server);
  return new Promise((resolve) => {
    const socket = connect(Number(port || 4222), hostname).on("error", () => resolve(undefined));
    socket.once("data", (line) => (socket.destroy(), resolve(JSON.parse(line.toString().slice("INFO ".length)))));
  });
}

async function verify({ space, server, root }) {
  const broker = (await greetingOf(server)) ?? refuse("TARGET_UNAVAILABLE", `no broker is running at ${server}`);
  const seed = seedIn(root, space);
  if (broker.space !== space) refuse("TARGET_UNAVAILABLE", `the broker does not serve ${space}`);
  if (broker.trusts && !seed) refuse("AUTH_REQUIRED", "the broker requires credentials");
  if (broker.trusts && broker.trusts !== hash(seed)) refuse("PERMISSION_DENIED", `the broker rejects ${seed}`);
}

const registered = (space) => read(recordOf(space)) ?? refuse("TARGET_NOT_FOUND", `${space} is not registered`);

const commands = {
  version: () => answer("ok", { result: { version, extensions: [] } }),

  up() {
    const { space, root, open, server = "nats://127.0.0.1:4222" } = flags;
    if (!open && !seedIn(root, space)) {
      write(accountOf(root, space), { account: { signingSeed: `SA${randomBytes(24).toString("hex")}` } });
    }
    const greeting = `INFO ${JSON.stringify({ space, trusts: hash(seedIn(root, space)) })}\r\n`;
    createServer((socket) => socket.on("error", () => {}).end(greeting)).listen(new URL(server).port, "127.0.0.1", () =>
      write(recordOf(space), { space, server, root, mode: open ? "open" : "auth", origin: "up", ts: Date.now() }),
    );
  },

  async "space add"(space) {
    const { server, root } = flags;
    const isOverlay = /^nats:\/\/100\./.test(server) && flags["allow-unencrypted-overlay"];
    if (!/^(tls:\/\/[a-z]|nats:\/\/127\.)/.test(server) && !isOverlay) refuse("USAGE_INVALID", `${server} is unsafe`);
    if (existsSync(recordOf(space))) refuse("CONFLICT", `${space} is already registered`);
    await verify({ space, server, root });
    const record = { space, server, root, mode: seedIn(root, space) ? "auth" : "open", ts: Date.now() };
    write(recordOf(space), record);
    answer("ok", { result: { space: record, verified: true } });
  },

  async "space show"(space) {
    const record = registered(space);
    answer("ok", { result: { ...record, check: (await greetingOf(record.server)) ? "reachable" : "unreachable" } });
  },

  "space forget"(space) {
    registered(space);
    rmSync(recordOf(space));
    answer("ok", {});
  },

  async spawn() {
    if (!flags.foreground || flags.harness !== "hermes" || !flags["no-events"] || flags.json) {
      refuse("USAGE_INVALID", "a Hermes seat needs --foreground, --harness hermes and --no-events, and has no --json");
    }
    const record = registered(flags.space);
    await verify(record);
    write(`${record.root}/.cotal/auth/creds/space.${keyOf(flags.space)}/${flags.name}.creds`, {});
    launch(flags, read(`${record.root}/.cotal/config.json`)?.spawn?.env ?? [], hermes);
  },
};

const length = words[0] === "space" ? 2 : 1;
const command = commands[words.slice(0, length).join(" ")] ?? refuse("USAGE_INVALID", `no command ${words.join(" ")}`);
await command(...words.slice(length));
