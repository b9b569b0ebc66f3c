// An account's home in a temporary folder, changed by the real swap and undone by the real guard, with no services.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { targetIn } from "../../../components/declare.js";
import type { Host } from "../../../src/converge/host.js";
import { kinds } from "../../../components/kinds.js";
import { layoutOf } from "../../../src/converge/layout.js";
import { observe } from "../../../src/converge/observe.js";
import { Plan } from "../../../src/converge/plan.js";
import { planKinds, probesOf } from "../../../src/converge/planner.js";
import { hostScript, prelude } from "../../../src/converge/scripts.js";
import { Secrets } from "../../../src/converge/secrets.js";
import { swapScript } from "../../../src/converge/swap.js";
import type { JsonMap } from "../../../src/json.js";
import { Redactor } from "../../../src/secrets/redact.js";
import { box, load, project, type Files } from "../../unit/inventory/project.js";

const sections = ["keys", "content", "jobs", "schedulers", "profiles", "plugins"];

export class Home {
  readonly machine = { platform: "linux-x64", user: "agent", home: project({}) } as const;
  readonly hermes = `${this.machine.home}/.hermes`;
  private readonly layout = layoutOf(this.machine);
  /** Its target is that of the latest plan. */
  readonly host = {
    machine: this.machine,
    layout: this.layout,
    target: { machine: this.machine },
    redactor: new Redactor(),
    progress() {},
    run: async (_: string, script: string) => this.sh(`set -e\n${script}`).toString(),
    runForBytes: async (_: string, script: string) => this.sh(script),
  } as unknown as Host;
  /** What the manifest would hold. */
  applied: Record<string, unknown> = {};
  private appliedBefore = this.applied;

  /** `keys` and `files` are those of a project with this one host. `updating` stands for a change of release. */
  async plan(keys: string, files: Files = {}, { updating = false } = {}): Promise<Plan & { record: Home["applied"] }> {
    const inventory = load({ "inventory/fleet.yaml": box(`home: ${this.machine.home}\n${keys}`), ...files });
    const { root } = inventory;
    const target = targetIn(inventory, inventory.hosts[0]!);
    Object.assign(this.host, { target });
    const updates = {
      section: "release",
      plan: (_d, _a, { plan }) => void plan.changedPaths.push(this.layout.current),
    };
    const ours = [...(updating ? [updates] : []), ...kinds.filter(({ section }) => sections.includes(section))];
    const site = { machine: this.machine, layout: this.layout };
    const observed = await observe(this.host, probesOf(ours, target, this.applied, site));
    const manifests = { own: { applied: this.applied }, others: [] };
    const secrets = await Secrets.resolve(target, { root });
    const context = { ...site, target, manifests, observed, secrets, redactor: new Redactor(), salt: "s", root };
    const { plan, applied } = await planKinds(ours, target, context);
    return { ...plan, record: applied };
  }

  async apply(...args: Parameters<Home["plan"]>): Promise<Plan> {
    for (const step of (await this.plan(...args)).steps.stage) await step.run(this.host);
    const plan = await this.plan(...args);
    const { transaction } = this.layout;
    this.sh(`rm -rf ${transaction}; mkdir -p ${transaction}; cd ${transaction}; touch armed undrain disarm guard.t`);
    for (const part of ["undo-stop", "undo-start"]) {
      writeFileSync(`${transaction}/${part}`, `${prelude(this.machine, this.host.target)}\n`);
    }
    this.sh(swapScript(transaction, plan));
    [this.appliedBefore, this.applied] = [this.applied, plan.record];
    return plan;
  }

  /** Undoes the latest apply. */
  rollBack(): void {
    const { transaction } = this.layout;
    this.sh(`mv ${transaction}/armed ${transaction}/undoing\n${hostScript("host/guard", { token: "t" })}`);
    this.applied = this.appliedBefore;
  }

  /** Each difference as `kind key cause`, with the file's name where there is no key. */
  async differences(keys: string, files?: Files): Promise<string[]> {
    const { changes } = await this.plan(keys, files);
    return changes.map(({ kind, item, key, cause }) => `${kind} ${key ?? item.split("/").at(-1)} ${cause}`);
  }

  /** Paths start at Hermes's home. */
  write(path: string, text: string): void {
    mkdirSync(dirname(join(this.hermes, path)), { recursive: true });
    writeFileSync(join(this.hermes, path), text, { mode: 0o600 });
  }

  read(path: string): string | undefined {
    return existsSync(join(this.hermes, path)) ? readFileSync(join(this.hermes, path), "utf8") : undefined;
  }

  /** Every file and folder below a folder. */
  list(folder: string): string[] {
    return this.sh(`cd ${this.hermes}/${folder} && find . -mindepth 1 | cut -c3- | LC_ALL=C sort`)
      .toString()
      .split("\n")
      .slice(0, -1);
  }

  jobs(folder = "."): JsonMap[] {
    return (JSON.parse(this.read(`${folder}/cron/jobs.json`) ?? '{"jobs":[]}') as { jobs: JsonMap[] }).jobs;
  }

  /** Sets fields of the first job as Hermes would, and adds any others. */
  editJobs(fields: JsonMap, others: JsonMap[] = [], folder = "."): void {
    const [first, ...rest] = this.jobs(folder);
    this.write(`${folder}/cron/jobs.json`, JSON.stringify({ jobs: [{ ...first, ...fields }, ...rest, ...others] }));
  }

  /** A script that hangs is killed, with all that it started. */
  sh(script: string): Buffer {
    const input = `${prelude(this.machine, this.host.target)}\n${script}`;
    const env = { HOME: this.machine.home, PATH: "/usr/bin:/bin" };
    const options = { input, stdio: "pipe", maxBuffer: Infinity, env };
    return execFileSync("timeout", ["-s", "KILL", "20", "/bin/sh"], options);
  }
}
