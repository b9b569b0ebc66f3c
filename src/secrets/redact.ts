import { isMap, type Json } from "../json.js";
import { findCredentials, isHarmless, looksSecret, type Range } from "./credentials.js";

export { looksSecret };

const REDACTED = "[redacted]";
/** A shorter secret would match ordinary text, so it is hidden only where it is the whole value. */
const SHORTEST = 4;
/** The minimum length for a part of a secret: one of its lines, or the middle of its base64. */
const SHORTEST_PART = 8;

/** Hides the secrets that it was given, and whatever else looks like a credential. */
export class Redactor {
  readonly #secrets = new Set<string>();
  /** Indexed by their first characters, so that a fleet's worth of secrets still costs one pass over the text. */
  readonly #spellings = new Map<string, Set<string>>();

  add(secret: string): void {
    if (secret === "" || this.#secrets.has(secret)) return;
    this.#secrets.add(secret);
    if (secret.length < SHORTEST) return;
    for (const spelling of spellingsOf(secret)) {
      const start = spelling.slice(0, SHORTEST);
      this.#spellings.set(start, (this.#spellings.get(start) ?? new Set<string>()).add(spelling));
    }
  }

  text(text: string): string {
    if (this.#secrets.has(text)) return REDACTED;
    const ranges = [...this.findKnown(text), ...findCredentials(text)].sort(([a], [b]) => a - b);
    let result = "";
    let shown = 0;
    for (const [start, end] of ranges) {
      if (start >= shown) result += text.slice(shown, start) + REDACTED;
      shown = Math.max(shown, end);
    }
    return result + text.slice(shown);
  }

  /** A copy of the value at this dotted key that is safe to show. */
  value(key: string, value: Json): Json {
    if (value === null || typeof value === "boolean") return value;
    if (Array.isArray(value)) return value.map((item, index) => this.value(flagName(value[index - 1]) ?? key, item));
    if (isMap(value)) {
      const entries = Object.entries(value);
      return Object.fromEntries(entries.map(([name, item]) => [this.text(name), this.value(`${key}.${name}`, item)]));
    }
    const text = String(value);
    if (looksSecret(key) && !isHarmless(text)) return REDACTED;
    const redacted = this.text(text);
    return redacted === text ? value : redacted;
  }

  private *findKnown(text: string): Generator<Range> {
    for (let start = 0; start + SHORTEST <= text.length; start++) {
      for (const spelling of this.#spellings.get(text.slice(start, start + SHORTEST)) ?? []) {
        if (text.startsWith(spelling, start)) yield [start, start + spelling.length];
      }
    }
  }
}

/** In a list of arguments, a flag such as `--token` marks the next argument as a secret. */
function flagName(argument: Json | undefined): string | undefined {
  return typeof argument === "string" && /^--[\w-]+$/.test(argument) && looksSecret(argument) ? argument : undefined;
}

function spellingsOf(secret: string): string[] {
  const json = JSON.stringify(secret).slice(1, -1);
  const url = encodeURIComponent(Buffer.from(secret).toString());
  const strictUrl = url.replace(/[!'()*]/g, (char) => `%${hex(char, 2).toUpperCase()}`);
  const whole = [
    secret,
    json,
    JSON.stringify(json).slice(1, -1),
    json.replace(/[\x7f-\uffff]/g, (char) => `\\u${hex(char, 4)}`),
    ...[/["\\]/g, /['\\]/g, /\\/g, /["\\$`]/g, /[^\w@%+=:,./-]/gu].map((special) => secret.replace(special, "\\$&")),
    ...[`'\\''`, `'"'"'`, `''`].map((quote) => secret.replaceAll("'", quote)),
    url,
    strictUrl,
    strictUrl.replaceAll("%20", "+"),
    strictUrl.replaceAll("%2F", "/"),
    new URLSearchParams({ s: secret }).toString().slice(2),
    Buffer.from(secret).toString("base64"),
    Buffer.from(secret).toString("base64url"),
  ];
  const parts = [...secret.split("\n").map((line) => line.trim()), ...embeddedBase64(secret)];
  return [...whole, ...parts.filter((part) => part.length >= SHORTEST_PART)];
}

/** Inside longer base64, such as Basic authentication, a secret can start at any of three alignments. */
function embeddedBase64(secret: string): string[] {
  return [0, 1, 2].flatMap((shift) => {
    const bytes = Buffer.from(" ".repeat(shift) + secret);
    const own = [Math.ceil((shift * 4) / 3), Math.floor((bytes.length * 4) / 3)];
    return [bytes.toString("base64").slice(...own), bytes.toString("base64url").slice(...own)];
  });
}

function hex(char: string, digits: number): string {
  return char.charCodeAt(0).toString(16).padStart(digits, "0");
}
