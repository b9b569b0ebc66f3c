import { spawnSync } from "node:child_process";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { envelope, markerFor } from "../../../src/ssh/envelope.js";
import { AfterMarker, Tail } from "../../../src/ssh/output.js";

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
