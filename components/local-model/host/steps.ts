// Installs or repairs a server and its weights. Each step writes a seal last, so an interrupted one is redone.
import { posix } from "node:path";
import { downloadLimit, downloadStep, runWithRetries } from "../../../src/converge/download.js";
import { hostScript, scriptStep, systemOf, writeBytes } from "../../../src/converge/index.js";
import type { Machine, StagingStep, Step } from "../../../src/converge/index.js";
import { FleetError } from "../../../src/errors.js";
import { sh } from "../../../src/shell.js";
import { readPinned, readText, type Pinned } from "../../spec/project-files.js";
import { inGiB, type Facts } from "./fit.js";
import { measure } from "./measure.js";

export interface Download {
  /** A URL, or a path on the host. */
  url: string;
  sha256: string;
}

/** An archive of llama.cpp, or the requirements of MLX. */
export type Server = { folder: string } & (Download | { requirements: Pinned });

export interface Weights {
  folder: string;
  /** The model's files, by name. */
  files: Record<string, Download>;
  /** The file that holds the metadata. */
  main: string;
}

/** A stalled download ends by itself, so this only has to outlast a slow one. */
const weightsLimit = { timeoutMs: 12 * 60 * 60_000 };

export const factsPath = ({ folder }: Weights): string => `${folder}/facts.json`;
export const weightsPath = ({ folder }: Weights): string => `${folder}/files`;

export function sealScript(machine: Machine): string {
  return hostScript("local-model/seal", { system: systemOf(machine) });
}

export function installServer(server: Server): StagingStep {
  const { folder } = server;
  return downloadStep(folder, `installing ${"url" in server ? "llama.cpp" : "MLX"}`, ({ machine, controller }) => [
    sealScript(machine),
    hostScript("local-model/model-server", { folder }),
    sh`mkdir -p ${folder}`,
    ...("url" in server
      ? [sh`install_llama_cpp ${server.url} ${server.sha256}`]
      : installMlx(folder, server.requirements, controller.root)),
    sh`put_seal ${folder}`,
  ]);
}

function installMlx(folder: string, requirements: Pinned, root: string): string[] {
  const { text } = readPinned(readText, root, requirements) ?? {};
  if (text === undefined) {
    throw new FleetError(`${requirements.source} changed in the project while this run was under way.`, "apply again.");
  }
  return [hostScript("hermes/install-tools"), writeBytes(`${folder}/requirements.txt`, text), "install_mlx"];
}

/** `judge` may refuse, by throwing, before the download begins. */
export function fetchWeights(weights: Weights, judge: (facts: Facts) => void): StagingStep {
  const { folder, main } = weights;
  const files = Object.entries(weights.files).map(([name, file]) => ({
    ...file,
    name,
    path: `${weightsPath(weights)}/${name}`,
  }));
  return {
    makes: weights.folder,
    doing: "checking the model",
    async run(host) {
      const seal = sealScript(host.machine);
      const names = files.flatMap(({ name }) => [name, `${name}.part`]);
      const sift = [
        seal,
        removeOthers(weightsPath(weights), names),
        ...files.map(({ path, sha256 }) => sh`keep_if_sound ${path} ${sha256}; [ ! -f ${path} ] || echo ${sha256}`),
      ];
      const sound = await host.run("checking the model", sift.join("\n"), weightsLimit);
      const missing = files.filter(({ sha256 }) => !sound.includes(sha256));
      const sources = files.map((file) => [file.name, missing.includes(file) ? file.url : file.path] as const);
      const { facts, sizes } = await measure(host, Object.fromEntries(sources), main);
      judge(facts);

      const doing = `downloading the model (${inGiB(facts.bytes)})`;
      const fetch = [
        seal,
        sh`mkdir -p ${weightsPath(weights)}`,
        sh`kept=$(du -sk ${folder} | cut -f1)`,
        sh`need_space ${folder} $(((${Math.ceil(facts.bytes / 1024)} - kept) / 1024 + 1)) 'the model'`,
        ...files.map(
          ({ url, path, sha256, name }) =>
            sh`[ -f ${path} ] || download_resuming ${url} ${path} ${sha256} ${name} ${sizes.get(name)!}`,
        ),
        writeBytes(factsPath(weights), JSON.stringify(facts)),
        sh`put_seal ${folder}`,
      ];
      if (missing.length > 0) host.progress(doing);
      await runWithRetries(host, doing, fetch.join("\n"), weightsLimit);
    },
  };
}

/** Removes everything in the store but `keep`, including what earlier attempts left unfinished. */
export function prune(store: string, keep: string[]): Step {
  const names = keep.map((path) => posix.basename(path));
  const script = [removeOthers(store, names), sh`rmdir ${store} 2>/dev/null || true`].join("\n");
  return scriptStep("clearing away unused models and servers", script, downloadLimit);
}

function removeOthers(folder: string, names: string[]): string {
  return sh`
    for entry in ${folder}/* ${folder}/.[!.]*; do
      case ${`/${names.join("/")}/`} in */"\${entry##*/}"/*) ;; *) rm -rf "$entry" ;; esac
    done`;
}
