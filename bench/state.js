// What one more host adds to Pulumi's checkpoint.
// usage: scripts/bench state
import { randomBytes } from "node:crypto";
import { startLab } from "../test/lab/index.js";
import { fleet } from "./support/commands.js";
import { atMost, printTable } from "./support/measure.js";
import { declareHosts, projectOn, stateBytesOf, workOn } from "./support/work.js";

const lab = await startLab({ hosts: 4 });
const [plain, whole] = [projectOn(lab), workOn(lab)];

async function kilobytesWith(project, hosts) {
  declareHosts(project, hosts);
  await fleet(project, "up", "--yes");
  return stateBytesOf(project) / 1000;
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
  const withOne = await kilobytesWith(project, hosts.slice(0, 1));
  const withTwo = await kilobytesWith(project, hosts);
  enlarge(project, hosts[1]);
  await fleet(project, "up", "--yes");
  return [
    atMost(name, withTwo - withOne, 10),
    atMost(`${name}, and 5 MB of persona and skills`, stateBytesOf(project) / 1000 - withOne, 10),
  ];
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
