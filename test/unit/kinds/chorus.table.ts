import { chorus } from "../../../components/chorus/host/kind.js";
import { home, secret, table } from "../../support/planning.js";

const agent = { url: "https://chorus.example.com", key: secret("key"), workdir: "/srv/app", environment: {} };
const workdir = { "[ -d /srv/app ]": true as const };
const ping = (status: number) => ({ "echo ping": `ping 0 ${status} 0\n` });
const newKey = {
  changes: [{ kind: "keys", item: `${home}/.env`, key: "CHORUS_API_KEY", action: "change", cause: "pending" } as const],
  changedPaths: [`${home}/.env`],
};
const verify = ["waiting for Chorus to register profile default"];
const checks = ["checking the Chorus key of profile default"];

export default [
  table("chorus", chorus, { now: { chorus: { [home]: agent } } }, [
    { when: "the agent is new to Chorus", earlier: newKey, scripts: workdir, then: { checks, verify } },
    { when: "nothing changed", scripts: { ...workdir, ...ping(200) }, then: { verify } },
    {
      when: "someone revoked the key",
      scripts: { ...workdir, ...ping(401) },
      then: { verify, refusals: ["refused its key (401)"] },
    },
    {
      when: "the revoked key is being replaced",
      earlier: newKey,
      scripts: { ...workdir, ...ping(401) },
      then: { checks, verify },
    },
    {
      when: "the working folder is missing",
      scripts: ping(200),
      then: { verify, postponed: ["add /srv/app (pending)"], refusals: ["/srv/app is not a folder"] },
    },
    { when: "it left the inventory", now: {}, then: {} },
  ]),
];
