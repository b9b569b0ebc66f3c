// Twelve teammates on three hosts, from one role, on real Hermes.
import { expect, test } from "vitest";
import { exits, realHermes, useFleet } from "../support/fleet.js";
import { commitAll } from "../support/repository.js";

const fleet = useFleet({ hosts: 3, hermes: realHermes });
const names = "Ada Bob Cy Dee Eve Fay Gus Hal Ivy Jo Kit Lou".split(" ");
const hostOf = (index: number) => `h${Math.floor(index / 4) + 1}`;

test("each takes one line, and answers with its own name in the persona", async () => {
  const { project, model } = fleet;
  model.reply = ({ messages }) => /You work for \w+, as \w+ on \w+\./.exec(messages[0].content)?.[0] ?? "ready";
  project.write("engineer.md.hbs", "You work for {{name}}, as {{profile}} on {{host}}.\nBe brief.\n");
  const jobs = { standup: { schedule: "0 9 1 6 *", prompt: { template: "Ask {{name}} for news." } } };
  project.inventory.roles = {
    engineer: { persona: "engineer.md.hbs", config: { approvals: { mode: "manual" } }, jobs },
  };
  for (const [index, name] of names.entries()) {
    if (index === names.length - 1) commitAll(project.root);
    (project.inventory.hosts[hostOf(index)].profiles ??= {})[name.toLowerCase()] = {
      roles: ["engineer"],
      vars: { name },
    };
    project.declare();
  }
  const { stdout } = await exits(0, project.fleet("diff"));
  expect(stdout).toContain('+ vars.name  "Lou"');
  expect(stdout.trim().split("\n").length).toBeLessThanOrEqual(15);

  await exits(0, project.fleet("up", "--yes"));
  for (const [index, name] of names.entries()) {
    const [host, profile] = [hostOf(index), name.toLowerCase()];
    const { json } = await exits(0, project.json("ask", `${host}/${profile}`, "Who are you?"));
    expect(json.text).toBe(`You work for ${name}, as ${profile} on ${host}.`);
  }
  await exits(0, project.fleet("drift"));
}, 600_000);
