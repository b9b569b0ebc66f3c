import { fileURLToPath } from "node:url";
import { locate } from "../spec/fields.js";
import type { Download } from "./host/steps.js";
import { engineOf, type LocalModelSpec } from "./schema.js";

type Model = LocalModelSpec["model"];

/** A file's name on the host does not depend on its URL, so that a new mirror downloads nothing. */
const singleFile = "model.gguf";

export const ggufPart = /-(\d{5})-of-(\d{5})\.gguf$/;

export function sourceOf(url: string, home: string): string {
  return url.startsWith("file:///") && !/%(?![0-9a-f]{2})|%2f/i.test(url) ? fileURLToPath(url) : locate(url, home);
}

export function filesOf({ url, sha256 }: Model, home: string): Record<string, Download> {
  const source = sourceOf(url, home);
  if (typeof sha256 === "string") return { [singleFile]: { url: source, sha256 } };
  const [, folder, query] = /^(http[^?]*|.*)(.*)$/.exec(source)!;
  const below = (name: string): string => `${folder!.replace(/\/+$/, "")}/${name}${query}`;
  return Object.fromEntries(Object.entries(sha256).map(([name, hash]) => [name, { url: below(name), sha256: hash }]));
}

export function fileNamesOf({ sha256 }: Model): string[] {
  return typeof sha256 === "string" ? [singleFile] : Object.keys(sha256).sort();
}

/** The name that requests use. MLX would treat any name but `default_model` as another model to load. */
export function modelNameOf(spec: LocalModelSpec, platform: string): string {
  return engineOf(spec, platform) === "mlx" ? "default_model" : nameOf(spec.model);
}

/** The last part of the URL, or the name of a folder's first GGUF file, without its endings. */
function nameOf(model: Model): string {
  const file =
    typeof model.sha256 === "string" ? model.url.replace(/\?.*/, "").split("/").at(-1) : fileNamesOf(model)[0];
  const name = file?.replace(ggufPart, "").replace(/\.gguf$/, "");
  return name?.replace(/[^\w.+-]+/g, "-").replace(/^-+/, "") || "local";
}
