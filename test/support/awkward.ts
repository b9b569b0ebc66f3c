import fc from "fast-check";

const pieces = [
  ...[" ", '"', "'", "&", "<", ">", "%", "$", "\\", "`", ";", "#", "=", "*", "~", "@", "a"],
  ...["%h", "%%", "$HOME", "${HOME}", "$(id)", "&amp;", "]]>", "<!--", "{{x}}", "\\n", "é", "日本語", "Ж", "🙂"],
];
const textOf = (more: string[]): fc.Arbitrary<string> =>
  fc.array(fc.constantFrom(...pieces, ...more), { maxLength: 8 }).map((parts) => parts.join(""));

/** What the schemas accept as a value, an argument and a folder's name. */
export const awkwardLine = textOf([]);
export const awkwardArgument = textOf(["\n", "\r\n", "\t", "\u0007"]);
export const awkwardName = awkwardLine.map((text) => `${text}x`);
export const everyAwkwardPiece = `${pieces.join("")}x`;
