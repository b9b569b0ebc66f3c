// Exits 0 if node_modules holds the versions in package-lock.json. File times would not do: git rewrites them.
import { existsSync, readFileSync } from "node:fs";

const packagesIn = (path) => (existsSync(path) ? JSON.parse(readFileSync(path, "utf8")).packages : {});

// npm writes this record at the end of every install.
const installed = packagesIn("node_modules/.package-lock.json");
const matches = Object.entries(packagesIn("package-lock.json")).every(([path, { version, optional }]) =>
  installed[path] ? installed[path].version === version : path === "" || optional,
);
process.exitCode = matches ? 0 : 1;
