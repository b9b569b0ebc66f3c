import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer, type AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { GitError } from "../../../src/operations/pins/git.js";
import { newestSupported } from "../../../src/operations/pins/refs.js";
import { latestRelease, resolvePin } from "../../../src/operations/pins/upstream.js";
import { git, makeUpstream } from "../../support/repository.js";

const folder = mkdtempSync(join(tmpdir(), "fleet-upstream-"));
const commits = makeUpstream(join(folder, "upstream"));
const upstream = { url: `file://${folder}/upstream` };
afterAll(() => rmSync(folder, { recursive: true }));

function mirror(name: string, ...flags: string[]) {
  git(folder, "clone", "--quiet", "--bare", ...flags, upstream.url, name);
  return { url: join(folder, name) };
}

test.each([
  { what: "a dated tag", wanted: "v2026.7.20", at: "dated", version: "0.19.0" },
  { what: "a tag on main, which other branches hold too", wanted: "0.22.2", at: "first", version: "0.22.2" },
  { what: "the latest, which is no canary", wanted: "latest", at: "next", version: "0.23.0" },
  { what: "a canary", wanted: "v0.23.1+canary.20261120T010203Z", at: "tip", version: "0.23.0" },
  { what: "main, past a tag", wanted: "main", at: "tip", version: "0.23.0" },
  { what: "a commit past a dated tag", wanted: commits.undated, at: "undated", version: "0.19.0" },
  { what: "a short commit", wanted: commits.second.slice(0, 7).toUpperCase(), at: "second", version: "0.22.9" },
  { what: "a tag off main", wanted: "v0.22.10", at: "backport", version: "0.22.10", branch: "release/0.22" },
  { what: "a release branch", wanted: "release/0.22", at: "hotfix", version: "0.22.10", branch: "release/0.22" },
  { what: "a commit on it", wanted: commits.hotfix, at: "hotfix", version: "0.22.10", branch: "release/0.22" },
  { what: "another branch", wanted: "fix/login", at: "topic", version: "0.22.2", branch: "fix/login" },
  { what: "a commit on that", wanted: commits.topic, at: "topic", version: "0.22.2", branch: "fix/login" },
  { what: "the newest supported", wanted: newestSupported, at: "backport", version: "0.22.10", branch: "release/0.22" },
])("$what is Hermes $version", async ({ wanted, at, version, branch }) => {
  const pin = await resolvePin(upstream, wanted);
  expect([pin.version, pin.commit, pin.branch]).toEqual([version, commits[at], branch]);
});

test.each([
  { what: "an unknown tag", wanted: "v0.22.7", error: /no tag or branch "v0.22.7"[^]*such as v0.23.0, v0.22.10/ },
  { what: "an unknown commit", wanted: "c".repeat(40), error: /has a commit c{40}/ },
  { what: "a tag on no branch", wanted: "v0.22.4", error: /v0.22.4 is on no branch/ },
])("$what is refused", async ({ wanted, error }) => {
  await expect(resolvePin(upstream, wanted)).rejects.toThrow(error);
});

test("the latest release is the same without its history", async () => {
  expect(await latestRelease(upstream)).toEqual(await resolvePin(upstream, "latest"));
});

test.each([true, false])("a shallow mirror serves, with uploadpack.allowFilter %s", async (filters) => {
  const shallow = mirror(`shallow-${filters}`, "--depth=3", "--no-single-branch");
  git(shallow.url, "config", "uploadpack.allowFilter", String(filters));
  expect(await resolvePin(shallow, "main")).toMatchObject({ version: "0.23.0", commit: commits.tip });
  expect(await latestRelease(shallow)).toMatchObject({ version: "0.23.0", commit: commits.next });
});

test("a mirror without the tags is told to copy them", async () => {
  await expect(resolvePin(mirror("tagless", "--no-tags"), "main")).rejects.toThrow("copy upstream's tags");
});

test("a branch that the inventory cannot name is refused", async () => {
  const odd = mirror("odd");
  git(odd.url, "branch", "--move", "fix/login", "fix#1");
  await expect(resolvePin(odd, commits.topic)).rejects.toThrow('"fix#1", whose name hermes.branch cannot hold');
});

test("a server that never answers is given up, and git does not stay connected to it", async () => {
  let connections = 0;
  const server = createServer((socket) => {
    connections++;
    socket.resume().on("close", () => connections--);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/hermes-agent.git`;
  await expect(resolvePin({ url, answerWithinMs: 2000 }, "latest")).rejects.toThrow(GitError);
  await expect.poll(() => connections, { timeout: 20_000 }).toBe(0);
});
