import { causeOf, namesIn, PlanPart, scriptStep } from "../../../src/converge/index.js";
import type { Host, Kind, Layout, Step } from "../../../src/converge/index.js";
import { planAsRoot, whileArmed } from "../../../src/converge/managers/launchd/guard.js";
import { FleetError } from "../../../src/errors.js";
import { sh } from "../../../src/shell.js";
import { awakeCheck } from "./awake.js";
import { parseSettings, pmsetSchema, showSettings, type PmsetKey, type PmsetSettings } from "./pmset-settings.js";
import { rebootCheck } from "./reboot.js";

interface Setting {
  key: PmsetKey;
  from: number;
  to: number;
}

// Original values are kept outside the manifest, and before the change, so that no failure can lose them.
const originalOf = ({ root }: Layout, key: string): string => `${root}/pmset/${key}`;
const readOriginals = (layout: Layout): string => sh`
  for file in ${originalOf(layout, "")}*; do ! read -r value <"$file" || echo "\${file##*/} $value"; done`;

declare module "../../../src/converge/declaration.js" {
  interface Items {
    /** A Mac's power settings on mains power. */
    pmset?: PmsetSettings;
  }
}

/** A Mac's power settings. Each goes back to what it was before we first declared it. */
export const pmset: Kind<PmsetSettings, PmsetSettings> = {
  section: "pmset",
  status: [rebootCheck, awakeCheck],
  irreversible: (value) => [{ what: "the power settings", value }],
  applied: pmsetSchema,

  probes: (declared, applied, { layout }) =>
    (declared ?? applied) ? [{ script: showSettings }, { script: readOriginals(layout) }] : [],

  plan(declared, applied, { observed, plan, layout }) {
    if (!declared && !applied) return undefined;
    if (!observed.succeeded(showSettings)) throw new FleetError("pmset does not show this Mac's power settings.");
    const current = parseSettings(observed.output(showSettings));
    const originals = observed.output(readOriginals(layout));
    const settings: Setting[] = [];

    for (const key of namesIn(declared, applied) as PmsetKey[]) {
      const [wanted, last, from] = [declared?.[key], applied?.[key], current[key]];
      const original = new RegExp(`^${key} (\\d{1,9})$`, "m").exec(originals)?.[1];
      const change = {
        kind: "pmset",
        item: "pmset",
        key,
        observed: from,
        cause: causeOf(last?.toString(), from?.toString()),
      };
      if (wanted === undefined) {
        if (original === undefined || from === undefined) continue;
        plan.changes.push({ ...change, action: "change", cause: "pending", declared: Number(original) });
        plan.steps.tidy.push(scriptStep(`forgetting pmset ${key}`, sh`rm -f ${originalOf(layout, key)}`));
        settings.push({ key, from, to: Number(original) });
        continue;
      }
      plan.claims.push(`pmset ${key}`);
      if (from === wanted) continue;
      plan.changes.push({ ...change, action: "change", declared: wanted, at: ["pmset", key] });
      if (from === undefined) plan.refusals.push(unsupported(key));
      else settings.push({ key, from, to: wanted });
      if (from !== undefined && original === undefined) noteOriginal(key, last ?? from, plan, layout);
    }
    planSettings(
      settings.filter(({ from, to }) => from !== to),
      plan,
    );
    return declared;
  },
};

function unsupported(key: string): FleetError {
  return new FleetError(`this Mac has no power setting ${key}.`, `set pmset.${key} to null for this host.`);
}

function noteOriginal(key: string, value: number, plan: PlanPart, layout: Layout): void {
  const [folder, file] = [originalOf(layout, ""), originalOf(layout, key)];
  plan.steps.stage.push({
    makes: file,
    ...scriptStep(`noting pmset ${key}`, sh`mkdir -p ${folder} && echo ${value} >${file} && flush ${file}`),
  });
}

function planSettings(settings: Setting[], plan: PlanPart): void {
  if (settings.length === 0) return;
  const back = settings.map(({ key, from, to }) => ({ key, from: to, to: from }));
  const change: Step = { doing: "changing the power settings", run: (host) => write(host, settings) };
  planAsRoot(plan, "pmset", change, back.map(commandFor));
}

const commandFor = ({ key, to }: Setting): string => sh`pmset ${key === "disablesleep" ? "-a" : "-c"} ${key} ${to} >&2`;

/** pmset can exit 0 having changed nothing, so each value is read back. */
async function write(host: Host, settings: Setting[]): Promise<void> {
  const unmet = async (): Promise<Setting[]> => {
    const current = parseSettings(await host.run("reading the power settings", showSettings));
    return settings.filter(({ key, to }) => current[key] !== to);
  };
  const commands = (await unmet()).map(commandFor);
  if (commands.length === 0) return;
  await host.runAsRoot("changing the power settings", [whileArmed(host.machine), ...commands].join("\n"));
  const [left] = await unmet();
  if (left)
    throw new FleetError(`pmset did not set ${left.key} to ${left.to}.`, "see whether a device profile fixes it.");
}
