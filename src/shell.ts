/** Makes one word of POSIX sh from any text. */
export function quote(text: string): string {
  if (text.includes("\0")) throw new RangeError("a shell word cannot hold NUL");
  return /^[\w@%+:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

type Word = string | number;

/** A template for shell text, in which every value stays one word, and every list one word per member. */
export function sh(source: TemplateStringsArray, ...values: (Word | readonly Word[])[]): string {
  const words = values.map((value) =>
    [value]
      .flat()
      .map((word) => quote(String(word)))
      .join(" "),
  );
  return String.raw({ raw: source }, ...words);
}
