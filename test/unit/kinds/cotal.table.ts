import { cotal, seatProofs } from "../../../components/cotal/host/kind.js";
import { fleet, table } from "../../support/planning.js";

const mesh = { space: "acme", root: `${fleet}/cotal/meshes/acme`, server: "tls://mesh.example.net" };
const declared = (more = {}) => ({ cotal: { version: "0.184.0", path: "/usr/bin", mesh, seats: {}, ...more } });
const installed = { "version --json": '{"outcome":"ok","result":{"version":"0.184.0"}}' };
const record = "~/.cotal/meshes/space.61636d65.json";
const joined = (more = {}) => ({ [record.replace("~", "/home/agent")]: JSON.stringify({ ...mesh, ...more }) });
const joins = { checks: ["checking mesh acme"], writes: [`delete ${record}`] };

const seat = (more = {}) => declared({ seats: { scout: { service: "scout.service", ...more } } });
const starting = (name: string) => ({ transitions: [{ name, action: "start" as const }] });

export default [
  table("cotal", cotal, { was: declared(), now: declared(), files: joined(), scripts: installed }, [
    {
      when: "the host is new",
      was: undefined,
      files: {},
      scripts: {},
      then: {
        changes: ["add mesh acme (pending)", "add cotal (pending)"],
        stage: ["installing Cotal 0.184.0"],
        ...joins,
      },
    },
    { when: "nothing changed", then: {} },
    {
      when: "the version changed",
      now: declared({ version: "0.185.0" }),
      then: {
        changes: ["change cotal (pending)"],
        stage: ["installing Cotal 0.185.0"],
        tidy: ["removing old versions of Cotal"],
      },
    },
    {
      when: "someone deleted the command",
      scripts: {},
      then: { changes: ["change cotal (edited)"], stage: ["installing Cotal 0.184.0"] },
    },
    {
      when: "someone pointed the mesh at another server",
      files: joined({ server: "tls://other.example.net" }),
      then: { changes: ["change mesh acme (edited)"], ...joins },
    },
    {
      when: "the mesh is down",
      scripts: { ...installed, "space show": '{"check": "unreachable"}' },
      then: { refusals: ["mesh acme does not answer"] },
    },
    {
      when: "its broker's process is stopped",
      scripts: { ...installed, "space show": '{"check": "broker-stopped"}' },
      then: { refusals: ["mesh acme does not answer"] },
    },
    { when: "its link is slow", scripts: { ...installed, "space show": '{"check": "slow-link"}' }, then: {} },
    {
      when: "the account has its own mesh of that name",
      was: undefined,
      files: joined({ root: "/srv/mesh" }),
      then: { refusals: ["already has a mesh called acme"] },
    },
    {
      when: "a seat needs uv, which is missing",
      now: seat(),
      scripts: { ...installed, "node npm uv": "uv\n" },
      then: { refusals: ["Cotal needs uv"] },
    },
    {
      when: "it left the inventory",
      now: {},
      scripts: {},
      then: {
        changes: ["remove mesh acme (pending)", "remove cotal (pending)"],
        tidy: ["leaving mesh acme", "removing old versions of Cotal"],
      },
    },
  ]),

  table("seatProofs", seatProofs, { now: seat() }, [
    { when: "the seat starts", earlier: starting("scout.service"), then: { afterSwap: ["checking seat scout"] } },
    { when: "another service starts", earlier: starting("other.service"), then: {} },
    {
      when: "the seat is a profile's gateway, which has its own proof",
      now: seat({ adopts: "/srv/profile" }),
      earlier: starting("scout.service"),
      then: {},
    },
  ]),
];
