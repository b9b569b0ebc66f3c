import { expect, test } from "vitest";
import { transitionsOf, type Supervised } from "../../../src/converge/transitions.js";

const up: Supervised = {
  manager: "systemd",
  state: "running",
  restartOn: "one",
  definition: "text",
  watches: ["/h/skills"],
};
const job: Supervised = { ...up, manager: "gui" };
const scheduled: Supervised = { ...up, state: "waiting" };
const serving = (...profiles: string[]): Supervised => ({
  ...up,
  gateway: { home: "/h", profiles, channels: [], healthyWithinSeconds: 60, drainSeconds: 60 },
});
const coder = "/h/profiles/coder";

test.for<{ when: string; was?: Supervised; now?: Supervised; changed?: string; action?: string }>([
  { when: "it is new, or down", now: up, action: "start" },
  { when: "nothing changed", was: up, now: up },
  { when: "it is parked or removed", was: up, action: "stop" },
  { when: "its settings changed", was: up, now: { ...up, restartOn: "two" }, action: "restart" },
  { when: "someone edited its definition", was: { ...up, restartOn: undefined }, now: up, action: "restart" },
  { when: "systemd gets new text for the same settings", was: up, now: { ...up, definition: "new" } },
  {
    when: "launchd gets new text for the same settings",
    was: job,
    now: { ...job, definition: "new" },
    action: "restart",
  },
  { when: "a path that it watches changed", was: up, now: up, changed: "/h/skills", action: "restart" },
  { when: "a file in a watched folder changed", was: up, now: up, changed: "/h/skills/a.md", action: "restart" },
  { when: "a path changed whose name only starts the same", was: up, now: up, changed: "/h/skills-old" },
  { when: "a watched path changed while it was down", now: up, changed: "/h/skills", action: "start" },
  { when: "a scheduled service is new", now: scheduled },
  { when: "a scheduled service's settings changed", was: scheduled, now: { ...scheduled, restartOn: "two" } },
  { when: "a scheduled service is removed", was: scheduled, action: "stop" },
  { when: "a running service gets a schedule", was: up, now: scheduled, action: "stop" },
  { when: "a service loses its schedule", was: scheduled, now: up, action: "start" },
  {
    when: "a served profile's secrets changed",
    was: serving("coder"),
    now: serving("coder"),
    changed: `${coder}/.env`,
    action: "restart",
  },
  {
    when: "a served profile's persona changed",
    was: serving("coder"),
    now: serving("coder"),
    changed: `${coder}/SOUL.md`,
  },
  {
    when: "a gateway gains a profile",
    was: serving(),
    now: serving("coder"),
    changed: `${coder}/config.yaml`,
    action: "restart",
  },
  {
    when: "a gateway gives up a profile",
    was: serving("coder"),
    now: serving(),
    changed: `${coder}/config.yaml`,
    action: "restart",
  },
  { when: "another gateway's profile changed", was: serving(), now: serving(), changed: `${coder}/config.yaml` },
])("when $when: $action", ({ was, now, changed, action }) => {
  const transitions = transitionsOf(was ? { one: was } : {}, now ? { one: now } : {}, changed ? [changed] : []);
  expect(transitions).toEqual(action ? [{ name: "one", action }] : []);
});

test("each service is judged by itself, in order of name", () => {
  expect(transitionsOf({ c: up, b: up }, { b: up, a: up }, [])).toEqual([
    { name: "a", action: "start" },
    { name: "c", action: "stop" },
  ]);
});
