/** Makes one word of POSIX sh from any text. */
export function quote(text: string): string {
  if (text.includes("\0")) throw new RangeError("a shell word cannot hold NUL");
  return /^[\w@%+:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

type Word = string | number;

/** A template for shell text, in which every value stays one word, and every list one word per member. */
export function sh(source: TemplateStringsArray, ...values: (Word | readonly Word[])[]): string {
  const wordsOf = (value: Word | readonly Word[]): string =>
    typeof value === "object" ? value.map(wordsOf).join(" ") : quote(String(value));
  return values.reduce<string>((text, value, index) => text + wordsOf(value) + source[index + 1], source[0]!);
}
