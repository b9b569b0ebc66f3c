// Finds what looks like a credential that nobody declared. Every pattern starts at a word's edge or a fixed marker
// and consumes what it scans, which keeps the search linear.

export type Range = [start: number, end: number];

const SECRET_WORD = /^(?:\w*(?:token|secret|passw(?:or)?d|passphrase|apikey)|authorization|credentials?|cookie)$/;
const SECRET_LAST_WORD = /^(?:key|pass|pwd|pat|auth|dsn)$/;
const OPEN_KEY = /^(?:public|pub|host|sort|cache|primary|record|idempotency)$/;

const VENDORS = [
  /(?<![\w-])(?:sk-|[sr]k_live_|xox[a-z]-|xapp-|gh[pousr]_|github_pat_|glpat-|gsk_|AIza)[\w-]{16,}/dg,
  /(?<![\w-])(?:xox[a-z]-\d[\w-]{6,}|(?:hf_|xai-)[A-Za-z0-9]{30,}|A[KS]IA[A-Z0-9]{16}\b)/dg,
  /(?<![\w-])eyJ[\w-]{4,}\.[\w-]{4,}\.[\w-]*/dg,
  // Telegram's bot token, also inside its API's URLs, and Discord's.
  /(?<![\w-])(?:bot)?(\d{6,12}(?::|%3A)[\w-]{30,})/dg,
  /(?<![\w-])[MNO][\w-]{23,27}\.[\w-]{6}\.[\w-]{27,}/dg,
  /(?:hooks\.slack\.com\/services|discord(?:app)?\.com\/api\/webhooks)\/([\w/-]+)/dg,
  /-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,10}-----[^]*?(?:-----END [A-Z ]{0,40}-----|$)/dg,
];

const SHAPES = [
  /\bBearer +(?![a-z]{1,15}\b(?![\w.~+/=-]{2}))([\w.~+/=-]{6,})/dgi,
  // An SSH address names only a login.
  /(?<!ssh):\/\/([^\s/"'<>]+)@/dg,
  /ssh:\/\/([^\s/"'<>:@]*:[^\s/"'<>]+)@/dg,
];

const NAME = /(?<![\w.-])([\w.-]+)(?:\\?["'])?(?:[ \t]*(:(?!\/\/)|=(?!=))[ \t]*|[ \t]+)/g;
const QUOTED = /\\"(.*?)(?:\\"|$)|"((?:\\.|[^"\\])*)|'((?:\\.|''|[^'\\])*)|\[(?=["'])([^\]]*)/dsy;
const WORD = /((?:(?:Bearer|Basic|Token) +)?[^\s&,;"')]+)/diy;
const REST_OF_LINE = /(.*\S)/dsy;
const PROSE = /[A-Za-z][a-z]*[.,;]? +[A-Za-z]/y;
const EXCEPTION = /(?:\.[A-Z]|^(?:Invalid|Missing|Expired|Bad|No)[A-Z])[a-z][A-Za-z]*$/;

const HARMLESS = [
  /^(?:(?:Bearer|Basic|Token) +)?(?:\$\{[\w:]+\}|\$[A-Z_]+|\[redacted\])$/,
  /^(?:true|false|null|none|~|\*+|\[\]|\{\}?|)$/i,
  /^(?:~|\.\.?|\/(?:home|Users|root|etc|var|opt|run|srv|tmp|usr))\/[\w./ -]*$/,
];

/** Whether a variable, flag or dotted key is named like a credential. */
export function looksSecret(name: string): boolean {
  if (name.endsWith("extra.key")) return true;
  const spaced = name.slice(name.lastIndexOf(".") + 1).replace(/([a-z\d])([A-Z])/g, "$1 $2");
  const words = spaced.toLowerCase().match(/[a-z][a-z\d]*/g) ?? [];
  const [last = "", previous] = words.reverse();
  if (last === "keys") return previous === "api";
  return SECRET_WORD.test(last) || (previous !== undefined && SECRET_LAST_WORD.test(last) && !OPEN_KEY.test(previous));
}

/** A placeholder, switch or path, which gives nothing away even under a credential's name. */
export function isHarmless(value: string): boolean {
  return HARMLESS.some((pattern) => pattern.test(value));
}

/** Whether the text contains a vendor's token or a private key, which nothing else looks like. */
export function hasVendorToken(text: string): boolean {
  return VENDORS.some((shape) => text.search(shape) >= 0);
}

export function findCredentials(text: string): Range[] {
  const shaped = [...VENDORS, ...SHAPES].flatMap((shape) => [...text.matchAll(shape)].map(rangeOf));
  const revealing = shaped.filter((range) => !/^(?:[\w.-]*:)?\$\{[\w:]+\}$/.test(text.slice(...range)));
  return [...revealing, ...namedValues(text)];
}

/** The range of the group that matched, or of the whole match where none did. */
function rangeOf({ indices }: RegExpExecArray): Range {
  return indices!.findLast((range) => range !== undefined)!;
}

function* namedValues(text: string): Generator<Range> {
  let offset = 0;
  let isCode = false;
  let blockIndent = Infinity;
  for (const line of text.split("\n")) {
    const indent = line.search(/\S/);
    if (indent > blockIndent) yield [offset + indent, offset + line.trimEnd().length];
    else if (indent >= 0) {
      const block = /^\s*([\w.-]+): +[|>][-+\d]*\s*$/.exec(line);
      blockIndent = block && looksSecret(block[1]!) ? indent : Infinity;
      if (!block) for (const [start, end] of valuesInLine(line, isCode)) yield [offset + start, offset + end];
    }
    // In a Python traceback, a line of source follows each frame.
    isCode = /File "[^"]*", line \d+, in /.test(line);
    offset += line.length + 1;
  }
}

function* valuesInLine(line: string, isCode: boolean): Generator<Range> {
  const firstName = /^[\s#+-]*(?:export +)?/.exec(line)![0].length;
  let consumed = 0;
  for (const { 0: head, 1: name = "", 2: separator, index } of line.matchAll(NAME)) {
    const start = index + head.length;
    const isAssigned = separator !== undefined || (name.startsWith("--") && line[start] !== "-");
    if (index < consumed || !isAssigned || !(looksSecret(name) || name === "key")) continue;
    if (separator === ":" && EXCEPTION.test(name)) continue;
    const startsLine = index === firstName && name !== "key";
    const isProse = separator !== "=" && !startsLine && matchAt(PROSE, line, start);
    const bare = startsLine ? REST_OF_LINE : WORD;
    const match = matchAt(QUOTED, line, start) ?? (isCode || isProse ? null : matchAt(bare, line, start));
    if (!match) continue;
    const range = rangeOf(match);
    const value = line.slice(...range);
    consumed = range[1];
    // "key" alone mostly names a setting, so its value is hidden only if it looks like a token.
    if (name === "key" ? /^(?=.*\d)[\w+/=-]{16,}$/.test(value) : !isHarmless(value.split(" #")[0]!.trim())) yield range;
  }
}

function matchAt(sticky: RegExp, line: string, offset: number): RegExpExecArray | null {
  sticky.lastIndex = offset;
  return sticky.exec(line);
}
