import { expect, test } from "vitest";
import { grantProbes, readGrants } from "../../../components/tcc/host/grants.js";
import type { Target } from "../../../src/converge/declaration.js";
import { mac, MockObserved } from "../../support/planning.js";

const target: Target = {
  name: "box",
  scope: "hermes",
  machine: mac,
  login: { ssh: "box" },
  grants: { app: ["accessibility"] },
};
const app = (row = "") => `/Applications/Hermes.app\nrequirement\n${row && `kTCCServiceAccessibility ${row}`}`;

test.for([
  { when: "it was given", client: app("2 fits"), state: "granted", todo: /^$/ },
  { when: "it was turned off", client: app("0 fits"), state: "denied", todo: /^turn on / },
  { when: "it was given to another build", client: app("2 stale"), state: "stale", todo: /tcc reset/ },
  { when: "macOS has no row for it", client: app(), state: "unknown", todo: /unless MDM grants it/ },
  { when: "the app is not installed", client: "", state: "unknown", todo: /^install Hermes.app first/ },
])("a grant is $state when $when", ({ client, state, todo }) => {
  const observed = new MockObserved(new Map(), { "describe_client com.": client, "SELECT count": true });
  const [grant] = readGrants(target, observed.ask(grantProbes(target)));
  expect(grant!.state).toBe(state);
  expect(grant!.todo ?? "").toMatch(todo);
});

test("a gateway with no app of its own is told how to get one, and a grant to osascript is to be removed", () => {
  const declared: Target = { ...target, grants: { gateway: ["accessibility"] } };
  const scripts = {
    " /usr/bin/osascript": "/usr/bin/osascript\napple\nkTCCServiceAccessibility 2 fits",
    "SELECT count": true,
  };
  const observed = new MockObserved(new Map(), scripts).ask(grantProbes(declared));
  expect(readGrants(declared, observed).map(({ todo }) => todo)).toEqual([
    expect.stringMatching(/^set signing: true/),
    expect.stringMatching(/^remove \/usr\/bin\/osascript from/),
  ]);
});
