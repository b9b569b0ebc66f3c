import { posix } from "node:path";
import * as z from "zod";

const secondsPer = { s: 1, m: 60, h: 3600 };

export const duration = z
  .string({ error: "must be a length of time with its unit, such as 90s or 5m" })
  .regex(/^\d{1,5}[smh]$/, "must be a length of time with its unit, such as 90s or 5m");

export function seconds(length: string): number {
  return Number.parseInt(length, 10) * secondsPer[length.at(-1) as keyof typeof secondsPer];
}

export const oneLine = z.string().regex(/^\P{Cc}*$/u, "must be one line, with no control characters");

export const hostPath = oneLine
  .regex(/^(\/|~\/)/, "must be a path on the host that starts with / or ~/")
  .refine((path) => !path.split("/").includes(".."), "must not contain ..")
  .refine((path) => !/[\s\\]\/*$/.test(path), "must not end in a space or a backslash");

/** Makes a `hostPath` absolute. */
export function expand(path: string, home: string): string {
  return posix.resolve(path.startsWith("~/") ? posix.join(home, path.slice(2)) : path);
}

export const isWithin = (path: string, folder: string): boolean => `${path}/`.startsWith(`${folder}/`);

export const variableName = z
  .string()
  .regex(/^[A-Za-z_]\w*$/, "must be a variable name: letters, digits and _, not starting with a digit");

export const sha256 = z.string().regex(/^[0-9a-f]{64}$/, "must be a SHA-256: 64 lower-case hex digits");

/** Where a host gets a file from. */
export const downloadSource = oneLine.regex(
  /^((https?|file):\/\/[^\s"\\]+$|\/|~\/)/,
  "must be a URL, or a path on the host that starts with / or ~/",
);

export function locate(source: string, home: string): string {
  return source.startsWith("~/") ? expand(source, home) : source;
}
