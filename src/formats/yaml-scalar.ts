// Reads and writes scalars as PyYAML does. The yaml package's own 1.1 schema differs on `y`, `1e3`, `09` and more.
import { FleetError } from "../errors.js";

/** A type that JSON lacks is tagged, as in `{ "!!timestamp": "2026-01-01" }`, so it equals no string or number. */
export type ScalarValue = string | number | boolean | null | { [tag: string]: string };

const DATE = /^(\d{4})-(\d\d)-(\d\d)$/;
const DATE_AND_TIME =
  /^(\d{4})-(\d\d?)-(\d\d?)(?:[Tt]| +)(\d\d?):(\d\d):(\d\d)(?:\.\d*)?(?: *(?:Z|[-+]\d\d?(?::\d\d)?))?$/;
const TRUE = /^(?:yes|Yes|YES|true|True|TRUE|on|On|ON)$/;

const PLAIN_TYPES: [type: string, pattern: RegExp][] = [
  ["null", /^(?:~|null|Null|NULL|)$/],
  ["bool", TRUE],
  ["bool", /^(?:no|No|NO|false|False|FALSE|off|Off|OFF)$/],
  ["int", /^[-+]?(?:0b[01_]+|0x[\da-fA-F_]+|0[0-7_]*|[1-9][\d_]*(?::[0-5]?\d)*)$/],
  ["float", /^(?:[-+]?\d[\d_]*\.|\.\d)[\d_]*(?:[eE][-+]\d+)?$/],
  ["float", /^[-+]?\d[\d_]*(?::[0-5]?\d)+\.[\d_]*$/],
  ["float", /^(?:[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))$/],
  ["timestamp", DATE],
  ["timestamp", DATE_AND_TIME],
  ["merge", /^<<$/],
  ["value", /^=$/],
];

export function typeOfPlain(text: string): string {
  return PLAIN_TYPES.find(([, pattern]) => pattern.test(text))?.[0] ?? "str";
}

/** Gives `undefined` where the text is no value of that type, or the type is not one that Hermes loads. */
export function readScalar(type: string, text: string): ScalarValue | undefined {
  if (type === "str") return text;
  if (type === "binary") return { "!!binary": text };
  const plainType = typeOfPlain(text);
  if (type === "float" && (plainType === "float" || /^[-+]?\d+$/.test(text))) return readFloat(text);
  if (type !== plainType) return undefined;
  if (type === "null") return null;
  if (type === "bool") return TRUE.test(text);
  if (type === "int") return readInteger(text);
  return type === "timestamp" && isOnCalendar(text) ? { "!!timestamp": text } : undefined;
}

function readInteger(text: string): ScalarValue | undefined {
  const digits = text.replace(/[-+_]/g, "").replace(/^0(?=\d)/, "0o");
  if (/^0[bx]$/.test(digits)) return undefined;
  const size = digits.split(":").reduce((sum, part) => sum * 60n + BigInt(part), 0n);
  const value = text.startsWith("-") ? -size : size;
  return Number.isSafeInteger(Number(value)) ? Number(value) : { "!!int": String(value) };
}

function readFloat(text: string): ScalarValue {
  const parts = text.replace(/^[-+]|_/g, "").split(":");
  const size = parts.reverse().reduce((sum, part, place) => sum + Number(part) * 60 ** place, 0);
  if (!Number.isFinite(size)) return { "!!float": text };
  return text.startsWith("-") && size !== 0 ? -size : size;
}

function isOnCalendar(text: string): boolean {
  const fields = (DATE.exec(text) ?? DATE_AND_TIME.exec(text) ?? []).slice(1).map(Number);
  const [year = 0, month = 0, day = 0, hour = 0, minute = 0, second = 0] = fields;
  const date = new Date(Date.UTC(year, month - 1, day));
  return year > 0 && date.getUTCMonth() === month - 1 && hour < 24 && minute < 60 && second < 60;
}

export function writeScalar(value: string | number | boolean | null): string {
  if (typeof value === "string") return quote(value);
  if (typeof value !== "number" || Number.isSafeInteger(value)) return String(value);
  // PyYAML reads 1e+21 as a string unless it has a decimal point.
  return String(value).replace(/^-?\d+(?=e|$)/, "$&.0");
}

export function writeKey(key: string): string {
  // ruamel.yaml, in later Hermes releases, also takes y and n for booleans.
  return /^_?[a-z][\w-]*$/i.test(key) && !/^[yn]$/i.test(key) && typeOfPlain(key) === "str" ? key : quote(key);
}

function quote(text: string): string {
  if (/\p{Surrogate}/u.test(text)) {
    throw new FleetError("a value contains half of a Unicode character, which YAML cannot store", "correct the value.");
  }
  return JSON.stringify(text).replace(
    /[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g,
    (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}
