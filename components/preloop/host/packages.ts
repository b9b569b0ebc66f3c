// The plugin's Python packages: a folder for each install, outside any release, and a link to the one in use.
import { randomBytes } from "node:crypto";
import { downloadStep, hostScript, ownerOf, ScriptError, scriptStep } from "../../../src/converge/index.js";
import type { Layout, Planning, Probe, StagingStep, Step } from "../../../src/converge/index.js";
import { FleetError } from "../../../src/errors.js";
import { sh } from "../../../src/shell.js";
import { installExports, installTools } from "../../hermes/host/steps.js";
import { inSandbox } from "../../sandbox/host/run.js";
import { loaderFolder, packagesFolder, packagesLink, type Enrolment } from "./enrolment.js";

const list = (layout: Layout, profile: string): string => `${hostScript("preloop/sum")}
${sh`
  linked=$(readlink ${packagesLink(layout, profile)})
  for folder in ${packagesFolder(layout, profile)}/at-*; do
    [ -d "$folder" ] || continue
    state=damaged use=spare pins= sum=
    { read -r pins && read -r sum; } <"$folder/installed" && [ "$sum" = "$(sum_packages "$folder")" ] && state=whole
    [ "$folder" != "$linked" ] || use=current
    echo "\${folder##*/} $use $state $pins"
  done`}`;

export const packagesProbe = (layout: Layout, profile: string): Probe => ({ script: list(layout, profile) });

interface Installed {
  folder: string;
  current: boolean;
  whole: boolean;
  pins: string;
}

function installedFor(profile: string, { layout, observed }: Planning): Installed[] {
  const lines = observed.output(list(layout, profile)).matchAll(/^(at-\w+) (\w+) (\w+) ?(.*)$/gm);
  return [...lines].map(([, name, use, state, pins = ""]) => ({
    folder: `${packagesFolder(layout, profile)}/${name}`,
    current: use === "current",
    whole: state === "whole",
    pins,
  }));
}

export const pluginItem = "Preloop's plugin";

const labelOf = (folder: string) => ({ kind: "preloop", item: pluginItem, ...ownerOf(folder) });

export function planPackages(
  profile: string,
  enrolment: Enrolment,
  last: string | undefined,
  planning: Planning,
): void {
  const { plan, layout, redactor } = planning;
  const wanted = enrolment.packages.join(" ");
  const all = installedFor(profile, planning);
  const current = all.find((one) => one.current);
  const next = [current, ...all].find((one) => one?.whole && one.pins === wanted);
  const spare = all.filter((one) => one !== next).map(({ folder }) => folder);
  if (spare.length > 0) plan.steps.tidy.push(tidy(sh`rm -rf ${spare}`));
  if (next?.current) return;

  const observed = current && (current.whole ? redactor.text(current.pins) : "damaged");
  const cause = last !== undefined && last !== observed ? "edited" : "pending";
  plan.changes.push({
    ...labelOf(enrolment.folder),
    action: current ? "change" : "add",
    cause,
    declared: wanted,
    observed,
  });
  plan.changedPaths.push(`${enrolment.folder}/plugins`);
  if (next) plan.writes.push({ path: packagesLink(layout, profile), link: next.folder });
  else plan.steps.stage.push(install(profile, enrolment, planning));
}

export function planPackagesRemoval(profile: string, folder: string, planning: Planning): void {
  const { plan, layout } = planning;
  if (installedFor(profile, planning).some(({ current }) => current)) {
    plan.changes.push({ ...labelOf(folder), action: "remove", cause: "pending" });
    plan.writes.push({ path: packagesLink(layout, profile) });
  }
  plan.steps.tidy.push(
    tidy(sh`
      rm -rf ${packagesFolder(layout, profile)}
      remove_tree ${loaderFolder(folder)}/__pycache__
      rmdir ${layout.root}/preloop ${loaderFolder(folder)} 2>/dev/null || true`),
  );
}

function tidy(script: string): Step {
  return scriptStep("removing old copies of Preloop's plugin", script);
}

function install(profile: string, enrolment: Enrolment, { machine, layout, secrets }: Planning): StagingStep {
  const folder = packagesFolder(layout, profile);
  const target = `${folder}/at-${randomBytes(4).toString("hex")}`;
  return downloadStep(folder, `installing Preloop's plugin for profile ${profile}`, () => [
    ...installExports(enrolment, secrets),
    installTools(machine),
    hostScript("preloop/sum"),
    hostScript("preloop/install", { target, packages: enrolment.packages.join(" ") }),
  ]);
}

/** The `preloop-verify` command exists only if Hermes has loaded the plugin with this profile's settings. */
export function verify(profile: string, hermesHome: string, flags: "--offline"[] = []): Step {
  const doing = `verifying Preloop's plugin for profile ${profile}`;
  return {
    doing,
    async run(host) {
      const command = sh`env HERMES_HOME=${hermesHome} ${host.layout.hermes} -p ${profile} preloop-verify ${flags}`;
      const script = inSandbox(host.target, profile, command);
      const output = await host.run(doing, script).catch((error: unknown) => {
        // Hermes answers a command that it does not know with pages of usage.
        if (error instanceof ScriptError && error.code === 2) return "";
        throw error;
      });
      if (/^preloop verified$/m.test(output)) return;
      throw new FleetError(`Hermes did not load Preloop's plugin for profile ${profile}, so tools would run ungated.`);
    },
  };
}
