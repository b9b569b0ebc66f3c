import { expect, test } from "vitest";
import { output } from "../lab/index.js";
import { exits, useFleet } from "../support/fleet.js";

const fleet = useFleet({ hosts: 4 });

test("hosts behind one stock jump host apply, trusted only by the repository's known_hosts", async () => {
  const { project, lab } = fleet;
  const [gate, ...inner] = fleet.hosts;
  for (const host of inner)
    await output(
      host.root(`echo 'from="${gate.address}"' $(cat ~agent/.ssh/authorized_keys) >~agent/.ssh/authorized_keys`),
    );
  project.write(
    "ssh_config",
    `UserKnownHostsFile /dev/null\nHost * !${gate.name}\n  ProxyJump ${gate.name}\nHost *\nInclude ${lab.sshConfig}\n`,
  );
  project.inventory.sshConfig = "ssh_config";
  delete project.inventory.hosts[gate.name];
  project.declare();

  expect((await exits(3, project.fleet("drift"))).stdout).toContain(
    `The host key of ${gate.address} is not in known_hosts`,
  );
  expect((await exits(0, project.fleet("trust", "--yes"))).stdout).toContain("4 new");
  expect((await exits(0, project.fleet("up", "--yes"))).stdout).toContain("3 changed");
  await exits(0, project.fleet("drift"));
});
