import { FleetError } from "../../../errors.js";

export type PlistValue = string | number | boolean | PlistValue[] | PlistDict;
export interface PlistDict {
  [key: string]: PlistValue | undefined;
}

const entities: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;" };

export function xmlText(text: string): string {
  if (/[^\t\n\r\x20-\uD7FF\uE000-\uFFFD\u{10000}-\u{10FFFF}]/u.test(text)) {
    throw new FleetError(`${JSON.stringify(text)} holds a character that a plist cannot.`, "remove that character.");
  }
  return text.replace(/[&<>\r]/g, (character) => entities[character]!);
}

/** A value as XML, with one line for each key of a dictionary. Keys whose value is undefined are left out. */
export function plistXml(value: PlistValue): string {
  if (typeof value === "string") return `<string>${xmlText(value)}</string>`;
  if (typeof value === "boolean") return `<${value}/>`;
  if (typeof value === "number") return `<integer>${value}</integer>`;
  if (Array.isArray(value)) return `<array>${value.map(plistXml).join("")}</array>`;
  const lines = Object.entries(value).flatMap(([key, member]) =>
    member === undefined ? [] : `<key>${xmlText(key)}</key>${plistXml(member)}`,
  );
  return ["<dict>", ...lines, "</dict>"].join(lines.length > 1 ? "\n" : "");
}

export function perlString(text: string): string {
  // Perl drops a carriage return from the end of a source line, even within quotes.
  return `'${text.replace(/['\\]/g, "\\$&").replaceAll("\r", `'."\\r".'`)}'`;
}
