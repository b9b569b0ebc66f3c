import { spawnSync } from "node:child_process";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { endMarkerFor, envelope, markerFor } from "../../../src/ssh/envelope.js";
import { AfterMarker, Tail, UntilMarker } from "../../../src/ssh/output.js";

const wrap = (script: string) => envelope(script, "nonce", { doing: "testing", timeoutMs: 60_000 }, "empty");
const marker = markerFor("nonce");

describe.each(["dash", "bash"])("in %s", (shell) => {
  const output = (input: string) => spawnSync(shell, { input, encoding: "utf8" }).stdout;

  test.each(["echo 'ran'\necho ran", "echo ran\n}\n)\necho ran"])(
    "%j does not start when it is cut short",
    (script) => {
      const whole = wrap(script).trimEnd();
      expect(output(whole)).toContain(`${marker}ran\n`);
      // One shell tries every length, which is far quicker than starting each from here.
      const cuts = Array.from(whole, (_, length) => `${shell} -s <<'CUT'\n${whole.slice(0, length)}\nCUT\n`);
      expect(output(`${cuts.join("")}echo tried`)).toBe("tried\n");
    },
  );

  test("a kept shell gives each script's code, and the next finds nothing of it", () => {
    const kept = (script: string) =>
      envelope(script, "nonce", { doing: "testing", timeoutMs: 60_000, keepsShell: true }, "empty");
    const scripts = [kept("set -e; word=left; cd /; exit 3"), kept("true"), wrap('false; echo "$#$word $PWD"')];
    const end = endMarkerFor("nonce");
    expect(output(scripts.join(""))).toBe(`${marker}${end}003${marker}${end}000${marker}0 ${process.cwd()}\n`);
  });

  test("a login file that reads a line leaves the script whole", () => {
    const input = wrap("echo ran");
    expect(spawnSync("sh", ["-c", `read -r answer; exec ${shell}`], { input }).stdout.toString()).toBe(
      `${marker}ran\n`,
    );
  });
});

test("noise is dropped wherever the network splits the output", async () => {
  const property = fc.asyncProperty(
    fc.string(),
    fc.string(),
    fc.integer({ min: 1, max: 20 }),
    async (noise, own, size) => {
      const chunks = `${noise}${marker}${own}${marker}`.match(new RegExp(`[^]{1,${size}}`, "g"))!;
      expect(await text(Readable.from(chunks).pipe(new AfterMarker(marker, new Tail())))).toBe(own + marker);
    },
  );
  await fc.assert(property, { seed: 20_261_225 });
});

test("a script's output ends at its marker, wherever the network splits it", async () => {
  const end = endMarkerFor("1234");
  const property = fc.asyncProperty(
    fc.string(),
    fc.nat(end.length - 1),
    fc.option(fc.nat(255), { nil: undefined }),
    fc.integer({ min: 1, max: 20 }),
    async (words, partLength, code, size) => {
      const own = `${words}.${end.slice(0, partLength)}`;
      const whole = code === undefined ? own : `${own}${end}${String(code).padStart(3, "0")}later`;
      const codes: number[] = [];
      const part = new UntilMarker(end).on("exit", (found: number) => codes.push(found));
      expect(await text(Readable.from(whole.match(new RegExp(`[^]{1,${size}}`, "g"))!).pipe(part))).toBe(own);
      expect(codes).toEqual(code === undefined ? [] : [code]);
    },
  );
  await fc.assert(property, { seed: 20_261_231 });
});
