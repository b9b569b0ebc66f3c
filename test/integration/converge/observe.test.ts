import { chmodSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, expect, test, vi } from "vitest";
import { Host } from "../../../src/converge/host.js";
import { observe } from "../../../src/converge/observe.js";
import { connect } from "../../../src/ssh/connect.js";
import { everyAwkwardPiece } from "../../support/awkward.js";

const home = mkdtempSync(join(tmpdir(), "fleet-observe-"));
afterAll(() => rmSync(home, { recursive: true }));

const machine = { platform: `${process.platform}-${process.arch}`, user: "agent", home };
const host = await Host.connect({ name: "here", login: { ssh: "local" }, machine }, { root: home, connect });
const roundTrips = vi.spyOn(host, "runForBytes");
const paths = ["a", everyAwkwardPiece, "c"].map((name) => join(home, name));
const readAll = (files = paths) =>
  observe(
    host,
    files.map((file) => ({ file })),
  );

test("files come back byte for byte, even those that quote the headings between them", async () => {
  const piece = fc.constantFrom(
    "",
    "\n",
    "\0",
    "text",
    ...paths.flatMap((path) => [`\n==> ${path} <==`, `==> ${path} <==\n`]),
  );
  const content = fc.option(
    fc.array(piece, { maxLength: 3 }).map((pieces) => pieces.join("")),
    { nil: undefined },
  );
  const property = fc.asyncProperty(fc.tuple(content, content, content), async (contents) => {
    paths.forEach((path, index) =>
      contents[index] === undefined ? rmSync(path, { force: true }) : writeFileSync(path, contents[index]),
    );
    const observed = await readAll();
    expect(paths.map((path) => observed.file(path)?.bytes.toString())).toEqual(contents);
  });
  await fc.assert(property, { seed: 1, numRuns: 40 });
});

test("one round trip tells a file and its mode from an absence, and from what cannot be read", async () => {
  const [file, folder, missing] = ["file", "folder", "missing"].map((name) => join(home, name));
  writeFileSync(file, "text");
  chmodSync(file, 0o640);
  mkdirSync(folder);
  roundTrips.mockClear();
  const observed = await readAll([missing, folder, file]);
  expect(roundTrips).toHaveBeenCalledOnce();
  expect(observed.file(file)).toEqual({ bytes: Buffer.from("text"), mode: "640" });
  expect(observed.file(missing)).toBeUndefined();
  expect(() => observed.file(folder)).toThrow("cannot be read as a file");
});
