// A machine that provisions itself. Node, Pulumi and this package are copied into a lab host.
import { dirname } from "node:path";
import { afterAll, expect, test } from "vitest";
import { startLab } from "../lab/index.js";
import { copyNode, copyTo, shell } from "../support/copy.js";
import { exits, runOf, tinyHermes } from "../support/fleet.js";
import { checkout } from "../support/project.js";

const lab = await startLab();
afterAll(() => lab.stop());

test("init and up with `ssh: local`, using the Pulumi that was fetched earlier", async () => {
  const [host] = lab.hosts;
  const copy = (...what) => copyTo(lab.sshConfig, host, ...what);
  await copyNode(lab.sshConfig, host, "node");
  const { pinnedPulumi } = await import("../../src/pulumi/engine/install.js");
  const fetched = `.pulumi/versions/${pinnedPulumi}/bin`;
  copy(dirname(shell("command -v pulumi")), ["pulumi", "pulumi-language-nodejs"], fetched);
  copy(checkout, ["package.json", "bin", "dist", "templates", "node_modules"], "toolkit");

  const inFleet = (script) =>
    exits(
      0,
      host
        .run(
          `set -e; mkdir -p fleet; cd fleet; PATH=~/node/bin:$PATH; fleet() { ~/toolkit/bin/hermes-fleet.js "$@"; }\n${script}`,
        )
        .then((result) => ({ ...result, output: result.stdout + result.stderr })),
    );
  await inFleet(`fleet init --ssh local --pypi --hermes ${tinyHermes.version}; fleet up --yes; fleet drift`);
  expect(await runOf(host)).not.toBe("");
  expect((await inFleet('eval "$(fleet env)"; command -v pulumi')).stdout.trim()).toBe(`/home/agent/${fetched}/pulumi`);
});
