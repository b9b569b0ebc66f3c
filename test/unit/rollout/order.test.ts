import { expect, test } from "vitest";
import { inWaves } from "../../../components/rollout/render.js";
import { chooseBranch, chooseRef, newestSupported } from "../../../src/operations/pins/refs.js";

test.each([
  { when: "no size is set", sizes: [undefined, undefined, undefined], waves: [3] },
  { when: "the last wave is short", sizes: [2, 2, 2, 2, 2], waves: [2, 2, 1] },
  { when: "one host must go alone", sizes: [3, 1, 3, 3], waves: [1, 1, 2] },
  { when: "a cautious host joins a wave", sizes: [undefined, 2, undefined], waves: [2, 1] },
  { when: "there are only canaries", sizes: [], waves: [] },
])("waves have sizes $waves when $when", ({ sizes, waves }) => {
  const hosts = sizes.map((waveSize, index) => ({ waveSize, index }));
  expect(inWaves(hosts).map(({ length }) => length)).toEqual(waves);
  expect(inWaves(hosts).flat()).toEqual(hosts);
});

const tags = (...names: string[]) => names.map((name) => `refs/tags/${name}`);

test.each([
  { wanted: "latest", refs: tags("v2026.7.20", "v2026.7.7.2", "v2026.10.1"), found: "refs/tags/v2026.10.1" },
  { wanted: "latest", refs: tags("v2026.7.20", "v0.22.2", "v0.9.0", "v0.23.0-rc1"), found: "refs/tags/v0.22.2" },
  { wanted: "0.22.2", refs: tags("v0.22.2"), found: "refs/tags/v0.22.2" },
  { wanted: "abcdef1", refs: ["refs/heads/abcdef1"], found: "refs/heads/abcdef1" },
  { wanted: "fix/login", refs: ["refs/heads/fix/login"], found: "refs/heads/fix/login" },
  { wanted: "refs/heads/x", refs: ["refs/heads/x", "refs/tags/x"], found: "refs/heads/x" },
])("$wanted means $found", ({ wanted, refs, found }) => {
  expect(chooseRef(refs, wanted)).toBe(found);
});

test.each([
  { wanted: "x", refs: ["refs/heads/x", "refs/tags/x"], error: /both a tag and a branch/ },
  { wanted: "0.19.0", refs: tags("v2026.7.20"), error: /no tag or branch "0.19.0"[^]*such as v2026.7.20/ },
  { wanted: "latest", refs: ["refs/heads/main"], error: /no release tag/ },
])("$wanted is refused among $refs", ({ wanted, refs, error }) => {
  expect(() => chooseRef(refs, wanted)).toThrow(error);
});

test.each([
  { refs: tags("v0.23.0", "v0.22.9", "v0.22.10", "v0.22.11+canary.1", "v2026.7.20"), found: "refs/tags/v0.22.10" },
  { refs: tags("v1.0.0", "v2026.7.7", "v2026.7.20"), found: "refs/tags/v2026.7.20" },
])("the newest supported release is $found", ({ refs, found }) => {
  expect(newestSupported(refs)).toBe(found);
});

test.each([
  { holding: ["fix", "main", "release/0.22"], asked: "fix", found: "main" },
  { holding: ["fix", "release/0.22"], asked: "fix", found: "fix" },
  { holding: ["fix", "release/0.10", "release/0.9"], asked: "other", found: "release/0.9" },
])("of $holding, the branch is $found when $asked was asked for", ({ holding, asked, found }) => {
  const head = (name: string) => `refs/heads/${name}`;
  expect(chooseBranch(holding.map(head), head(asked))).toBe(head(found));
});
