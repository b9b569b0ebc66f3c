import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseDocument } from "yaml";
import { FleetError } from "../../errors.js";
import { loadInventory } from "../../inventory/load.js";
import type { Login } from "../../operations/init/detect.js";
import { hasInventory, ignoreNotes, npmrcNotes, projectFiles, writeNew } from "../../operations/init/project.js";
import { chooseRelease, type ReleaseChoice } from "../../operations/init/release.js";
import { checkChoices, workflowFiles, type WorkflowChoices } from "../../operations/init/workflows.js";
import { linkToolkit, pinsToolkit } from "../../pulumi/engine/install.js";
import { knownHostsFile } from "../../ssh/routes.js";
import { askOperator } from "../confirm.js";
import { hostNameFor, trustAndDetect } from "../detecting.js";
import type { Report } from "../run.js";

interface Options extends Partial<Login>, ReleaseChoice, WorkflowChoices {
  name?: string;
  backend?: string;
  github?: boolean;
  yes?: boolean;
}

interface Created {
  written: string[];
  kept: string[];
  notes: string[];
}

export async function run(options: Options): Promise<Report> {
  const root = process.cwd();
  const existing = existingProject(root);
  if (options.ssh && (existing || hasInventory(root))) {
    throw new FleetError(
      "This folder has an inventory already, and init changes no file.",
      `run: hermes-fleet add ${options.ssh}`,
    );
  }
  const backend = options.backend ?? existing?.backend;
  if (options.github) checkChoices(options, backend);

  const parts = existing ? [] : [await startProject(root, options)];
  if (options.github) parts.push(addWorkflows(root, options, backend!));
  const all = (key: keyof Created): string[] => parts.flatMap((part) => part[key]);
  const [written, kept, notes] = [all("written"), all("kept"), all("notes")];
  if (existing && options.backend && options.backend !== existing.backend) {
    notes.push(
      "Pulumi.yaml names another backend. Set its backend.url to the same one, so that you and CI share state.",
    );
  }
  if (!pinsToolkit(root)) linkToolkit(root);

  const lines = [
    ...written.map((path) => `wrote ${path}`),
    ...kept.map((path) => `kept your ${path}`),
    ...notes.map((note) => `note: ${note}`),
    nextStep(root, existing !== undefined, options),
  ];
  return { exitCode: 0, text: lines.join("\n"), json: { written, kept, notes } };
}

function existingProject(root: string): { backend?: string } | undefined {
  const path = join(root, "Pulumi.yaml");
  if (!existsSync(path)) return undefined;
  const text = readFileSync(path, "utf8");
  if (!text.includes("hermes-fleet")) {
    throw new FleetError("This folder holds another Pulumi project.", "run init in a folder of its own.");
  }
  return { backend: parseDocument(text).getIn(["backend", "url"]) as string | undefined };
}

async function startProject(root: string, options: Options): Promise<Created> {
  const release = hasInventory(root) ? undefined : await chooseRelease(options);
  const ssh = options.ssh ?? (hasInventory(root) ? undefined : await askForHost());
  const name = hostNameFor(ssh ?? "", options.name);
  const found = ssh ? await trustAndDetect(root, name, { ...options, ssh }) : undefined;
  const files = projectFiles({ ...options, release: release?.hermes, host: found && { name, entry: found.entry } });
  const { written, kept } = writeNew(root, files);
  const notes = [...(release?.notes ?? []), ...(found?.notes ?? []), ...ignoreNotes(root), ...npmrcNotes(root)];
  return { written, kept: kept.filter((path) => path !== "package.json"), notes };
}

async function askForHost(): Promise<string | undefined> {
  if (!process.stdin.isTTY) return undefined;
  const answer = await askOperator("First host, as you would give it to ssh (or Enter for an example): ");
  if (answer === undefined) throw new FleetError("Nothing was written.");
  return answer;
}

function addWorkflows(root: string, options: Options, backend: string): Created {
  const { files, secrets } = workflowFiles(loadInventory(root), options, backend);
  const notes = [
    `on GitHub, add these secrets to the environment ${options.environment}, and limit it to the applied branch: ${secrets.join(", ")}.`,
    !pinsToolkit(root) &&
      "the jobs run `npm ci`, so first pin hermes-fleet here: `npm install --allow-git=all GIT_URL`.",
    !existsSync(join(root, knownHostsFile)) &&
      `the jobs trust only ${knownHostsFile}, which \`hermes-fleet trust\` writes.`,
  ];
  return { ...writeNew(root, files), notes: notes.filter((note) => note !== false) };
}

function nextStep(root: string, existed: boolean, { github }: Options): string {
  if (existed)
    return github ? "Next: commit the files, and push." : "This is a fleet already. --github adds workflows to it.";
  const up = `\`${pinsToolkit(root) ? "npx " : ""}hermes-fleet up\``;
  const first = loadInventory(root).hosts.length > 0 ? "choose a model" : "add a host and choose a model";
  return `Next: ${first} in inventory/fleet.yaml, then run ${up}.`;
}
