import { rivals } from "../../../components/adoption/host/plan.js";
import { services } from "../../../components/service/host/services.js";
import { home, table } from "../../support/planning.js";
import { gateway, units } from "./hosts.js";

const running = (pid: number, supervisor = "") => ({
  'trace_gateway_once "$folder"': `${pid}\t${supervisor}\t${home}\n`,
});
const stockUnit = (hermesHome: string) => ({
  list_units: [
    "file /home/agent/.config/systemd/user/hermes-gateway.service",
    "text [Service]",
    "text ExecStart=/usr/bin/hermes gateway run",
    `text Environment=HERMES_HOME=${hermesHome}`,
  ].join("\n"),
});
const unit = "~/.config/systemd/user/hermes-gateway.service";

export default [
  table("rivals", rivals, { now: "", after: [services] }, [
    { when: "there is no other gateway", then: {} },
    {
      when: "the gateway that runs is ours",
      scripts: { ...running(42, gateway), ...units({ [gateway]: "active" }) },
      then: {},
    },
    { when: "another unit serves another home", scripts: stockUnit("/srv/other"), then: {} },
    {
      when: "another unit serves this home",
      scripts: stockUnit(home),
      then: { changes: [`remove ${unit} (edited)`], refusals: ['set "adopt: true"'] },
    },
    {
      when: "someone started a gateway by hand",
      scripts: running(7),
      then: {
        changes: ["remove process 7 (edited)"],
        refusals: ["another gateway is set to serve ~/.hermes: process 7"],
      },
    },
    {
      when: "that gateway is adopted",
      now: "adopt: true",
      scripts: running(7),
      then: {
        changes: ["remove process 7 (pending)"],
        transitions: ["restart process 7"],
        backup: ["taking a backup"],
        drain: ["draining the gateway"],
        afterUndo: ["waiting for the previous gateway to serve"],
        notes: ["is stopped, and ours takes its place", "was started by hand"],
      },
    },
    {
      when: "something that we cannot read supervises it",
      now: "adopt: true",
      scripts: running(7, "pm2.service"),
      then: { changes: ["remove pm2.service (edited)"], refusals: ["we cannot tell what else pm2.service does"] },
    },
  ]),
];
