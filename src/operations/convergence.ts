import { joinPlans, PlanPart, type Host, type Plan, type Probe, type Write } from "../converge/index.js";
import type { Inspection, InspectOptions } from "../converge/inspect.js";
import { Issued } from "../converge/issued.js";
import { formatManifest, manifestFormat, manifestPath, type Manifest, type Owner } from "../converge/manifest.js";
import { canonical } from "../hash.js";
import { inspect } from "./inspect.js";
import { keepPrevious, previousPath } from "./recover/previous.js";
import { withdrawFromOurCopies, withdrawnBy } from "./secrets/copies.js";

export interface Goal extends Pick<InspectOptions, "leaving" | "replacesData"> {
  owner: Owner;
  writes?: Write[];
}

/** Whether the host's manifest already says what this owner would write. */
export function isRecorded({ manifests: { own }, record }: Inspection, owner: Owner): boolean {
  return canonical({ ...own, ...record, owner: withFleetId(owner, own) }) === canonical(own ?? null);
}

/** A shallow clone does not know its fleet's identity, and must not erase it. */
function withFleetId(owner: Owner, manifest?: Manifest): Owner {
  return owner.fleet || manifest?.owner.token !== owner.token ? owner : { ...owner, fleet: manifest.owner.fleet };
}

/** The plans of one run that makes a host match its declaration, with the records that go along. */
export class Convergence {
  readonly issued = new Issued();
  readonly notes: string[] = [];
  /** The inspections behind the first plan, which is from before any migration, and behind the latest. */
  private planned?: [first: Inspection, latest: Inspection];

  constructor(
    private readonly host: Host,
    private readonly goal: Goal,
  ) {}

  look(probes?: Probe[]): Promise<Inspection> {
    const { leaving, replacesData } = this.goal;
    return inspect(this.host, { leaving, replacesData, probes, vendors: true, issued: this.issued });
  }

  planFrom(found: Inspection): Plan {
    this.planned = [this.planned?.[0] ?? found, found];
    const records = new PlanPart();
    records.writes.push(...this.records(found));
    return joinPlans(found.plan, records);
  }

  /** Our own files that change with the host. What is kept for `rollback` leaves with it, and so does a hold. */
  records(found: Inspection): Write[] {
    const { layout } = this.host;
    const { scope } = this.host.target;
    const { owner, leaving, writes = [] } = this.goal;
    const { manifests, record } = found;
    const { own, others, damaged } = manifests;
    const [previous, path] = [previousPath(layout, scope), manifestPath(layout, scope)];
    if (leaving)
      return [{ path: previous }, ...(others.length === 0 ? [{ path: layout.hold }] : []), ...writes, { path }];
    const generation = (own?.generation ?? 0) + 1;
    const manifest: Manifest = {
      format: manifestFormat,
      scope,
      owner: withFleetId(owner, own),
      generation,
      ...record,
    };
    const content = formatManifest(manifest);
    return [...keepPrevious(previous, this.planned![0], record), ...writes, { path, content, keepCopy: damaged }];
  }

  /** Runs before the confirmation, so an interrupted run repeats it. Afterwards, nothing knows the old values. */
  async withdrawCopies(): Promise<void> {
    const [first, latest] = this.planned!;
    const withdrawn = withdrawnBy(first, latest.record);
    // A host that leaves may have copies from before any rotation that we remember.
    const all = this.goal.leaving ? { ...withdrawn, isOurs: undefined } : withdrawn;
    this.notes.push(...(await withdrawFromOurCopies(this.host, all)));
  }
}
