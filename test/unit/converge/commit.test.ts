import { expect, test } from "vitest";
import { AfterConfirmError, commit, type Operation } from "../../../src/converge/commit.js";
import { Host, type Override } from "../../../src/converge/host.js";
import { Issued } from "../../../src/converge/issued.js";
import { PlanPart, scriptStep } from "../../../src/converge/plan.js";
import { editedMeanwhile } from "../../../src/converge/swap.js";
import { FleetError, UnreachableError } from "../../../src/errors.js";
import type { Connection } from "../../../src/ssh/connection.js";
import { linux } from "../../support/planning.js";

/** Short names for the transaction's scripts. */
const names: Record<string, string> = {
  "arming the rollback guard": "ARM",
  "swapping in the change": "SWAP",
  "confirming the change": "CONFIRM",
  "reading back": "READ-BACK",
  "rolling back": "ABORT",
  "waiting for the host to undo a change": "SETTLE",
};

interface Run {
  overrides?: Override[];
  failsAt?: string[];
  lostAt?: string;
  /** How many swaps find a shared file edited. */
  edits?: number;
  operation?: Partial<Operation>;
}

/** One step in each phase, named after it. */
function fullPlan({ staged }: { staged: boolean }): PlanPart {
  const plan = new PlanPart();
  for (const [phase, steps] of Object.entries(plan.steps)) {
    if (!staged || !["prepare", "stage"].includes(phase)) steps.push({ ...scriptStep(phase, ":"), makes: phase });
  }
  plan.steps.backup.push(scriptStep("second-backup", ":"));
  return plan;
}

/** Commits on a host that only records what it is asked to run. Receipts appear as `(outcome)`. */
async function record({ overrides, failsAt = [], lostAt, edits = 0, operation }: Run) {
  const ran: string[] = [];
  async function run(script: string, { doing }: { doing: string }) {
    const name = doing === "writing a receipt" ? `(${/"outcome":"(\w+)"/.exec(script)![1]})` : (names[doing] ?? doing);
    ran.push(name);
    if (name === lostAt) throw new UnreachableError("the connection was lost.");
    const stdout = Buffer.from(name === "SWAP" && edits-- > 0 ? editedMeanwhile : "");
    return { code: failsAt.includes(name) ? 1 : 0, stdout, stderr: "" };
  }
  const target = { name: "box", scope: "hermes", machine: linux, login: { ssh: "agent@box" } };
  // With no project folder, there is no git to ask for the receipt's commit.
  const controller = { root: "/no/project", overrides, connect: async () => ({ run }) as unknown as Connection };
  const error = await commit(await Host.connect(target, controller), {
    receipt: { run: "token", action: "apply" },
    plan: fullPlan({ staged: false }),
    replan: async () => fullPlan({ staged: true }),
    ...operation,
  }).then(
    () => undefined,
    (error: Error) => error,
  );
  return { ran: ran.join(" "), error };
}

const staging = "(started) prepare stage checks";
const toSwap = `${staging} backup ARM drain beforeSwap migrate SWAP`;
const toConfirm = `${toSwap} afterSwap health verify CONFIRM`;
const whole = `${toConfirm} afterConfirm (confirmed) tidy`;
const rollback = "ABORT SETTLE undo afterUndo (failed)";

test.for<Run & { when: string; ran: string }>([
  { when: "all goes well", ran: whole },
  { when: "--no-drain is given", overrides: ["drain"], ran: whole.replace(" drain", "") },
  { when: "--no-backup is given", overrides: ["backup"], ran: whole.replace(" backup", "") },
  { when: "the data is kept in another way", operation: { needsNoBackup: true }, ran: whole.replace(" backup", "") },
  { when: "the agent edits a shared file meanwhile", edits: 1, ran: whole.replace("SWAP", "SWAP SWAP") },
])("confirms when $when", async (row) => {
  expect(await record(row)).toEqual({ ran: row.ran, error: undefined });
});

const refused = Object.assign(new PlanPart(), { refusals: [new FleetError("it is refused.")] });
const rolledBack = "The change was rolled back, and the previous gateway serves again.";

test.for<Run & { when: string; ran: string; says: string; type?: typeof FleetError }>([
  { when: "the plan has a refusal", operation: { plan: refused }, ran: "(started) (failed)", says: "it is refused." },
  { when: "no receipt can be written", failsAt: ["(started)"], ran: "(started)", says: "writing a receipt failed" },
  { when: "an install fails", failsAt: ["stage"], ran: "(started) prepare stage (failed)", says: "stage failed" },
  {
    when: "an install leaves nothing",
    operation: { replan: async () => fullPlan({ staged: false }) },
    ran: "(started) prepare stage (failed)",
    says: "the host does not show it",
  },
  {
    when: "a check fails under both flags",
    overrides: ["drain", "backup"],
    failsAt: ["checks"],
    ran: `${staging} (failed)`,
    says: "checks failed",
  },
  { when: "the backup fails", failsAt: ["backup"], ran: `${staging} backup (failed)`, says: "backup failed" },
  { when: "the drain fails", failsAt: ["drain"], ran: `${staging} backup ARM drain ${rollback}`, says: rolledBack },
  { when: "the swap fails", failsAt: ["SWAP"], ran: `${toSwap} ${rollback}`, says: rolledBack },
  { when: "a shared file keeps changing", edits: 3, ran: `${toSwap} SWAP SWAP ${rollback}`, says: "kept changing" },
  {
    when: "the gateway does not serve",
    failsAt: ["health"],
    ran: `${toSwap} afterSwap health ${rollback}`,
    says: rolledBack,
  },
  {
    when: "a proof fails",
    failsAt: ["verify"],
    ran: `${toSwap} afterSwap health verify ${rollback}`,
    says: rolledBack,
  },
  {
    when: "the guard has already undone the change",
    failsAt: ["CONFIRM"],
    ran: `${toConfirm} READ-BACK ${rollback}`,
    says: rolledBack,
  },
  {
    when: "the old gateway does not come back either",
    failsAt: ["health", "afterUndo"],
    ran: `${toSwap} afterSwap health ${rollback}`,
    says: "The rollback did not end well either",
  },
  {
    when: "the connection is lost",
    lostAt: "health",
    ran: `${toSwap} afterSwap health`,
    says: "the host undoes it by itself",
    type: UnreachableError,
  },
  {
    when: "a step fails after the confirmation",
    failsAt: ["afterConfirm"],
    ran: `${toConfirm} afterConfirm (failed)`,
    says: "was confirmed before that, and stays",
    type: AfterConfirmError,
  },
  {
    when: "clearing up fails",
    failsAt: ["tidy"],
    ran: `${whole} (failed)`,
    says: "was confirmed before that, and stays",
    type: AfterConfirmError,
  },
])("fails when $when", async (row) => {
  const { ran, error } = await record(row);
  expect(ran).toBe(row.ran);
  expect(error).toBeInstanceOf(row.type ?? FleetError);
  expect(error?.message).toContain(row.says);
});

test.for<Run & { when: string; revokes: boolean }>([
  { when: "the change is rolled back", failsAt: ["health"], revokes: true },
  { when: "the change is confirmed", failsAt: ["afterConfirm"], revokes: false },
  { when: "the host may have confirmed it", lostAt: "CONFIRM", revokes: false },
])("a new token is revoked when $when: $revokes", async (row) => {
  const issued = new Issued();
  issued.add("/config.yaml", "a vendor", "value", scriptStep("revoke", ":"));
  const { ran } = await record({ ...row, operation: { issued } });
  expect(ran.includes("revoke")).toBe(row.revokes);
});
