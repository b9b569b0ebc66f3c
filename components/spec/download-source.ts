import { expand, oneLine } from "./fields.js";

/** Where a host gets a file from. */
export const downloadSource = oneLine.regex(
  /^((https?|file):\/\/[^\s"\\]+$|\/|~\/)/,
  "must be a URL, or a path on the host that starts with / or ~/",
);

export function locate(source: string, home: string): string {
  return source.startsWith("~/") ? expand(source, home) : source;
}
