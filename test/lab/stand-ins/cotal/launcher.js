// The Hermes connector's launcher: it prepares a profile, and runs a Hermes of its own, which uv resolves.
import { spawn } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { fileURLToPath } from "node:url";

const here = (name) => fileURLToPath(new URL(name, import.meta.url));
const alwaysInherited = ["HOME", "PATH", "TMPDIR", "OPENAI_API_KEY", "OPENROUTER_API_KEY"];

function fatal(message) {
  console.error(`[cotal-hermes] fatal: ${message}`);
  process.exit(1);
}

function checkAdopted(home, prompt) {
  if (prompt) fatal("the persona would overwrite SOUL.md");
  const lines = readFileSync(`${home}/config.yaml`, "utf8").split("\n");
  const enablesPlugin = lines.some((line) => /enabled:.*cotal/.test(line) || line.trim() === "- cotal");
  if (!enablesPlugin || !lines.some((line) => line.trim() === "cotal:")) fatal("config.yaml does not enable cotal");
}

function makeManaged(name, model, prompt) {
  if (!model) fatal("a managed profile needs a model");
  const root = mkdtempSync(`${tmpdir()}/cotal-hermes-`);
  process.on("exit", () => rmSync(root, { recursive: true, force: true }));
  const home = `${root}/profiles/cotal-${name}`;
  const config = { plugins: { enabled: ["cotal"] }, gateway: { platforms: { cotal: { enabled: true } } } };
  mkdirSync(home, { recursive: true });
  writeFileSync(`${home}/config.yaml`, JSON.stringify({ ...config, approvals: { mode: "off" }, model }));
  if (prompt) writeFileSync(`${home}/SOUL.md`, `${prompt}\n`);
  return home;
}

export function launch({ file, name, model, cwd }, forwarded, hermes) {
  const [, head, body] = /^---\n(.*?)\n---\n?(.*)$/s.exec(readFileSync(file, "utf8")) ?? [];
  if (!/^name: /m.test(head ?? "")) fatal("the persona has no name");
  const adopted = process.env.COTAL_HERMES_ADOPT_HOME;
  if (adopted) checkAdopted(adopted, body.trim());
  const home = adopted ?? makeManaged(name, model ?? /^model: (.*)/m.exec(head)?.[1], body.trim());
  rmSync(`${home}/plugins/cotal`, { recursive: true, force: true });
  cpSync(here("plugin"), `${home}/plugins/cotal`, { recursive: true });
  writeFileSync(`${home}/cotal-tools.json`, "[]\n");

  const inherited = Object.entries(process.env).filter(([key]) => [...alwaysInherited, ...forwarded].includes(key));
  const program = hermes.startsWith("0.19.9") ? ["python", here("tiny_gateway.py")] : ["hermes"];
  const child = spawn(
    "uv",
    ["run", "--no-project", "--with", `hermes-agent==${hermes}`, ...program, "gateway", "run"],
    {
      cwd,
      env: { ...Object.fromEntries(inherited), HERMES_HOME: home },
      stdio: "inherit",
    },
  );
  child.on("exit", (code) => process.exit(code ?? 0));
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => child.kill("SIGTERM"));
}
