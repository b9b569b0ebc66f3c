// What one resource decides from the manifests of the others in its account.
import { expect, test } from "vitest";
import * as z from "zod";
import { hostSchema } from "../../../components/host-spec.js";
import { localModel } from "../../../components/local-model/host/kind.js";
import { preloop } from "../../../components/preloop/host/kind.js";
import { folders } from "../../../components/profiles/host/folders.js";
import { layoutOf } from "../../../src/converge/layout.js";
import { PlanPart } from "../../../src/converge/plan.js";
import { checkDefaultPolicy } from "../../../src/inventory/policy.js";
import { Redactor } from "../../../src/secrets/redact.js";

const machine = { platform: "linux-x64", user: "agent", home: "/h" } as const;
const layout = layoutOf(machine);
const hermesHome = "/h/.hermes";

/** The host has profile p, and every test of a path succeeds. */
function planOf(kind, { declared, applied, others = [], answer, ...more }) {
  const plan = new PlanPart();
  const observed = { output: () => `${hermesHome}/profiles/p`, succeeded: () => true, file: () => undefined };
  const manifests = { others: others.map((one) => ({ claims: [], applied: {}, ...one })) };
  const secrets = { of: () => ({ value: "key" }) };
  const site = { machine, layout, observed, manifests, secrets, redactor: new Redactor(), target: {} };
  kind.plan(declared, applied, { ...site, plan, earlier: new PlanPart(), ...more }, answer);
  return plan;
}

const enrolment = { folder: hermesHome, packages: [], token: {}, namespace: "n", url: "https://example.net" };

test.each([
  ["default", "multiplexed", 1],
  ["p", "multiplexed", 1],
  ["default", "standalone", 0],
  ["q", "multiplexed", 0],
])("Preloop on profile %s, beside p that is %s, has %i refusals whichever comes second", (gated, state, count) => {
  const [profiles, declared] = [{ states: { p: state } }, { [gated]: enrolment }];
  const plans = [
    planOf(preloop, { declared, others: [{ applied: { profiles } }] }),
    planOf(preloop, { target: { profiles }, others: [{ applied: { preloop: declared } }] }),
  ];
  expect(plans.map(({ refusals }) => refusals.length)).toEqual([count, count]);
});

test.each([
  ["n:new:default", [expect.stringContaining("preloop.enrolledAs: old")]],
  ["n:old:default", []],
  ["other:old:default", []],
])("an agent that was n:old:default, and is now %s, is refused only for its host's name", (agentId, refusals) => {
  const plan = planOf(preloop, {
    declared: { default: { ...enrolment, namespace: agentId.split(":")[0] } },
    applied: { default: { folder: hermesHome, packages: "", agentId: "n:old:default" } },
    answer: new Map([["default", { agentId }]]),
  });
  expect(plan.refusals.map(({ message }) => message)).toEqual(refusals);
});

test.each([
  ["is parked while Hermes stays", [{ applied: { release: {} } }], [`${hermesHome}/profiles/.off/p`]],
  ["stays where it is once Hermes has gone", [], []],
])("the profile of a resource that is deleted %s", (_, others, moves) => {
  const plan = planOf(folders, { applied: { hermesHome, states: { p: "standalone" } }, others, leaving: true });
  expect(plan.relocations.map(({ to }) => to)).toEqual(moves);
});

test.each([
  ["goes", [], 1],
  ["stays if it is another resource's", [{ claims: [`${layout.root}/local-model`] }], 0],
])("a model's download that our manifest does not record %s", (_, others, count) => {
  const { changes, steps } = planOf(localModel, { target: { release: {} }, others });
  expect([changes.length, steps.tidy.length]).toEqual([count, count]);
});

test.each([
  [false, /reach only this profile's jobs/],
  [true, /^$/],
])("without a policy, a profile's MCP server with standalone: %s gives %s", (standalone, problem) => {
  const host = { ssh: "agent@box", platform: "linux-x64", hermes: { version: "0.19.0", method: "pypi" } };
  const profiles = { p: { standalone, mcpServers: { a: { command: "a" } } } };
  const { error } = hostSchema.superRefine(checkDefaultPolicy).safeParse({ ...host, profiles });
  expect(error ? z.prettifyError(error) : "").toMatch(problem);
});
