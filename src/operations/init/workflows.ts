// GitHub Actions for a fleet. Stacks and hosts are read from the inventory at each run, so only secrets can go stale.
import { spawnSync } from "node:child_process";
import { sourcesIn } from "../../converge/secrets.js";
import { FleetError } from "../../errors.js";
import type { Inventory } from "../../inventory/load.js";
import { renderTemplate, templateSource } from "../../templates.js";
import { localBackend, type Files } from "./project.js";

export interface WorkflowChoices {
  runner: string;
  /** The name of the repository secret that has the private key. */
  sshKeySecret: string;
  secret?: string[];
  notify?: string;
  branch?: string;
  /** The GitHub environment whose reviewers approve each plan. */
  approveIn?: string;
  /** The GitHub environment that has the secrets. */
  environment: string;
  /** The tag with which a job joins the tailnet. */
  tailscale?: string;
}

const backendSecrets: Partial<Record<string, string[]>> = {
  s3: ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"],
  gs: ["GOOGLE_CREDENTIALS"],
  azblob: ["AZURE_STORAGE_ACCOUNT", "AZURE_STORAGE_KEY"],
  https: ["PULUMI_ACCESS_TOKEN"],
};

const tailscaleSecrets = ["TS_OAUTH_CLIENT_ID", "TS_OAUTH_SECRET"];

export function checkChoices({ sshKeySecret, secret = [] }: WorkflowChoices, backend = localBackend): void {
  if (/^file:\/\/[^/]/.test(backend)) {
    throw new FleetError(
      "Workflows need a shared backend, because a job's own folder is thrown away with the state in it.",
      "add --backend with a URL such as s3://my-bucket.",
    );
  }
  const wrong = [sshKeySecret, ...secret].find((name) => !/^[A-Za-z_]\w*$/.test(name));
  if (wrong !== undefined) {
    throw new FleetError(
      "A secret is given by its name: letters, digits and _.",
      "put its value in the repository's settings.",
    );
  }
}

export function workflowFiles(
  inventory: Inventory,
  choices: WorkflowChoices,
  backend: string,
): { files: Files; secrets: string[] } {
  const { runner, sshKeySecret, secret = [], notify, approveIn, environment, tailscale } = choices;
  const { branch = defaultBranch(inventory.root) } = choices;
  const declared = sourcesIn(inventory.hosts.map(({ spec }) => spec)).flatMap((source) =>
    "env" in source ? source.env : [],
  );
  const forHosts = [...new Set([...declared, ...secret])].sort();
  const forState = [...(backendSecrets[backend.split(":")[0]!] ?? []), "PULUMI_CONFIG_PASSPHRASE"];
  const hostEnv = [variable("FLEET_SSH_KEY", sshKeySecret), ...forHosts.map((name) => variable(name))];
  const stateEnv = [...forState.map((name) => variable(name)), `PULUMI_BACKEND_URL: ${text(backend)}`];
  const steps = (more: object): string => renderTemplate("init/github/steps.yml", more).trim();
  const toHosts = { tailscale: tailscale && text(tailscale) };
  const values = {
    offlineSteps: steps({}),
    steps: steps(toHosts),
    applySteps: steps({ ...toHosts, fetchesPlan: approveIn }),
    // A schedule starts on the default branch.
    watchSteps: steps({ ...toHosts, ref: text(branch) }),
    catchUpSteps: steps({ ...toHosts, ref: "${{ needs.gate.outputs.commit }}" }),
    runner: text(runner),
    branch: text(branch),
    isOnBranch: JSON.stringify(`github.ref == 'refs/heads/${branch.replaceAll("'", "''")}'`),
    notify: notify && text(notify),
    environment: text(environment),
    approveIn: approveIn && text(approveIn),
    up: approveIn ? 'up --yes --plan "$RUNNER_TEMP/plan.json"' : "up --yes",
    hostEnv,
    stateEnv,
    upEnv: [...new Set([...hostEnv, ...stateEnv])],
  };
  const workflows = ["diff", "watch", "up", "catch-up"].map((name): [string, string] => [
    `.github/workflows/fleet-${name}.yml`,
    renderTemplate(`init/github/${name}.yml`, values),
  ]);
  return {
    files: {
      ...Object.fromEntries(workflows),
      ".github/hermes-fleet.sh": templateSource("init/github/hermes-fleet.sh"),
    },
    secrets: [
      ...new Set([sshKeySecret, ...forHosts, ...forState, ...(tailscale ? tailscaleSecrets : [])].map(secretFor)),
    ],
  };
}

/** GitHub keeps names that start with GITHUB_ for itself, and its own GITHUB_TOKEN must never reach a host. */
function secretFor(name: string): string {
  return /^GITHUB_/i.test(name) ? `FLEET_${name}` : name;
}

function variable(name: string, secret = name): string {
  return `${name}: \${{ secrets.${secretFor(secret)} }}`;
}

/** A YAML string in which GitHub finds no expression to evaluate. */
function text(value: string): string {
  return JSON.stringify(value.replaceAll("${{", () => "${{ '${{' }}"));
}

function defaultBranch(root: string): string {
  const target = (ref: string): string =>
    spawnSync("git", ["symbolic-ref", "--short", ref], { cwd: root, encoding: "utf8" }).stdout?.trim();
  return target("refs/remotes/origin/HEAD")?.replace(/^origin\//, "") || target("HEAD") || "main";
}
