import { posix } from "node:path";
import * as z from "zod";
import { ownerOf, placeOf, type Kind } from "../../../src/converge/index.js";
import { BrokenFileError, formatOf, type SharedFile } from "../../../src/formats/index.js";
import { overlap } from "../render.js";
import { plannedBytes } from "./agents.js";
import { recordTaken, removeKeys } from "./key-removal.js";

/** Keys that an agent must not have. The `keys` kind reads their files. */
export const absent: Kind<Record<string, string[]>, string> = {
  section: "absent",
  applied: z.string(),
  irreversible: (taken) => [{ what: "the keys that were removed because they are declared absent", value: [taken] }],

  plan(declared = {}, applied, planning) {
    const { plan, observed, target, manifests, redactor, leaving } = planning;
    for (const [path, keys] of Object.entries(declared)) {
      const item = placeOf(path, observed);
      const file = parseIfSound(item, plannedBytes(item, planning));
      const sections = [target, ...manifests.others.map((other) => other.applied)];
      const owned = sections.flatMap((one) => Object.keys(one.keys?.[path] ?? {}));
      const present = keys.filter((key) => {
        const clash = owned.find((one) => overlap(one.replace(/\[.*/, ""), key));
        if (clash) plan.refuse(`${key} in ${path} is declared absent, but ${clash} is set.`, "take it out of absent.");
        return !clash && file?.get(key) !== undefined;
      });
      for (const key of present) {
        const label = { kind: "keys", item, key, ...ownerOf(posix.dirname(path)), setting: "absent" };
        plan.changes.push({
          ...label,
          action: "remove",
          cause: "edited",
          observed: redactor.value(key, file!.get(key)!),
        });
      }
      if (present.length > 0) removeKeys(path, present, planning);
    }
    return leaving ? undefined : recordTaken(applied, planning);
  },
};

/** The `keys` kind refuses a broken file. */
function parseIfSound(path: string, bytes: Buffer): SharedFile | undefined {
  try {
    return formatOf(path).parse(bytes);
  } catch (error) {
    if (error instanceof BrokenFileError) return undefined;
    throw error;
  }
}
