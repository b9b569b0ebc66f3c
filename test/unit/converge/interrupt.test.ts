import { describe, expect, test } from "vitest";
import { healthProbes } from "../../../src/converge/gateway/health.js";
import { interrupt, type Subject } from "../../../src/converge/interrupt.js";
import { managerOf } from "../../../src/converge/managers/index.js";
import type { ServiceStatus } from "../../../src/converge/managers/manager.js";
import { PlanPart } from "../../../src/converge/plan.js";
import type { Transition } from "../../../src/converge/transitions.js";
import { linux, mac, MockObserved, outcomeOf, type Outcome } from "../../support/planning.js";

interface Row {
  when: string;
  action?: Transition["action"];
  state?: ServiceStatus["state"];
  /** What the gateway says of itself. */
  reports?: string;
  role?: object;
  isProgram?: true;
  keepOnFailure?: true;
  then: Outcome;
}

const serves = ["waiting for the gateway to serve"];
const drain = ["draining the gateway"];

const rows: Row[] = [
  { when: "a serving gateway is parked or removed", action: "stop", then: { drain, afterUndo: serves } },
  { when: "a serving gateway restarts", action: "restart", then: { drain, health: serves, afterUndo: serves } },
  { when: "a serving gateway is left alone", then: {} },
  { when: "a gateway that is down is parked or removed", action: "stop", state: "stopped", then: {} },
  { when: "a gateway that is down restarts", action: "restart", state: "failed", then: { health: serves } },
  {
    when: "a gateway that is still starting restarts",
    action: "restart",
    reports: "starting",
    then: { health: serves },
  },
  {
    when: "a gateway that has lost a channel stops",
    action: "stop",
    role: { channels: ["telegram"] },
    then: { drain },
  },
  { when: "the drain limit is zero", action: "stop", role: { drainSeconds: 0 }, then: { afterUndo: serves } },
  {
    when: "a failed start is to be kept",
    action: "restart",
    keepOnFailure: true,
    then: { drain, afterConfirm: serves, afterUndo: serves },
  },
  {
    when: "another program restarts",
    action: "restart",
    isProgram: true,
    then: { health: [expect.stringMatching(/^checking that .* runs$/)] },
  },
  { when: "another program stops", action: "stop", isProgram: true, then: {} },
];

describe.for([
  {
    manager: "systemd",
    machine: linux,
    name: "hermes-fleet-gateway.service",
    stops: "systemctl --user stop hermes",
    starts: /systemctl --user start (--no-block )?hermes/,
  },
  {
    manager: "gui",
    machine: mac,
    name: "ai.hermes.fleet.gateway",
    stops: "stop_job /Users/agent",
    starts: /start_job gui ai\.hermes/,
  },
] as const)("under $manager", ({ manager, machine, name, stops, starts }) => {
  /** An apply also changes definitions. `stop`, `start` and `restart` use those that are installed. */
  function planOf(row: Omit<Row, "when" | "then">, isApply: boolean): PlanPart {
    const { action, state = "running", reports = "running", role, isProgram, keepOnFailure } = row;
    const gateway = isProgram
      ? undefined
      : { home: "/h", channels: [], healthyWithinSeconds: 60, drainSeconds: 60, ...role };
    const was = { state, pid: 42, enabled: true, stale: false, overrides: [], restarts: 0 };
    const subject: Subject = { name, manager, path: `/units/${name}`, state: "running", gateway, was };
    const text = JSON.stringify({ pid: 42, gateway_state: reports, updated_at: "2026-03-01T00:00:00Z" });
    const observed = new MockObserved(new Map([["/h/gateway_state.json", { text, mode: "600" }]]), {
      "launchctl print": "gui 0\nuser 113\nsystem 113\ngui plist\n",
      trace_gateway: "42",
    }).ask([...healthProbes("/h"), ...managerOf(machine).probes([subject], machine)]);
    const item =
      action === "stop" ? undefined : { ...subject, state: "running" as const, definition: "", restartOn: "" };
    const updates = isApply ? (action ? [{ ...subject, item, starts: action !== "stop" }] : []) : undefined;
    const plan = new PlanPart();
    interrupt(action ? [{ name, action }] : [], [subject], { plan, observed, machine }, { updates, keepOnFailure });
    return plan;
  }

  describe.for([
    ["an apply", true],
    ["a command", false],
  ] as const)("in %s", ([, isApply]) => {
    test.for(rows)("when $when", (row) => {
      // Files and their clearing up differ by manager, and are in the services' table.
      const { writes: _writes, tidy: _tidy, ...outcome } = outcomeOf(planOf(row, isApply));
      expect(outcome).toEqual({ ...row.then, transitions: row.action && [`${row.action} ${name}`] });
    });

    test.for(["stop", "restart"] as const)(
      "a %s is guarded, clears the drain marker, and is undone by a start",
      (action) => {
        const { scripts, guarded } = planOf({ action }, isApply);
        expect(guarded).toEqual([name]);
        expect(scripts.undrain).toEqual(["remove_tree /h/.drain_request.json"]);
        expect(scripts.stop.join("\n")).toContain(stops);
        expect(starts.test(scripts.start.join("\n"))).toBe(action === "restart");
        expect(scripts.undoStart.join("\n")).toMatch(starts);
      },
    );
  });

  test("an apply starts a gateway in the swap, and its undoing starts nothing that was down", () => {
    const plan = planOf({ action: "start", state: "stopped" }, true);
    expect(outcomeOf(plan)).toEqual({ transitions: [`start ${name}`], health: serves });
    expect(plan.scripts.start.join("\n")).toMatch(starts);
    expect(plan.scripts.undoStart.join("\n")).not.toMatch(starts);
  });

  test("a command starts a gateway only once the change is confirmed", () => {
    const plan = planOf({ action: "start", state: "stopped", keepOnFailure: true }, false);
    expect(outcomeOf(plan)).toEqual({ transitions: [`start ${name}`], afterConfirm: ["starting", ...serves] });
    expect(plan.scripts.start).toEqual([]);
  });
});
