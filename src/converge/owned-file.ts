import { structuredPatch } from "diff";
import { sha256 } from "../hash.js";
import { actionOf, causeOf, type Change } from "./change.js";
import type { Planning } from "./kind.js";

/** How changes to an item are reported. */
export type Label = Pick<Change, "kind" | "item" | "profile" | "setting" | "isOperatorsText">;

export interface OwnedFile {
  label: Label;
  path: string;
  declared?: { sha256: string; mode: string; content: () => string | Buffer };
  appliedSha256?: string;
  /** The file contains a secret, so neither its observed nor its declared text may be shown. */
  secret?: boolean;
  /** Someone else wrote the file, so a copy is kept even if it matches what was last applied. */
  adopted?: boolean;
}

/** Plans one file whose whole content we manage. Returns the change to its content, if there is one. */
export function planOwnedFile(file: OwnedFile, { observed, plan, redactor }: Planning): Change | undefined {
  const { label, path, declared, appliedSha256, secret, adopted } = file;
  const found = observed.file(path);
  const foundSha256 = found && sha256(found.bytes);
  if (declared) plan.claims.push(path);

  if (foundSha256 === declared?.sha256) {
    if (found && declared && found.mode !== declared.mode) {
      plan.changes.push(modeChange(label, declared.mode, found.mode, appliedSha256 !== undefined));
      plan.writes.push({ path, content: found.bytes, mode: declared.mode });
    }
    return undefined;
  }

  const content = declared?.content();
  const change: Change = {
    ...label,
    action: actionOf(declared, found),
    cause: causeOf(appliedSha256, foundSha256),
    diff:
      found && !secret && content !== undefined ? lineDiff(redactor.text(found.bytes.toString()), content) : undefined,
  };
  plan.changes.push(change);
  plan.replace({ path, content, mode: declared?.mode, keepCopy: found && (adopted || foundSha256 !== appliedSha256) });
  return change;
}

export function modeChange(label: Label, declared: string, observed: string, applied: boolean): Change {
  return { ...label, key: "mode", action: "change", cause: applied ? "edited" : "pending", declared, observed };
}

export function lineDiff(observed: string, declared: string | Buffer, maxEditLength = 400): string | undefined {
  if (observed.includes("\0") || declared.includes("\0")) return undefined;
  const patch = structuredPatch("", "", observed, declared.toString(), "", "", { context: 1, maxEditLength });
  return patch?.hunks.flatMap((hunk) => [`@@ line ${hunk.oldStart}`, ...hunk.lines]).join("\n");
}
