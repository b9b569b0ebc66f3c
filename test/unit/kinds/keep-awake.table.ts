import { expect } from "vitest";
import { pmset } from "../../../components/keep-awake/host/pmset.js";
import { mac, table } from "../../support/planning.js";

const sleepsAfter = (minutes: number) => ({ "pmset -g custom": `AC Power:\n sleep ${minutes}\n` });
const original = { "/pmset/": "sleep 10\n" };
const never = { pmset: { sleep: 0 } };
const waits = ["waiting for root's guard"];
const sets = { afterSwap: ["changing the power settings"], undo: waits, afterConfirm: waits };

export default [
  table("pmset", pmset, { machine: mac, applied: never, now: never, scripts: { ...sleepsAfter(0), ...original } }, [
    {
      when: "the Mac is new",
      applied: undefined,
      scripts: sleepsAfter(10),
      then: { changes: ["change pmset: sleep (pending)"], stage: ["noting pmset sleep"], ...sets },
    },
    { when: "nothing changed", then: {} },
    {
      when: "someone changed the setting",
      scripts: { ...sleepsAfter(5), ...original },
      then: { changes: ["change pmset: sleep (edited)"], ...sets },
    },
    {
      when: "the inventory changed",
      now: { pmset: { sleep: 30 } },
      then: { changes: ["change pmset: sleep (pending)"], ...sets },
    },
    {
      when: "it left the inventory",
      now: {},
      then: { changes: ["change pmset: sleep (pending)"], ...sets, tidy: ["forgetting pmset sleep"] },
      also: ({ changes }) => expect(changes[0]).toMatchObject({ observed: 0, declared: 10 }),
    },
    {
      when: "this Mac has no such setting",
      now: { pmset: { sleep: 0, autorestart: 1 } },
      then: {
        changes: ["change pmset: autorestart (pending)"],
        refusals: ["this Mac has no power setting autorestart"],
      },
    },
  ]),
];
