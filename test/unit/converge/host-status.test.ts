import { expect, test } from "vitest";
import { DeadlineError, FleetError, UnreachableError } from "../../../src/errors.js";
import { statusOfError } from "../../../src/operations/host-status.js";

const server = { login: { ssh: "box" } };
const laptop = { login: { ssh: "box", mayBeAway: true as const } };
const silence = new UnreachableError("no answer");

test.for([
  { when: "a server is silent", host: server, error: silence, status: "unreachable", problem: "no answer" },
  { when: "a laptop is silent", host: laptop, error: silence, status: "away" },
  {
    when: "a laptop is lost during a change",
    host: laptop,
    error: silence,
    hasBegun: true,
    status: "unreachable",
    problem: "no answer",
  },
  {
    when: "a laptop refuses the login",
    host: laptop,
    error: new FleetError("refused", "add a key."),
    status: "not run",
    problem: "refused\n  Next: add a key.",
  },
  {
    when: "a laptop's command takes too long",
    host: laptop,
    error: new DeadlineError("too slow"),
    status: "not run",
    problem: "too slow",
  },
  { when: "our own code throws", host: server, error: new TypeError("a bug"), status: "not run", problem: "a bug" },
])("the status is $status when $when", ({ host, error, hasBegun, status, problem }) => {
  expect(statusOfError(host, error, "not run", hasBegun)).toEqual({ status, problem });
});
