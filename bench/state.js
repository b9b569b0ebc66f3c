// What one more host adds to Pulumi's checkpoint.
// usage: scripts/bench state
import { randomBytes } from "node:crypto";
import { statSync } from "node:fs";
import { join } from "node:path";
import { startLab } from "../test/lab/index.js";
import { stateFile } from "../test/support/project.js";
import { fleet } from "./support/commands.js";
import { atMost, printTable } from "./support/measure.js";
import { declareHosts, projectOn, workOn } from "./support/work.js";

const lab = await startLab({ hosts: 4 });
const [plain, whole] = [projectOn(lab), workOn(lab)];

async function kilobytesAfterUp(project) {
  await fleet(project, "up", "--yes");
  return statSync(join(project.root, stateFile)).size / 1000;
}

/** A persona of 1 MB, and 20 skills of 200 kB. */
function enlarge(project, host) {
  const text = (bytes) => randomBytes(bytes / 2).toString("hex");
  project.write("personas/large.md", text(1_000_000));
  for (let index = 0; index < 20; index++) {
    project.write(
      `skills/skill${index}/SKILL.md`,
      `---\nname: skill${index}\ndescription: Large.\n---\n${text(200_000)}`,
    );
  }
  Object.assign(project.inventory.hosts[host.name], { persona: "personas/large.md", skills: "skills" });
  project.declare();
}

async function targetsFor(name, project, hosts) {
  declareHosts(project, hosts.slice(0, 1));
  const withOne = await kilobytesAfterUp(project);
  const target = async (what) => atMost(what, (await kilobytesAfterUp(project)) - withOne, 10);
  declareHosts(project, hosts);
  const small = await target(name);
  enlarge(project, hosts[1]);
  return [small, await target(`${name}, and 5 MB of persona and skills`)];
}

try {
  printTable("Pulumi's state, kB per host", [
    ...(await targetsFor("One profile", plain, lab.hosts.slice(0, 2))),
    ...(await targetsFor("Three profiles", whole, lab.hosts.slice(2))),
  ]);
} finally {
  plain.remove();
  whole.remove();
  await lab.stop();
}
