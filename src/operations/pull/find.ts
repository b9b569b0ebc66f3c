// Reads what there is to pull from one host. It takes no lock, and writes nothing there.
import picomatch from "picomatch";
import { agentsOn } from "../../../components/audit/host/agents.js";
import { Listing, surveyProbes } from "../../../components/audit/host/listing.js";
import { undeclaredIn } from "../../../components/audit/host/undeclared.js";
import { itemKinds } from "../../../components/audit/render.js";
import type { Controller, Target } from "../../converge/index.js";
import { FleetError, UnreachableError } from "../../errors.js";
import { defaultProfile } from "../../hermes/profile-folders.js";
import type { InventoryHost } from "../../inventory/load.js";
import { awayText, statusOfError } from "../host-status.js";
import { examine } from "../preview.js";
import { CannotPull, type Candidate, type Pulled, type Subject } from "./candidate.js";
import { contentCandidates } from "./content.js";
import { jobCandidates } from "./jobs.js";
import { isWritable } from "./project-paths.js";
import { settingCandidates } from "./settings.js";

export interface Choice {
  /** Inventory keys, which may have `*`. With none, all that is declared and was changed on the host. */
  items: string[];
  profile?: string;
}

export interface Found {
  host: string;
  profile: string;
  item: string;
  /** Absent for an item that was not chosen, or cannot be pulled. */
  pulled?: Pulled;
  problem?: string;
}

export interface HostFindings {
  host: string;
  found: Found[];
  /** Why the host could not be read. */
  problem?: string;
  isAway?: boolean;
}

export async function findOn(
  entry: InventoryHost,
  declared: Target,
  controller: Controller,
  choice: Choice,
): Promise<HostFindings> {
  const target: Target = { ...declared, survey: { ...declared.survey!, lists: [...itemKinds] } };
  try {
    const [inspection, host] = await examine(target, controller, {
      probes: surveyProbes(target.survey!),
      vendors: false,
    });
    const { observed, manifests, plan, ownerError } = inspection;
    if (ownerError) throw ownerError;
    const listing = new Listing(target.survey!, observed);
    const search = {
      target,
      manifests,
      observed,
      listing,
      root: controller.root,
      claims: [...plan.claims, ...(manifests.own?.claims ?? [])],
    };
    const agents = agentsOn(listing, search).filter(
      ({ profile, declaredBy }) => declaredBy !== "other" && profile === (choice.profile ?? profile),
    );
    const found: Found[] = [];
    for (const agent of agents) {
      const spec = agent.profile === defaultProfile ? entry.spec : entry.spec.profiles[agent.profile];
      const undeclared = spec ? undeclaredIn(agent, itemKinds, search) : [];
      found.push(...(await findIn({ entry, host, inspection, agent, spec, undeclared }, choice.items)));
    }
    return { host: entry.name, found };
  } catch (error) {
    const { status, problem = awayText() } = statusOfError(target, error, "unchecked");
    return { host: entry.name, found: [], problem, isAway: status === "away" };
  }
}

async function findIn(subject: Subject, items: string[]): Promise<Found[]> {
  const { entry, agent, host } = subject;
  const candidates = [...settingCandidates(subject, items), ...contentCandidates(subject), ...jobCandidates(subject)];
  const isNamed = picomatch(
    items.flatMap((item) => [item, `${item}.*`]),
    { bash: true, dot: true },
  );
  const found: Found[] = [];
  for (const candidate of candidates) {
    const label = { host: entry.name, profile: agent.profile, item: host.redactor.text(candidate.item) };
    const isChosen = items.length > 0 ? isNamed(candidate.item) : candidate.isDrift;
    const outcome = isChosen ? await read(candidate, subject, label.item) : {};
    const { keys = [], files = [] } = outcome.pulled ?? {};
    const hasNews = outcome.problem !== undefined || keys.length + files.length > 0;
    if (hasNews || (!isChosen && (candidate.isDrift || candidate.isUndeclared))) found.push({ ...label, ...outcome });
  }
  return found;
}

async function read(candidate: Candidate, subject: Subject, shown: string): Promise<Pick<Found, "pulled" | "problem">> {
  try {
    if (shown !== candidate.item) throw new CannotPull("its name looks like a secret");
    const pulled = await candidate.read();
    const outside = pulled.files?.find(({ file }) => !isWritable(subject, file));
    if (outside) throw new CannotPull(`${outside.file} is outside the project`);
    return { pulled };
  } catch (error) {
    if (!(error instanceof FleetError) || error instanceof UnreachableError) throw error;
    return { problem: subject.host.redactor.text(error.problem) };
  }
}
