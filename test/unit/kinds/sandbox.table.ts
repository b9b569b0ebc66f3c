import { sandboxes } from "../../../components/sandbox/host/kind.js";
import { services } from "../../../components/service/host/services.js";
import { fleet, mac, table } from "../../support/planning.js";
import { gateway, units } from "./hosts.js";

const launcher = "~/.hermes-fleet/sandbox/default";
const files = [launcher, `${launcher}.confine.py`];
const added = (paths: string[]) => ({ changes: paths.map((path) => `add ${path} (pending)`), writes: paths });

const usual = "config: { model: { default: a } }\n";
const guarded = `${usual}sandbox: guarded`;
const isNew = { was: undefined };
const check = (said: string) => ({ " check '": said });
const noNamespaces = check("host: user.max_user_namespaces is 0. Remedy: as root, raise it");
/** `services` asks systemd what runs. */
const records = (text: string) => ({
  after: [services],
  scripts: { ...units({ [gateway]: "active" }), '"$XDG_RUNTIME_DIR"/hermes-fleet/*': text },
});

export default [
  table("sandboxes", sandboxes, { was: usual, now: usual }, [
    { when: "a Linux host is new", ...isNew, then: added(files) },
    { when: "a Mac is new", ...isNew, machine: mac, then: {} },
    {
      when: "a Mac asks for one",
      ...isNew,
      machine: mac,
      now: guarded,
      then: added([launcher, `${launcher}.seatbelt.pl`]),
    },
    {
      when: "the host was applied before there were sandboxes",
      ...isNew,
      applied: {},
      then: { ...added(files), notes: ["To stay as before, set sandbox: off"] },
      changedPaths: files,
    },
    { when: "its gateway runs inside", ...records("sandbox gateway 42 confined\n"), then: {} },
    {
      when: "it is turned off",
      now: `${usual}sandbox: "off"`,
      then: {
        changes: [...files.map((path) => `remove ${path} (pending)`), "change sandbox default (pending)"],
        writes: files.map((path) => `delete ${path}`),
        tidy: ["removing the sandbox"],
      },
    },
    {
      when: "someone edited the launcher",
      files: { [`${fleet}/sandbox/default`]: 'shift 2; exec "$@"\n' },
      then: { changes: [`change ${launcher} (edited)`], writes: [`${launcher}, keeping a copy`] },
      changedPaths: [launcher],
    },
    {
      when: "a protected file was replaced from outside",
      ...records("sandbox gateway 42 confined\nopen gateway /home/agent/.bashrc\n"),
      then: { changes: ["change sandbox default: ~/.bashrc (edited)"], afterSwap: ["protecting replaced files"] },
      changedPaths: [],
    },
    {
      when: "the host cannot enforce the default",
      ...isNew,
      scripts: noNamespaces,
      then: { ...added(files), notes: ["default will not be confined: user.max_user_namespaces is 0"] },
    },
    {
      when: "the host cannot enforce a declared one",
      ...isNew,
      now: guarded,
      scripts: noNamespaces,
      then: { ...added(files), refusals: ["as root, raise it; or set sandbox: off"] },
    },
    {
      when: "a listed path is a link into our folder",
      ...isNew,
      now: `${usual}sandbox: { write: [~/work] }`,
      scripts: check("path: /home/agent/work is a link that leads to /home/agent/.hermes-fleet"),
      then: { ...added(files), refusals: ["~/work is a link"] },
    },
    {
      when: "the agent's terminal runs in Docker",
      ...isNew,
      now: "config: { terminal: { backend: docker } }",
      then: { ...added(files), notes: ["is given Docker's socket"] },
    },
    {
      when: "its network is limited, and its model has no known address",
      ...isNew,
      now: `${usual}sandbox: { network: [example.com] }`,
      then: { ...added([...files, `${launcher}.network.py`]), notes: ["no address for the model"] },
    },
  ]),
];
