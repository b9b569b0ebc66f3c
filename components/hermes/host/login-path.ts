import * as z from "zod";
import { namesIn, type Kind } from "../../../src/converge/index.js";
import { sha256 } from "../../../src/hash.js";
import { sh } from "../../../src/shell.js";

const line = 'export PATH="$HOME/.local/bin:$PATH" # added by hermes-fleet, for the hermes command\n';
const alreadyThere = /^[^#\n]*(PATH|path)\+?=[^#\n]*\/\.local\/bin/m;

const isReadOnly = (path: string): string => sh`exists ${path} && [ ! -w ${path} ]`;

/** Shell start-up files, by absolute path, that must put `~/.local/bin` on the PATH. We own one line of each. */
export const loginPath: Kind<Record<string, true>, Record<string, true>> = {
  section: "loginPath",
  applied: z.record(z.string(), z.literal(true)),

  probes: (declared, applied) => namesIn(declared, applied).flatMap((file) => [{ file }, { script: isReadOnly(file) }]),

  plan(declared, applied, { observed, plan }) {
    for (const path of namesIn(declared, applied)) {
      const found = observed.file(path);
      // One character for each byte, so that the user's own lines come back as they were.
      const text = found?.bytes.toString("latin1") ?? "";
      const wanted = declared?.[path] === true;
      if (wanted ? alreadyThere.test(text) : !text.includes(line)) continue;
      if (observed.succeeded(isReadOnly(path))) {
        if (wanted) plan.notes.push(`${path} is read-only; to run hermes by name, put ~/.local/bin on the PATH there.`);
        continue;
      }
      const edited = wanted ? text.replace(/[^\n]$/, "$&\n") + line : text.replace(line, "");
      const cause = wanted && applied?.[path] ? "edited" : "pending";
      plan.changes.push({ kind: "file", item: path, key: "PATH", action: wanted ? "add" : "remove", cause });
      plan.replace({
        path,
        content: Buffer.from(edited, "latin1"),
        mode: found?.mode ?? "644",
        readAs: found ? sha256(found.bytes) : null,
      });
    }
    return declared;
  },
};
