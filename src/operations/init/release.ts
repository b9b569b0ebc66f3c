// The release of Hermes that a new fleet starts on.
import { hermesSchema } from "../../../components/hermes/render.js";
import { catchingAsync, FleetError } from "../../errors.js";
import { GitError } from "../pins/git.js";
import { chooseRef, compareVersions, newestSupported } from "../pins/refs.js";
import { officialRepository, resolvePin, type Pin } from "../pins/upstream.js";

export interface ReleaseChoice {
  hermes?: string;
  commit?: string;
  pypi?: boolean;
}

export interface StartingRelease {
  /** The inventory's `hermes` key. */
  hermes: Pick<Pin, "version"> & Partial<Pick<Pin, "commit" | "branch">> & { method?: "pypi" };
  notes: string[];
}

/** Upstream's last release on PyPI, and the only one whose commit we know without asking. */
const builtIn = { version: "0.19.0", commit: "3ef6bbd201263d354fd83ec55b3c306ded2eb72a" };

/** A firewall that drops packets should not delay the first command for long. */
const upstream = { url: officialRepository, answerWithinMs: 20_000 };

export async function chooseRelease({ hermes, commit, pypi }: ReleaseChoice): Promise<StartingRelease> {
  const version = hermes?.replace(/^v/, "");
  const assumed = { version: version ?? builtIn.version, commit: commit ?? builtIn.commit };
  const [issue] = hermesSchema.safeParse(assumed).error?.issues ?? [];
  if (issue) throw new FleetError(`${issue.path[0] === "commit" ? "--commit" : "--hermes"} ${issue.message}.`);

  if (pypi) {
    const notes = version ? [] : [`pinned Hermes ${builtIn.version}, the last release that upstream put on PyPI.`];
    return { hermes: { version: assumed.version, method: "pypi" }, notes };
  }
  if (version && (commit || version === builtIn.version)) return { hermes: assumed, notes: [] };
  if (version) return ofVersion(version);
  return commit ? ofCommit(commit) : newest();
}

async function newest(): Promise<StartingRelease> {
  const pin = await catchingAsync(FleetError, resolvePin(upstream, newestSupported));
  if (!(pin instanceof FleetError)) return pinned(pin, ", the newest release that hermes-fleet supports");
  const note = [
    `pinned Hermes ${builtIn.version}, an older release, because upstream could not give the newest.`,
    pin.problem,
    "To move on, run `hermes-fleet pin` with a release's tag once git reaches upstream or a mirror.",
  ];
  return { hermes: builtIn, notes: [note.join("\n  ")] };
}

async function ofVersion(version: string): Promise<StartingRelease> {
  const chooseTag = (refs: string[]): string => chooseRef(refs, `v${version}`);
  const pin = await catchingAsync(FleetError, resolvePin(upstream, chooseTag));
  if (!(pin instanceof FleetError)) return pinned(pin);
  const orPypi = compareVersions(version, builtIn.version) < 0 ? ", or --pypi" : "";
  throw new FleetError(
    `The commit of Hermes ${version} was not found. ${pin.problem}`,
    `check the version, or add --commit with that release's commit${orPypi}.`,
  );
}

async function ofCommit(commit: string): Promise<StartingRelease> {
  const pin = await catchingAsync(FleetError, resolvePin(upstream, commit));
  if (!(pin instanceof FleetError)) return pinned(pin);
  const { problem } = pin;
  if (!(pin instanceof GitError)) throw new FleetError(problem, "check it, or add --hermes with its version.");
  const note = [
    `took the commit to be Hermes ${builtIn.version}, because upstream could not give its version.`,
    problem,
    "If it is another, correct hermes.version in inventory/fleet.yaml.",
  ];
  return { hermes: { version: builtIn.version, commit }, notes: [note.join("\n  ")] };
}

function pinned({ version, commit, branch }: Pin, why = ""): StartingRelease {
  return { hermes: { version, commit, branch }, notes: [`pinned Hermes ${version}${why}.`] };
}
