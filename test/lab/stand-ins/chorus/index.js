// What a host needs for Chorus, in place of the internet: a repository of plugins, and a Hermes that is new enough.
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { fileURLToPath } from "node:url";
import { commitAll, git } from "../../../support/repository.js";
import { cached } from "../../cache.js";
import { output } from "../../index.js";

export { startChorus } from "./server.js";

const here = fileURLToPath(new URL(".", import.meta.url));
const version = "0.21.900";

/** Resolves the host's `hermes`, the repository's URL there, and the commit of each tag. v0.22.2 is annotated. */
export async function giveChorus(host) {
  const folder = mkdtempSync(`${tmpdir()}/chorus-`);
  try {
    const [source, gift] = [`${folder}/source`, `${folder}/chorus`];
    cpSync(`${here}plugins`, `${source}/packages/chorus-hermes`, { recursive: true });
    writeFileSync(`${source}/README.md`, "The rest of the repository.\n");
    const commits = {};
    for (const [tag, ...options] of [["v0.22.1"], ["v0.22.2", "--annotate", "--message", "Release"]]) {
      writeFileSync(`${source}/packages/chorus-hermes/chorus/VERSION`, tag);
      commitAll(source);
      git(source, "tag", ...options, tag);
      commits[tag] = git(source, "rev-parse", "HEAD").trim();
    }
    mkdirSync(gift);
    git(gift, "clone", "--bare", "--template=", "--config", "uploadpack.allowFilter=true", source, "Chorus.git");
    execFileSync(cached("hermes/venv/bin/python"), ["-B", `${here}hermes/build.py`, version, gift]);
    const archive = execFileSync("tar", ["-czC", folder, "chorus"]).toString("base64");
    const home = (await output(host.run(`echo ${archive} | base64 --decode | tar -xzf - && pwd`))).trim();
    const hermes = { version, method: "pypi", installEnv: { UV_FIND_LINKS: `${home}/chorus` } };
    return { home, hermes, git: `file://${home}/chorus/Chorus.git`, commits };
  } finally {
    rmSync(folder, { recursive: true });
  }
}
