import * as z from "zod";
import { namesIn, planOwnedFile, type FileItem, type Kind } from "../../../src/converge/index.js";
import { renderTemplate } from "../../../src/templates.js";

/** Files whose whole content we manage. The manifest records the hash of each. */
export const files: Kind<Record<string, FileItem>, Record<string, string>> = {
  section: "files",
  applied: z.record(z.string(), z.string()),

  probes: (declared, applied) => namesIn(declared, applied).map((file) => ({ file })),

  plan(declared = {}, applied = {}, planning) {
    for (const path of namesIn(declared, applied)) {
      const item = declared[path];
      if (planning.earlier.claims.includes(path)) {
        const problem = `${path} is one of hermes-fleet's own files.`;
        planning.plan.refuse(problem, "take it out of files.");
      }
      const file = {
        label: { kind: "file", item: path },
        path,
        declared: item && { ...item, content: () => contentOf(item) },
        appliedSha256: applied[path],
      };
      planOwnedFile(file, planning);
    }
    return Object.fromEntries(Object.entries(declared).map(([path, item]) => [path, item.sha256]));
  },
};

export function contentOf(item: FileItem): string {
  return renderTemplate(item.template, item.values);
}
