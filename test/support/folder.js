// An empty folder, as a new user has one, in which the helpers of a Project work.
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join, relative } from "node:path";
import { parseDocument } from "yaml";
import { Project } from "./project.js";

export class Folder extends Project {
  constructor(env) {
    super(env);
    for (const name of readdirSync(this.root)) rmSync(join(this.root, name), { recursive: true });
  }

  run(command, ...args) {
    return this.start(command, args).finished;
  }

  read(path) {
    return readFileSync(join(this.root, path), "utf8");
  }

  has(path) {
    return existsSync(join(this.root, path));
  }

  /** Sets values in the inventory by dotted path, and keeps the rest of its text. */
  edit(values) {
    const document = parseDocument(this.read("inventory/fleet.yaml"));
    for (const [path, value] of Object.entries(values)) document.setIn(path.split("."), document.createNode(value));
    this.write("inventory/fleet.yaml", String(document));
  }

  /** Every file, but for those in hidden folders and node_modules. */
  files(folder = this.root) {
    return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
      const path = join(folder, entry.name);
      if (!entry.isDirectory()) return relative(this.root, path);
      return /^(\.|node_modules$)/.test(entry.name) ? [] : this.files(path);
    });
  }
}
