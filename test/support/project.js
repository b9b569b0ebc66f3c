// A fleet repository as a user has one: their own files, with this package in node_modules.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { inflateSync } from "node:zlib";
import { stringify } from "yaml";

export const checkout = fileURLToPath(new URL("../..", import.meta.url));

export const stateFile = "state/.pulumi/stacks/hermes-fleet/linux.json";

export class Project {
  /** Everything that any command has printed, for searches. */
  transcript = "";

  constructor(env = {}) {
    this.root = mkdtempSync(join(tmpdir(), "fleet-project-"));
    this.env = { PULUMI_HOME: join(this.root, ".pulumi-home"), PULUMI_CONFIG_PASSPHRASE: "", ...env };
    const settings = readFileSync(join(checkout, "Pulumi.yaml"), "utf8");
    this.write("Pulumi.yaml", settings.replace("path: bin", "path: node_modules/hermes-fleet/bin"));
    this.write("package.json", '{ "type": "module" }');
    cpSync(join(checkout, "stacks"), join(this.root, "stacks"), { recursive: true });
    mkdirSync(join(this.root, "node_modules"));
    symlinkSync(checkout, join(this.root, "node_modules/hermes-fleet"));
    symlinkSync(join(checkout, "node_modules/@pulumi"), join(this.root, "node_modules/@pulumi"));
  }

  write(path, content) {
    mkdirSync(dirname(join(this.root, path)), { recursive: true });
    writeFileSync(join(this.root, path), content);
  }

  /** Writes the inventory. With no argument, it writes `this.inventory` again after a test has changed it. */
  declare(inventory = this.inventory) {
    this.inventory = inventory;
    this.write("inventory/fleet.yaml", stringify(inventory, { aliasDuplicateObjects: false }));
  }

  /** Runs `hermes-fleet`. */
  fleet(...args) {
    return this.start(join(checkout, "bin/hermes-fleet.js"), args).finished;
  }

  /** Runs `hermes-fleet --json`, and adds the document as `json` and its hosts, by name, as `hosts`. */
  async json(...args) {
    const result = await this.fleet(...args, "--json");
    const json = JSON.parse(result.stdout);
    return { ...result, json, hosts: Object.fromEntries((json.hosts ?? []).map((host) => [host.host, host])) };
  }

  /** Runs plain `pulumi`, with nothing in its environment but the passphrase. */
  pulumi(...args) {
    return this.start("pulumi", [...args, "--non-interactive"]).finished;
  }

  /** Starts a command in a process group of its own, as a shell would. */
  start(command, args) {
    const env = { ...process.env, ...this.env };
    const child = spawn(command, args, { cwd: this.root, env, detached: true, stdio: ["ignore", "pipe", "pipe"] });
    const result = { stdout: "", stderr: "", output: "" };
    for (const stream of ["stdout", "stderr"]) {
      child[stream].setEncoding("utf8").on("data", (chunk) => {
        result[stream] += chunk;
        result.output += chunk;
        this.transcript += chunk;
      });
    }
    return { child, result, finished: once(child, "close").then(([code]) => ({ ...result, code })) };
  }

  /** The text of every file of Pulumi's state, history and backups included, and of what is compressed in them. */
  state() {
    const entries = readdirSync(join(this.root, "state"), { recursive: true, withFileTypes: true });
    const files = entries.filter((entry) => entry.isFile());
    const text = files.map((file) => readFileSync(join(file.parentPath, file.name), "utf8")).join("\n");
    const packed = [...text.matchAll(/deflated\W+?:\\+"([\w+/=]+)/g)];
    return [text, ...packed.map(([, base64]) => inflateSync(Buffer.from(base64, "base64")))].join("\n");
  }

  remove() {
    rmSync(this.root, { recursive: true, force: true });
  }
}
