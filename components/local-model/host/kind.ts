import * as z from "zod";
import { onMac, type Host, type Kind, type Layout, type Machine, type Planning } from "../../../src/converge/index.js";
import { FleetError, UnreachableError } from "../../../src/errors.js";
import { parseJson } from "../../../src/json.js";
import { sh } from "../../../src/shell.js";
import { describeNeed, factsSchema, refusalOf, type Demand, type Facts } from "./fit.js";
import { changeTo, keyPath, planKey } from "./key.js";
import { measure } from "./measure.js";
import { answerCheck } from "./proof.js";
import { factsPath, fetchWeights, installServer, prune, sealScript, type Server, type Weights } from "./steps.js";

export interface LocalModel {
  server: Server;
  weights: Weights;
  /** Absent on a parked host, where nothing has to fit. */
  demand?: Demand;
}

/** Each folder's seal (a hash that shows it is as verified) and the key's hash, as the server last loaded them. */
type Seals = Record<string, string>;

export const storeOf = ({ root }: Layout): string => `${root}/local-model`;

const hasStore = (layout: Layout): string => sh`[ -d ${storeOf(layout)} ]`;
const readSeal = (folder: string, machine: Machine): string => `(${sealScript(machine)}${sh`read_seal ${folder}`})`;
const readFacts = (weights: Weights): string => sh`head -c 1000000 ${factsPath(weights)}`;
const readMemory = (machine: Machine): string =>
  onMac(machine) ? "sysctl -n hw.memsize" : "read -r _ _size _ </proc/meminfo && echo $((_size * 1024))";

declare module "../../../src/converge/declaration.js" {
  interface Items {
    localModel?: LocalModel;
  }
}

/** A model's weights and the server for them, each in a folder that is named for its checksums. */
export const localModel: Kind<LocalModel, Seals> = {
  section: "localModel",
  status: [answerCheck],
  forecast: checkMemory,
  irreversible: (value) => [{ what: "the local model", value }],
  applied: z.record(z.string(), z.string()),

  probes(declared, _applied, { machine, layout }) {
    if (!declared) return [{ script: hasStore(layout) }];
    const { server, weights } = declared;
    const seals = [server, weights].map(({ folder }) => readSeal(folder, machine));
    const scripts = [...seals, readFacts(weights), readMemory(machine)];
    return [...scripts.map((script) => ({ script })), { file: keyPath(layout) }];
  },

  learn(declared, _applied, { observed, layout, redactor }) {
    if (declared) redactor.add(observed.file(keyPath(layout))?.bytes.toString().trim() ?? "");
  },

  plan(declared, applied = {}, planning) {
    const { plan, layout } = planning;
    const record = declared && {
      ...planFolders(declared, applied, planning),
      [keyPath(layout)]: planKey(applied[keyPath(layout)], planning),
    };
    const kept = Object.keys(record ?? {});
    const dropped = Object.keys(applied).filter((folder) => !kept.includes(folder));
    if (!declared && dropped.length === 0 && isLeftOver(planning)) dropped.push(storeOf(layout));
    // Leftover downloads are removed only after the confirmation, so they are not reported during a change.
    const reported = dropped.filter((item) => item !== storeOf(layout) || !planning.changing);
    for (const item of reported) plan.changes.push({ kind: "localModel", item, action: "remove", cause: "pending" });
    if (declared) plan.claims.push(storeOf(layout));
    if (declared || dropped.length > 0) plan.steps.tidy.push(prune(storeOf(layout), kept));
    return record;
  },
};

/** An apply that failed keeps its download for the next try, and no manifest records that. */
function isLeftOver({ target, manifests, observed, layout }: Planning): boolean {
  const isClaimed = manifests.others.some(({ claims }) => claims.includes(storeOf(layout)));
  return target.release !== undefined && !isClaimed && observed.succeeded(hasStore(layout));
}

function planFolders({ server, weights, demand }: LocalModel, applied: Seals, planning: Planning): Seals {
  const { plan, observed, machine } = planning;
  const memory = Number(observed.output(readMemory(machine)));
  if (!memory) plan.refuse("the size of the host's memory could not be read.");
  const refusalFor = (facts: Facts): FleetError | undefined => demand && refusalOf(facts, demand, memory);

  const [serverSeal, weightsSeal] = [server, weights].map(({ folder }) => planFolder(folder, applied, planning));
  const facts = weightsSeal ? parseJson(factsSchema, observed.output(readFacts(weights))) : undefined;
  if (facts) {
    const refusal = refusalFor(facts);
    if (refusal) plan.refusals.push(refusal);
  } else {
    // The weights are checked first, so that nothing else is installed for a model that does not fit.
    plan.steps.prepare.push(
      fetchWeights(weights, (measured) => {
        const refusal = refusalFor(measured);
        if (refusal) throw refusal;
      }),
    );
  }
  if (!serverSeal) plan.steps.prepare.push(installServer(server));
  return { [server.folder]: serverSeal ?? "", [weights.folder]: weightsSeal ?? "" };
}

/** Returns the folder's seal, if it is still valid. */
function planFolder(folder: string, applied: Seals, { plan, observed, machine }: Planning): string | undefined {
  const found = observed.output(readSeal(folder, machine)).trim();
  const seal = /^[0-9a-f]{64}$/.test(found) ? found : undefined;
  const last = applied[folder];
  if (seal && (!last || last === seal)) return seal;
  plan.changedPaths.push(folder);
  const state = seal ? "replaced since the server started" : found ? "changed since it was verified" : undefined;
  plan.changes.push({ ...changeTo(folder, found, last), declared: "as pinned", observed: state });
  return seal;
}

/** For a preview: judges a model that is yet to be downloaded by the first bytes at its source. It writes nothing. */
async function checkMemory(
  { weights, demand }: LocalModel,
  host: Host,
  { plan, earlier, observed }: Pick<Planning, "plan" | "earlier" | "observed">,
): Promise<void> {
  if (!demand || !earlier.changes.some(({ item, action }) => item === weights.folder && action === "add")) return;
  try {
    const sources = Object.entries(weights.files).map(([name, { url }]) => [name, url] as const);
    const { facts } = await measure(host, Object.fromEntries(sources), weights.main);
    const refusal = refusalOf(facts, demand, Number(observed.output(readMemory(host.machine))));
    if (refusal) plan.refusals.push(refusal);
    else plan.notes.push(`the model will fit in memory: ${describeNeed(facts, demand)}`);
  } catch (error) {
    if (error instanceof UnreachableError) throw error;
    // This is only a note, because the apply may succeed, for example by installing curl first.
    plan.notes.push(`whether the model fits in memory could not be checked: ${host.redacted(error).problem}`);
  }
}
