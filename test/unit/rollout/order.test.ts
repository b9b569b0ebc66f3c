import { expect, test } from "vitest";
import { inWaves } from "../../../components/rollout.js";
import { chooseRef } from "../../../src/pins/upstream.js";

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
  { wanted: "latest", refs: tags("v2026.7.20", "v0.21.0", "v0.9.0", "v0.22.0-rc1"), found: "refs/tags/v0.21.0" },
  { wanted: "0.21.0", refs: tags("v0.21.0"), found: "refs/tags/v0.21.0" },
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
