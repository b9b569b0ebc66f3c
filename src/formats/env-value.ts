import { isShortApiKey, shortestApiKey } from "../hermes/channels.js";

/** What Python counts as white space within a line, for use inside a character class. */
export const PYTHON_BLANK = String.raw`\t\v\f\x1c-\x20\x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000`;

const CHANGES_WHEN_BARE = new RegExp(`^['"#${PYTHON_BLANK}]|[${PYTHON_BLANK}](?:#|$)`);
// eslint-disable-next-line no-control-regex -- Python's splitlines() breaks at each of these
const PYTHON_LINE_BREAK = /[\n-\r\x1c-\x1e\x85\u2028\u2029]/;

/** Why Hermes could not load this value exactly from .env. The text follows the variable's name, and omits the value. */
export function envValueProblem(name: string, value: string, inProfile = false): string | undefined {
  if (/[\r\n]/.test(value)) return "contains a line break, and Hermes rewrites .env line by line";
  if (value.includes("\0")) return "contains a NUL character, which Hermes removes";
  if (/\p{Surrogate}/u.test(value)) return "contains half of a Unicode character, which UTF-8 cannot store";
  if (value.includes("${")) return 'contains "${", which Hermes expands as a variable however it is quoted';
  if (value.endsWith("\\")) return "ends in a backslash, which Hermes can take for an escaped closing quote";
  if (/_(KEY|TOKEN|SECRET)$/.test(name) && /\P{ASCII}/u.test(value)) {
    return "contains a character outside ASCII, which Hermes drops from a credential";
  }
  // A shared gateway reports healthy even if a profile's key is too short, so no later check would catch this.
  if (inProfile && name === "API_SERVER_KEY" && isShortApiKey(value)) {
    return `has fewer than ${shortestApiKey} characters, so Hermes would refuse every request for this profile`;
  }
  if (inProfile && !survivesLineParser(value)) {
    return "mixes quotes or line separators in a way that Hermes cannot read back from a secondary profile's .env";
  }
  return undefined;
}

/** Whether Hermes 0.19 reads this value exactly in a secondary profile, where it drops quotes but undoes no escapes. */
export function survivesLineParser(value: string): boolean {
  return !PYTHON_LINE_BREAK.test(value) && spellWithoutEscapes(value) !== undefined;
}

/** The text after `NAME=` from which python-dotenv reads exactly this value. */
export function spellEnvValue(value: string): string {
  return spellWithoutEscapes(value) ?? `"${value.replace(/["\\]/g, "\\$&")}"`;
}

function spellWithoutEscapes(value: string): string | undefined {
  if (/^[\w@%+=:,./-]*$/.test(value)) return value;
  if (!/'|\\(\\|$)/.test(value)) return `'${value}'`;
  if (!/"|\\([\\'abfnrtv]|$)/.test(value)) return `"${value}"`;
  return CHANGES_WHEN_BARE.test(value) ? undefined : value;
}
