// A restored home is built and checked beside the one in use, so that replacing that one takes only renames.
import { posix } from "node:path";
import * as z from "zod";
import type { Archive } from "../../../components/backups/host/archives.js";
import { backupsOf, longestCopyMs, ProgramProblem, runProgram } from "../../../components/backups/host/program.js";
import { boundsOf } from "../../converge/bounds.js";
import { observe, type Host, type Move } from "../../converge/index.js";
import { FleetError } from "../../errors.js";
import { BrokenFileError, parseSettingsFile } from "../../formats/index.js";
import { defaultProfile, parkedFolder, servedFolder } from "../../hermes/profile-folders.js";
import { sh } from "../../shell.js";
import type { Bytes } from "./age.js";
import { upload } from "./transfer.js";

/** An archive that is already on the host, or one that is sent to it. */
export type Source = { name: string } & ({ archive: Archive } | { read(): Bytes | Promise<Bytes> });

/** An archive from `hermes backup` says nothing of where it came from. */
const unpackedSchema = z.object({
  host: z.string().nullish().catch(undefined),
  takenAt: z.number().optional().catch(undefined),
  userHome: z.string().optional().catch(undefined),
  files: z.number(),
  hasExternal: z.boolean(),
  linksLeftOut: z.array(z.string()),
});

export type Unpacked = z.infer<typeof unpackedSchema>;

const slow = { timeoutMs: longestCopyMs };

export class Staging {
  readonly notes: string[] = [];
  /** This folder has only a copy of an archive's content, and so may be removed at any time. */
  private readonly scratch: string;
  /** Once the swap is near, the agent may come to write here. Nothing in it is ever removed. */
  readonly folder: string;

  private constructor(
    private readonly host: Host,
    /** The Hermes home, with links resolved. */
    private readonly home: string,
    /** The folder that is replaced: the home, or a profile's. */
    private readonly destination: string,
    private readonly profile: string | undefined,
    /** The folder beside the home, with links resolved. */
    restores: string,
  ) {
    this.scratch = `${restores}/unfinished`;
    this.folder = `${restores}/${new Date().toISOString().replace(/[-:]/g, "")}`;
  }

  static async on(host: Host, profile?: string): Promise<Staging> {
    const declared = backupsOf(host).home;
    const script = sh`
      mkdir -p ${posix.dirname(declared)}
      if [ -d ${declared} ]; then require_place ${declared} find_real; else require_place ${declared}; fi
      printf '%s\\n' "$real"
      require_place "$real.restores" find_real
      printf '%s\\n' "$real"
      if exists ${parkedFolder(declared, profile ?? defaultProfile)}; then echo parked; fi`;
    const [home = "", restores = "", parked] = (await host.run("finding the home", script)).split("\n");
    const isSecondary = profile !== undefined && profile !== defaultProfile;
    const destination = isSecondary ? (parked ? parkedFolder : servedFolder)(home, profile) : home;
    return new Staging(host, home, destination, profile, restores);
  }

  /** Refuses an archive that is not wholly sound. It changes nothing in the home. */
  async build(source: Source): Promise<Unpacked> {
    const { host, scratch, profile } = this;
    await host.run("making room beside the home", sh`remove_tree ${scratch} && enter ${scratch}`, slow);
    const archive = "archive" in source ? `${backupsOf(host).folder}/${source.archive.name}` : `${scratch}/archive.zip`;
    host.progress("checking the archive");
    const sha256 = "archive" in source ? source.archive.sha256 : await upload(host, await source.read(), archive);
    try {
      const { releases } = host.layout;
      const args = { archive, into: scratch, present: this.destination, releases, profile, sha256 };
      const unpacked = unpackedSchema.parse(await runProgram(host, "unpacking the archive", "unpack", args));
      await this.checkSettings();
      this.noteWhatIsLeftOut(unpacked);
      return unpacked;
    } catch (error) {
      if (!(error instanceof ProgramProblem)) throw error;
      throw new FleetError(`${source.name} cannot be restored: ${error.problem}. Nothing was stopped or replaced.`);
    }
  }

  async discard(): Promise<void> {
    const script = sh`remove_tree ${this.scratch}; rmdir ${posix.dirname(this.scratch)} 2>/dev/null || true`;
    await this.host.run("removing the unpacked archive", script, slow);
  }

  async makeReady(): Promise<void> {
    const { scratch, home } = this;
    const script = sh`
      enter ${scratch}
      rm -f archive.zip
      # A profile that has been parked or removed since the backup stays that way.
      for parked in ${home}/profiles/.off/*; do
        profiles=${scratch}/restored/profiles name=\${parked##*/}
        if [ ${this.profile ?? ""} = '' ] && [ -d "$parked" ] && [ -d "$profiles/$name" ] && ! exists "$profiles/.off/$name"; then
          mkdir -p "$profiles/.off" && mv "$profiles/$name" "$profiles/.off/$name"
        fi
      done
      flush_tree ${scratch}
      enter ${posix.dirname(scratch)}
      move_over unfinished ${posix.basename(this.folder)}`;
    await this.host.run("readying the restored data", script, slow);
  }

  /** Call this after the writers have stopped, because until then a token may rotate. */
  async keepLogins(): Promise<void> {
    const { host, home, destination, profile } = this;
    const args = {
      present: destination,
      declared: backupsOf(host).home + destination.slice(home.length),
      restored: `${this.folder}/restored`,
      whole: profile === undefined,
      bounds: boundsOf(host.machine, host.target),
    };
    const kept = z.array(z.string()).parse(await runProgram(host, "keeping logins", "keep-logins", args));
    this.notes.push(...kept.map((path) => `${path} holds a rotating login, so it was not replaced by the archive's`));
  }

  /** Call this after the writers have stopped, because until then they may create the folders. */
  async moves(): Promise<Move[]> {
    const { destination, kept, home } = this;
    const [hasDestination, hasProfiles] = [sh`exists ${destination}`, sh`exists ${`${home}/profiles`}`];
    const observed = await observe(this.host, [{ script: hasDestination }, { script: hasProfiles }]);
    const keepsNeighbours = this.profile === defaultProfile && observed.succeeded(hasProfiles);
    return [
      ...(observed.succeeded(hasDestination) ? [{ from: destination, to: kept }] : []),
      { from: `${this.folder}/restored`, to: destination },
      ...(keepsNeighbours ? [{ from: `${kept}/profiles`, to: `${home}/profiles` }] : []),
      ...(await this.keptDownloads()),
    ];
  }

  /** PM's dependencies work only at the path where they were built. As moves, they go back in a rollback too. */
  private async keptDownloads(): Promise<Move[]> {
    const { host, home, destination, kept, profile } = this;
    const restored = `${this.folder}/restored`;
    const args = { home, releases: host.layout.releases, present: destination, restored, profile };
    const pairs = z
      .array(z.tuple([z.string(), z.string()]))
      .parse(await runProgram(host, "finding downloads", "find-kept", args));
    return pairs.map(([from, to]) => ({ from: `${kept}/${from}`, to: `${destination}/${to}` }));
  }

  /** Where what was there goes. */
  get kept(): string {
    return `${this.folder}/replaced`;
  }

  /** Declared keys are written into these files next, so one that does not parse would fail the restore later. */
  private async checkSettings(): Promise<void> {
    const restored = `${this.scratch}/restored`;
    const names = ["config.yaml", ".env"];
    const probes = names.map((name) => ({ file: `${restored}/${name}` }));
    const observed = await observe(this.host, probes);
    for (const name of names) {
      const file = parseSettingsFile(name, observed.file(`${restored}/${name}`)?.bytes);
      if (!(file instanceof BrokenFileError)) continue;
      throw new ProgramProblem(`its ${name} is broken at line ${file.line}: ${file.reason}`);
    }
  }

  /** Only declared keys are rewritten, so a path that the agent or its user set may still lead to the old machine. */
  async noteStalePaths({ userHome }: Unpacked): Promise<void> {
    if (!userHome || userHome === this.host.machine.home) return;
    const script = sh`
      for agent in ${this.home} ${this.home}/profiles/* ${this.home}/profiles/.off/*; do
        for file in "$agent/config.yaml" "$agent/.env" "$agent/cron/jobs.json"; do
          if read_small "$file" | grep -qF -e ${`${userHome}/`}; then printf '%s\\n' "$file"; fi
        done
      done`;
    const files = (await observe(this.host, [{ script }])).output(script).split("\n").filter(Boolean);
    this.notes.push(...files.map((file) => `${file} still names a path in ${userHome}`));
  }

  private noteWhatIsLeftOut({ hasExternal, linksLeftOut }: Unpacked): void {
    this.notes.push(
      ...linksLeftOut.map((link) => `a link that leads out of the restored folder was not made: ${link}`),
    );
    if (!hasExternal) return;
    const place = `${this.folder}/_external`;
    this.notes.push(
      `memory providers' files belong outside the home, so they wait in ${place}; copy them to ~ if needed`,
    );
  }
}
