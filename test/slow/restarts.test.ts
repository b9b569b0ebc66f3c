// `diff` has no host and `preview` has one, and both must name the same restarts and stops.
import fc from "fast-check";
import { expect, test } from "vitest";
import { standInVersions } from "../lab/index.js";
import { applyTo } from "../support/direct.js";
import { useMacs } from "../support/mac.js";
import { commitBase, interruptionsOf } from "../support/restarts.js";

const fleet = useMacs({ linux: 1 });
const relay = { command: ["/bin/sleep", "9999"], watches: ["~/relay.conf"] };
const coder = (more = {}) => ({ coder: { config: { agent: { max_turns: 5 } }, ...more } });

/** The values that each key of a host may take. */
const choices = {
  parked: [false, false, false, true],
  hermes: [{}, {}, { version: standInVersions.newerSchema }],
  config: [{}, { agent: { max_turns: 7 } }, { display: { tool_progress: "new" } }],
  persona: [undefined, "one.md", "two.md"],
  skills: [undefined, "skills-one", "skills-two"],
  jobs: [undefined, { digest: { schedule: "0 9 * * *", prompt: "Sum up." } }],
  gateway: [{}, { drainLimit: "1m" }, { environment: { GREETING: "hello" } }],
  backups: [undefined, { schedule: "03:00" }, { schedule: "04:00" }, { schedule: "04:00", keep: 2 }],
  services: [
    {},
    { relay },
    { relay: { ...relay, command: ["/bin/sleep", "9998"] } },
    { relay: { command: relay.command, schedule: "03:00" } },
  ],
  files: [{ "~/relay.conf": { content: "a" } }, { "~/relay.conf": { content: "b" } }],
  profiles: [
    {},
    coder(),
    coder({ parked: true }),
    coder({ standalone: true }),
    coder({ persona: "one.md" }),
    coder({ skills: "skills-one" }),
    coder({ config: { agent: { max_turns: 5, reasoning_effort: "high" } } }),
    coder({ env: { EDITOR: "ed" } }),
    { ...coder(), writer: {} },
  ],
};
const keys = Object.fromEntries(Object.entries(choices).map(([key, values]) => [key, fc.constantFrom(...values)]));
const edit = fc
  .subarray(Object.keys(keys), { minLength: 1, maxLength: 2 })
  .chain((some) => fc.record(Object.fromEntries(some.map((key) => [key, keys[key]]))));

const bases = [
  {
    services: { relay },
    backups: choices.backups[1],
    skills: "skills-one",
    profiles: coder(),
  },
  { services: choices.services[3], persona: "one.md", profiles: coder({ standalone: true }) },
  { gateway: choices.gateway[2], profiles: coder({ parked: true }) },
];

test.each(["h1", "m1"])("diff and preview agree on what an edit restarts and stops on %s", async (name) => {
  const { project } = fleet;
  for (const one of ["one", "two"]) {
    project.write(`${one}.md`, `You are number ${one}.\n`);
    project.write(`skills-${one}/review/SKILL.md`, `Read it ${one} times.\n`);
  }
  const entry = { ...project.inventory.hosts[name], files: choices.files[0] };
  const seen = new Set();
  for (const [seed, base] of bases.entries()) {
    project.inventory.hosts[name] = { ...entry, ...base };
    await applyTo(project, { name });
    commitBase(project);
    const agrees = fc.asyncProperty(edit, async (changed) => {
      project.inventory.hosts[name] = { ...entry, ...base, ...changed };
      const { diff, preview } = await interruptionsOf(project, name);
      expect(diff).toEqual(preview);
      seen.add(`${Math.sign(diff.restarts.length)} restart, ${Math.sign(diff.stops.length)} stop`);
    });
    await fc.assert(agrees, { seed, numRuns: name === "h1" ? 40 : 12, endOnFailure: true });
  }
  expect([...seen]).toEqual(expect.arrayContaining(["0 restart, 0 stop", "1 restart, 0 stop", "0 restart, 1 stop"]));
});
