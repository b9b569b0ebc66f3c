// JavaScript for Automation, with as much of the ObjC bridge as libc's system, exit and getenv.
import { spawnSync } from "node:child_process";
import { appendFileSync, readFileSync, writeFileSync, writeSync } from "node:fs";
import { constants } from "node:os";
import { createContext, runInContext } from "node:vm";

function fail(status, message) {
  writeSync(2, `${message}\n`);
  process.exit(status);
}

/** Options end at the first operand, or at "--". Without -e the first operand is the script's file. */
function readArguments(words) {
  const given = { l: ["AppleScript"], e: [], s: [] };
  while (/^-./.test(words[0] ?? "")) {
    const word = words.shift();
    if (word === "--") break;
    if (!given[word[1]]) fail(2, `osascript: illegal option -- ${word[1]}`);
    given[word[1]].push(word.slice(2) || words.shift());
  }
  const file = given.e.length ? undefined : (words.shift() ?? "-");
  const source = file ? readFileSync(file === "-" ? 0 : file, "utf8") : given.e.join("\n");
  return { language: given.l.at(-1), source, argv: words };
}

function needsPerson(what) {
  appendFileSync("/private/var/lab/dialogs", `osascript: ${what}\n`);
  fail(1, "execution error: Not authorized to send Apple events. (-1743)");
}

/** Returns a wait status. Like libc's, it does not pass on the signals that osascript gets. */
function system(command) {
  const { status, signal, error } = spawnSync("/bin/sh", ["-c", command], { stdio: "inherit", argv0: "sh" });
  if (error) return -1;
  return signal ? constants.signals[signal] : status << 8;
}

function getenv(name) {
  if (process.env[name] === undefined) throw new Error(`${name} is not set`);
  return process.env[name];
}

function globals() {
  const $ = {};
  const stdlib = { system, getenv, exit: (status) => process.exit(status & 0xff) };
  const ObjC = {
    import(name) {
      if (name !== "stdlib") fail(70, `simulated Mac: ObjC.import("${name}") is not simulated`);
      Object.assign($, stdlib);
    },
    unwrap: (value) => value,
  };
  const Application = (name) => needsPerson(`wants to control ${name}`);
  return createContext({ $, ObjC, Application, console: { log: (text) => writeSync(2, `${text}\n`) } });
}

// Node's own answer to SIGUSR1 is to open a debugger. Taking a listener away again restores the default, which is to die.
process.on("SIGUSR1", () => {}).removeAllListeners("SIGUSR1");
process.title = ["/usr/bin/osascript", ...process.argv.slice(2)].join(" ");
writeFileSync("/proc/self/comm", "osascript");

const { language, source, argv } = readArguments(process.argv.slice(2));
if (language !== "JavaScript") {
  if (/tell app|display (dialog|alert)|administrator privileges/.test(source)) needsPerson(source.split("\n")[0]);
  fail(70, "simulated Mac: AppleScript is not simulated");
}
try {
  const context = globals();
  const lastValue = runInContext(source, context);
  const result = typeof context.run === "function" ? context.run(argv) : lastValue;
  if (result !== undefined) writeSync(1, `${Array.isArray(result) ? result.join(", ") : result}\n`);
} catch (error) {
  fail(1, `execution error: Error: ${error} (-2700)`);
}
