// What a Mac's scripts ask of its kernel and make of its curl, run here.
import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { hostScript } from "../../../src/converge/scripts.js";

test("a flush asks for F_FULLFSYNC, and does not fail where there is none", () => {
  const script = `${hostScript("host/darwin")}\nsync() { :; }; flush /etc/passwd`;
  const { status, stderr } = spawnSync("strace", ["-f", "-e", "trace=fcntl", "sh", "-c", script], { encoding: "utf8" });
  expect([status, stderr]).toEqual([0, expect.stringMatching(/fcntl\(\d+, 0x33/)]);
});

test.each([
  ["curl: (56) The requested URL returned error: 404", 1, "Check its url"],
  ["curl: (56) The requested URL returned error: 503", 75, "Try again later"],
  ["curl: (56) Failure writing output to destination, passed 8 returned 0", 1, "Make room"],
  ["curl: (56) Recv failure: Connection reset by peer", 75, "reach its server"],
])("%s ends a download with exit %d", (said, code, advice) => {
  const script = `fail() { echo "$*" >&2; exit 1; }\n${hostScript("host/download")}\ngive_up "$0" it`;
  const { status, stderr } = spawnSync("sh", ["-c", script, said], { encoding: "utf8" });
  expect([status, stderr]).toEqual([code, expect.stringContaining(advice)]);
});
