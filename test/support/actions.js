// As much of a GitHub Actions runner as the fleet's workflows use. It runs `run` steps, and passes artifacts
// through the folder `artifacts` in `scratch`. It skips other `uses` steps.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { text } from "node:stream/consumers";

const expression = /\$\{\{ ('[^']*'|.*?) \}\}/g;

/** Supports a text, a dotted path, and a path compared with a text. Anything else is an error. */
function evaluate(source, context) {
  const [, literal] = /^'([^']*)'$/.exec(source) ?? [];
  if (literal !== undefined) return literal;
  const [, path, operator, other] = /^([\w.]+)(?: ([!=]=) '(.*)')?$/.exec(source);
  const value = path.split(".").reduce((map, key) => map?.[key], context) ?? "";
  return operator ? (value === other) === (operator === "==") : value;
}

/** Runs a job in a fresh clone, with an empty home folder and none of our variables but PATH and `machine`. */
export async function runJob(job, { repository, scratch, machine, ...given }) {
  const temp = mkdtempSync(join(scratch, "job-"));
  const [home, summary] = ["home", "summary"].map((name) => join(temp, name));
  // Beside the repository, where the relative paths in its lock file still hold.
  const workspace = mkdtempSync(`${repository}-clone-`);
  mkdirSync(home);
  writeFileSync(summary, "");
  const base = {
    PATH: process.env.PATH,
    HOME: home,
    CI: "true",
    RUNNER_TEMP: temp,
    GITHUB_STEP_SUMMARY: summary,
    ...machine,
  };
  const context = { ...given, runner: { temp }, steps: {} };
  const fill = (value) => value.replace(expression, (_, source) => evaluate(source, context));
  let { code, log } = await bash(`git clone -q ${repository} ${workspace}`, temp, base);

  for (const [index, step] of job.steps.entries()) {
    const [, direction] = /^actions\/(up|down)load-artifact@/.exec(step.uses ?? "") ?? [];
    if (direction && code === 0) {
      const [stored, path] = [join(scratch, "artifacts", step.with.name), fill(step.with.path)];
      if (direction === "up") cpSync(path, join(stored, basename(path)));
      else cpSync(stored, path, { recursive: true });
    }
    const runsAnyway = step.if === "${{ !cancelled() }}";
    if (!step.run || (!runsAnyway && (code !== 0 || (step.if && !evaluate(step.if, context))))) continue;
    const outputs = join(temp, `outputs-${index}`);
    writeFileSync(outputs, "");
    const own = Object.entries(step.env ?? {}).map(([name, value]) => [name, fill(value)]);
    const result = await bash(fill(step.run), workspace, {
      ...base,
      ...Object.fromEntries(own),
      GITHUB_OUTPUT: outputs,
    });
    code ||= result.code;
    log += result.log;
    const pairs = [...readFileSync(outputs, "utf8").matchAll(/^(\w+)=(.*)$/gm)].map(([, name, value]) => [name, value]);
    context.steps[step.id] = { outputs: Object.fromEntries(pairs) };
  }
  rmSync(workspace, { recursive: true });
  const outputs = Object.fromEntries(Object.entries(job.outputs ?? {}).map(([name, value]) => [name, fill(value)]));
  return { code, output: log, outputs, temp, summary: readFileSync(summary, "utf8") };
}

/** Runs a job's actions/github-script step against the given stand-in for GitHub's API. */
export function runScript(job, names) {
  const { script } = job.steps.find(({ uses }) => uses?.startsWith("actions/github-script")).with;
  const AsyncFunction = (async () => {}).constructor;
  return new AsyncFunction(...Object.keys(names), script)(...Object.values(names));
}

async function bash(script, cwd, env) {
  const args = ["--noprofile", "--norc", "-eo", "pipefail", "-c", `exec 2>&1\n${script}`];
  const child = spawn("bash", args, { cwd, env, stdio: ["ignore", "pipe", "ignore"] });
  const [log, [code]] = await Promise.all([text(child.stdout), once(child, "close")]);
  return { code, log };
}
