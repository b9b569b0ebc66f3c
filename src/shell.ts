/** Makes one word of POSIX sh from any text. */
export function quote(text: string): string {
  if (/^[\w@%+:,./-]+$/.test(text)) return text;
  if (text.includes("\0")) throw new RangeError("a shell word cannot contain NUL");
  return `'${text.replaceAll("'", `'\\''`)}'`;
}

type Word = string | number;

/** A template for shell text, in which every value stays one word, and every list one word per member. */
export function sh(source: TemplateStringsArray, ...values: (Word | readonly Word[])[]): string {
  let text = source[0]!;
  for (let index = 0; index < values.length; index++) text += wordsOf(values[index]!) + source[index + 1];
  return text;
}

function wordsOf(value: Word | readonly Word[]): string {
  return typeof value === "object" ? value.map(wordsOf).join(" ") : quote(String(value));
}
