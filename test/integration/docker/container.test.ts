import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { hostScript } from "../../../src/converge/scripts.js";

const textOf = (characters: string) => fc.string({ unit: fc.constantFrom(...characters), minLength: 1, maxLength: 8 });
const csvFields = (line: string): string[] =>
  [...line.matchAll(/"((?:[^"]|"")*)"|[^,]+/g)].map(([whole, quoted]) => quoted?.replaceAll('""', '"') ?? whole);

test("any home and any arguments reach Docker as they were given", () => {
  const folder = mkdtempSync(join(tmpdir(), "fleet-container-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(`${folder}/docker`, `#!/bin/sh\nprintf '%s\\0' "$@"`, { mode: 0o700 });
  const script = hostScript("hermes/container", { release: folder, image: "image" });

  const property = fc.property(textOf(`a ,"'$*=:\\é`), fc.array(textOf(`a ,"'$*\\\n`)), (name, words) => {
    const home = `${folder}/${name}`;
    const env = { PATH: `${folder}:/usr/bin:/bin`, HOME: folder, HERMES_HOME: home };
    const printed = execFileSync("sh", ["-c", script, "container", "hermes", ...words], { env, encoding: "utf8" });
    const args = printed.split("\0").slice(0, -1);
    expect(csvFields(args[args.lastIndexOf("--mount") + 1])).toEqual(["type=bind", `source=${home}`, `target=${home}`]);
    expect(args.slice(args.indexOf("/opt/hermes/.venv/bin/hermes") + 1)).toEqual(words);
  });
  fc.assert(property, { seed: 9, numRuns: 12 });
});
