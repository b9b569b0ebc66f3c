import { expect } from "vitest";
import { hashesOf, installers } from "../../../components/extras/host/installers.js";
import { suppliedFiles } from "../../../components/extras/host/supplied-files.js";
import { Secrets } from "../../../src/converge/secrets.js";
import { secret, table } from "../../support/planning.js";

const path = "/home/agent/motd";
const file = (content: string | ReturnType<typeof secret>) => ({ suppliedFiles: { [path]: { mode: "600", content } } });

const tool = { create: "install-tool", check: "has-tool", triggers: [], env: {}, asRoot: false, timeoutSeconds: 60 };
const hashes = hashesOf(tool, await Secrets.resolve({}, { root: "/project" }), "salt");
const owner = { token: "t", name: "box", stack: "prod", inInventory: true };
const recorded = (more = {}) => ({
  "record.json": JSON.stringify({ format: 1, name: "tool", owner, run: "r", salt: "salt", hashes, marks: [], ...more }),
});
const passes = { "has-tool": true as const };

export default [
  table("suppliedFiles", suppliedFiles, { was: file("hi\n"), now: file("hi\n") }, [
    { when: "the file is new", was: undefined, then: { changes: ["add ~/motd (pending)"], writes: ["~/motd"] } },
    { when: "nothing changed", then: {} },
    {
      when: "the host has another file there",
      was: undefined,
      files: { [path]: "mine\n" },
      then: { changes: ["change ~/motd (pending)"], writes: ["~/motd, keeping a copy"], notes: ["is there already"] },
    },
    {
      when: "someone edited it",
      files: { [path]: "mine\n" },
      then: { changes: ["change ~/motd (edited)"], writes: ["~/motd, keeping a copy"] },
    },
    {
      when: "someone changed its mode",
      files: { [path]: { mode: "666" } },
      then: { changes: ["change ~/motd: mode (edited)"], writes: ["~/motd"] },
      changedPaths: [],
    },
    {
      when: "the inventory changed",
      now: file("ho\n"),
      then: { changes: ["change ~/motd (pending)"], writes: ["~/motd"] },
      changedPaths: ["~/motd"],
    },
    {
      when: "its secret was rotated",
      was: file(secret("s")),
      now: file(secret("s")),
      oldSecrets: { s: "old-private" },
      secrets: { s: "new-private" },
      then: { changes: ["change ~/motd (pending)"], writes: ["~/motd"] },
      also: ({ changes }) => expect(changes[0]).toMatchObject({ observed: "(secret)", diff: undefined }),
    },
    {
      when: "it left the inventory",
      now: {},
      then: { changes: ["remove ~/motd (pending)"], writes: ["delete ~/motd"] },
    },
  ]),

  // An installer is a resource of its own, so the host's plan only reports it.
  table("installers", installers, { now: { installers: { tool } }, scripts: { ...recorded(), ...passes } }, [
    { when: "the installer is new", scripts: {}, then: { postponed: ["add installer tool (pending)"] } },
    { when: "nothing changed", then: {} },
    { when: "its check fails", scripts: recorded(), then: { postponed: ["change installer tool (edited)"] } },
    {
      when: "its last run did not finish",
      scripts: { ...recorded({ hashes: undefined }), ...passes },
      then: { postponed: ["change installer tool (pending)"] },
    },
    {
      when: "a trigger changed",
      now: { installers: { tool: { ...tool, triggers: [2], update: "update-tool" } } },
      then: { postponed: ["change installer tool (pending)"] },
      also: ({ postponed }) => expect(postponed[0]!.declared).toBe("(runs update)"),
    },
    {
      when: "it left the inventory",
      now: {},
      scripts: recorded(),
      then: { postponed: ["remove installer tool (pending)"] },
    },
    {
      when: "it belongs to a Pulumi program",
      now: {},
      scripts: recorded({ owner: { ...owner, inInventory: false } }),
      then: {},
    },
  ]),
];
