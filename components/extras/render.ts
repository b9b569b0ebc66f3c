import type { Items } from "../../src/converge/declaration.js";
import { layoutOf } from "../../src/converge/layout.js";
import { defaultProfile } from "../../src/hermes/profile-folders.js";
import type { JsonMap } from "../../src/json.js";
import { findProject } from "../../src/project.js";
import { sandboxOfCommand } from "../sandbox/service.js";
import { renderService, serviceFrom } from "../service/render.js";
import { combine } from "../spec/combine.js";
import type { Place } from "../spec/feature.js";
import { expand, seconds } from "../spec/fields.js";
import { pin, readBytes, readText } from "../spec/project-files.js";
import { varsOf } from "../spec/vars.js";
import type { InstallerItem } from "./host/installers.js";
import type { SuppliedFile } from "./host/supplied-files.js";
import type { ExtrasSpec, FilesSpec, InstallerSpec } from "./schema.js";

export function extras(spec: ExtrasSpec & { vars?: JsonMap }, place: Place): Items {
  const { files = {}, services = {}, installers = {} } = spec;
  const vars = varsOf(place, defaultProfile, spec);
  const { machine } = place;
  const layout = layoutOf(machine);
  const rendered = Object.entries(services).map(([name, spec]) => {
    const { localNetwork, systemd, launchd } = spec;
    const service = serviceFrom({ ...spec, name }, machine);
    service.sandbox = sandboxOfCommand(service.command, place);
    const program = service.command[0]!;
    // A service that runs `hermes` restarts with each new release, because a later update deletes the old one.
    const release = [`${machine.home}/.local/bin/hermes`, layout.hermes].includes(program) ? [layout.current] : [];
    const watches = [program, ...release, ...spec.watches.map((path) => expand(path, machine.home))];
    return renderService({ ...service, localNetwork, systemd, launchd, watches, setting: `services.${name}` }, place);
  });
  const scripts = Object.entries(installers).map(([name, spec]): Items => ({
    installers: {
      [name]: { ...installerItem(spec, place.root, vars), ...(spec.when === "before" && { before: true }) },
    },
  }));
  return combine([renderFiles(files, place, vars), ...rendered, ...scripts]);
}

export function installerItem(spec: InstallerSpec, root?: string, vars?: JsonMap): InstallerItem {
  const textOf = (script: InstallerSpec["create"]): string =>
    typeof script === "string" ? script : readText(root ?? findProject(), script.source, vars).text;
  const { create, update, check, triggers, env, asRoot, timeout } = spec;
  return {
    create: textOf(create),
    update: update && textOf(update),
    delete: spec.delete && textOf(spec.delete),
    check: check && textOf(check),
    triggers,
    env,
    asRoot,
    timeoutSeconds: seconds(timeout),
  };
}

export function renderFiles(
  files: FilesSpec,
  { machine, root }: Pick<Place, "machine" | "root">,
  vars?: JsonMap,
): Items {
  const entries = Object.entries(files).map(
    ([path, one]) => [expand(path, machine.home), fileOf(one, root, vars)] as const,
  );
  return entries.length > 0 ? { suppliedFiles: Object.fromEntries(entries) } : {};
}

function fileOf({ content = "", source, mode }: FilesSpec[string], root?: string, vars?: JsonMap): SuppliedFile {
  const digits = mode?.slice(-3);
  if (!source) return { mode: digits ?? "600", content };
  const file = readBytes(root ?? findProject(), source, vars);
  return { mode: digits ?? (file.executable ? "700" : "600"), ...pin(source, file) };
}
