import { expect } from "vitest";
import { desktop } from "../../../components/tcc/host/desktop.js";
import { gatewayApp } from "../../../components/tcc/host/gateway-app.js";
import { grants } from "../../../components/tcc/host/grants.js";
import { signing } from "../../../components/tcc/host/signing.js";
import { mac, table } from "../../support/planning.js";

const sha1 = "a".repeat(40);
const keychain = (flags: string, held = sha1) => ({ is_searched: `${sha1}\n${flags}\n${held}\n` });
const setsUp = { stage: ["setting up the signing certificate"] };

const path = "/Applications/Hermes.app";
const app = { desktop: { path, sign: false, url: "https://example.net/Hermes.zip", sha256: "b".repeat(64) } };
const found = (flags: string, seal: string, expected = "one TEAM", staged = "") => ({
  "printf 'writable '": `${flags}\n${seal}\n`,
  "/Hermes.app ] || seal_of": `${expected}\n\n${staged}\n`,
});
const stage = ["preparing the desktop app"];
const tidy = ["removing the previous desktop app"];
const moveAside = (folder: string) => expect.stringContaining(`${path} to ~/.hermes-fleet/${folder}/`);
const moveIn = expect.stringMatching(/^~\/.hermes-fleet\/desktop\/.* to \/Applications\/Hermes.app$/);

const own = { gatewayApp: { path: `${mac.home}/apps/Own.app`, script: "run()" } };
const movesOwnIn = {
  moves: ["~/apps/scratch/Own.app to ~/apps/Own.app"],
  tidy: ["removing the gateway's previous app"],
};

export default [
  table(
    "signing",
    signing,
    {
      machine: mac,
      now: { signing: { name: "Ours" } },
      applied: { signing: { sha1, name: "Ours" } },
      scripts: keychain("password searched"),
    },
    [
      {
        when: "the Mac is new",
        applied: undefined,
        scripts: {},
        then: { changes: ["add signing certificate (pending)"], ...setsUp },
      },
      { when: "nothing changed", then: {} },
      {
        when: "the keychain is off the search list",
        scripts: keychain("password"),
        then: { changes: ["change signing certificate (edited)"], ...setsUp },
      },
      {
        when: "the certificate is gone",
        scripts: keychain("password searched", ""),
        then: {
          changes: ["add signing certificate (edited)"],
          refusals: ["A new one would void the app's privacy grants"],
        },
      },
      {
        when: "the operator agrees to replace it",
        now: { signing: { name: "Ours", replace: sha1 } },
        then: { changes: ["change signing certificate (pending)"], notes: ["will lapse"], ...setsUp },
      },
      { when: "it left the inventory, and stays on the Mac", now: {}, scripts: {}, then: {} },
    ],
  ),

  table("desktop", desktop, { machine: mac, now: app, applied: { desktop: { path, seal: "one TEAM" } } }, [
    {
      when: "the Mac is new",
      applied: undefined,
      scripts: found("writable", "", ""),
      then: { changes: [`add ${path} (pending)`], stage, moves: [moveIn], tidy },
    },
    { when: "nothing changed", scripts: found("writable exists", "one TEAM"), then: {} },
    {
      when: "the app updated itself",
      scripts: found("writable exists", "two TEAM"),
      then: { changes: [`change ${path} (edited)`], stage, moves: [moveAside("desktop"), moveIn], tidy },
    },
    {
      when: "another version has been staged",
      scripts: found("writable exists", "one TEAM", "two TEAM", "two TEAM"),
      then: { changes: [`change ${path} (pending)`], moves: [moveAside("desktop"), moveIn], tidy },
    },
    {
      when: "someone had installed the app by hand",
      applied: undefined,
      scripts: found("writable exists", "two TEAM"),
      then: { changes: [`change ${path} (pending)`], stage, moves: [moveAside("saved"), moveIn], tidy },
    },
    {
      when: "the app is open",
      scripts: found("writable exists open", "one TEAM", "two TEAM", "two TEAM"),
      then: { postponed: [`change ${path} (pending)`], notes: ["quit it, and apply again"] },
    },
    {
      when: "the account may not write there",
      applied: undefined,
      scripts: found("", ""),
      then: {
        changes: [`add ${path} (pending)`],
        stage,
        moves: [moveIn],
        tidy,
        refusals: ["agent may not write to /Applications"],
      },
    },
    {
      when: "it left the inventory",
      now: {},
      scripts: { "printf 'writable '": "writable exists\none TEAM\n" },
      then: { changes: [`remove ${path} (pending)`], moves: [moveAside("desktop")], tidy },
    },
  ]),

  table("gatewayApp", gatewayApp, { machine: mac, now: own, applied: own }, [
    {
      when: "the Mac is new",
      applied: undefined,
      then: { changes: ["add ~/apps/Own.app (pending)"], stage: ["making the gateway's app"], ...movesOwnIn },
    },
    { when: "nothing changed", scripts: { [`exists ${mac.home}/apps/Own.app`]: "exists" }, then: {} },
    {
      when: "someone deleted it, and another has been staged",
      scripts: { [`exists ${mac.home}/apps/scratch`]: "exists" },
      then: { changes: ["add ~/apps/Own.app (edited)"], ...movesOwnIn },
    },
    {
      when: "it left the inventory",
      now: {},
      then: { changes: ["remove ~/apps/Own.app (pending)"], tidy: movesOwnIn.tidy },
    },
  ]),

  // No apply can give a grant, so a missing one is never drift. grants.test.ts has what `status` says of it.
  table("grants", grants, { machine: mac }, [
    { when: "a grant is declared and not given", now: { grants: { app: ["accessibility"] } }, then: {} },
  ]),
];
