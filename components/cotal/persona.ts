import { parse } from "yaml";
import { FleetError } from "../../src/errors.js";
import { isMap, type JsonMap } from "../../src/json.js";
import { readBytes, readText, type Pinned } from "../spec/project-files.js";
import type { SeatSpec } from "./schema.js";

/** Pins a seat's persona file, and refuses one that Cotal would not launch the seat with. */
export function pinPersona(source: string, seat: SeatSpec, root: string): Pinned {
  const problem = personaProblem(readText(root, source).text, seat);
  if (problem) throw new FleetError(`${source} ${problem}`);
  return { source, sha256: readBytes(root, source).sha256 };
}

function personaProblem(text: string, { profile, model }: Partial<SeatSpec>): string | undefined {
  const [, head = "", prompt = ""] = /^---\n(.*?)\n---(?:\n(.*))?$/s.exec(text) ?? [];
  const { name, agent = "hermes", model: ownModel } = frontMatter(head);
  if (typeof name !== "string" || !name) {
    return 'must start with YAML front matter that has a name, as in the three lines "---", "name: scout" and "---"';
  }
  if (agent !== "hermes") return "is for another agent than Hermes; write agent: hermes, or leave that key out";
  if (profile && prompt.trim()) {
    return `has prompt text, which Cotal refuses on an adopted profile; keep only the front matter, and make the text the persona of profile ${profile}`;
  }
  return profile || model || ownModel ? undefined : "names no model, which a managed seat needs; set the seat's model";
}

function frontMatter(text: string): JsonMap {
  try {
    const data: unknown = parse(text, { logLevel: "error" });
    return isMap(data) ? (data as JsonMap) : {};
  } catch {
    return {};
  }
}
