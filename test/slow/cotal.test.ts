// The life of Cotal on Linux and on a Mac, installed by real npm. Cotal is a stand-in, and its seats run the tiny Hermes.
import { describe, expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { prepareCotal, scout, seatKey, stopMesh } from "../support/cotal.js";
import { read } from "../support/fleet.js";
import { useMacs } from "../support/mac.js";
import { applyNow, differences, driftNow, statusNow } from "../support/direct.js";

const managed = "~/.hermes-fleet/t/*/cotal-hermes-*/profiles/*";

describe.each([
  { system: "Linux", options: { macs: [], linux: 1 } },
  { system: "a Mac", options: {} },
])("on $system", ({ options }) => {
  const fleet = useMacs(options);

  test("seats join a mesh, are repaired, and leave without the agent's data", async () => {
    const [host] = [...fleet.hosts, ...fleet.macs];
    const { spec, seed, registry, target } = await prepareCotal(fleet, host);
    onTestFinished(registry.close);
    await read(
      host,
      `mkdir -p ${scout} && printf '# Mine.\\nplugins:\\n  enabled:\\n  - notes\\n' >${scout}/config.yaml`,
    );

    const first = await applyNow(target());
    expect(first.notes).toContainEqual(expect.stringContaining("receives the signing seed of mesh acme"));
    expect(await read(host, "~/.local/bin/cotal version --json")).toContain('"version":"0.184.0"');
    expect(await read(host, `cat ${managed}/SOUL.md`)).toBe("You review code.");
    const pid = JSON.parse(await read(host, `cat ${managed}/gateway.pid`)).pid;
    expect(await read(host, `tr '\\0' '\\n' </proc/${pid}/environ`)).toContain(`OWN_KEY=${seatKey}\n`);
    expect(await statusNow(target())).toMatchObject({
      status: "serving",
      gateways: [{ service: expect.stringContaining("gateway") }, { service: expect.stringContaining("cotal-scout") }],
      findings: expect.arrayContaining([
        { topic: "cotal", level: "ok", text: "mesh acme is reachable" },
        { topic: "cotal", level: "ok", text: "seat reviewer is serving" },
      ]),
    });
    expect(await applyNow(target())).toEqual({ changes: [], restarts: [], stops: [], notes: [] });

    await read(
      host,
      `cd ~/.hermes-fleet/cotal && rm ~/.cotal/meshes/* versions/*/lib/node_modules/cotal-ai/launcher.js
      echo Edited. >>seats/reviewer/persona.md
      perl -pi -e 's/- cotal/- "cotal"/' ${scout}/config.yaml`,
    );
    expect((await differences(target())).sort()).toEqual(["config.yaml", "cotal", "mesh acme", "persona.md"]);
    const repair = await applyNow(target());
    expect(repair.restarts).toEqual([
      expect.stringContaining("cotal-reviewer"),
      expect.stringContaining("cotal-scout"),
    ]);

    await stopMesh(host);
    const gateway = await read(host, `echo remembered >${scout}/MEMORY.md && cat ~/.hermes/gateway.pid`);
    expect(await driftNow(target())).toMatchObject({
      status: "unchecked",
      problem: expect.stringContaining("mesh acme does not answer"),
    });

    delete spec.cotal;
    spec.profiles.scout.standalone = true;
    const removal = await applyNow(target());
    expect(await differences(target())).toEqual([]);
    expect(await read(host, `cat ${scout}/MEMORY.md ~/.hermes/gateway.pid`)).toBe(`remembered\n${gateway}`);
    const config = await read(host, `cat ${scout}/config.yaml`);
    expect([config.split("\n")[0], parse(config).plugins.enabled, parse(config).gateway]).toEqual([
      "# Mine.",
      ["notes"],
      undefined,
    ]);
    const left = await read(
      host,
      `find ~/.cotal ~/.hermes-fleet/cotal ~/.hermes-fleet/t ~/.local/bin ${scout} -type f`,
    );
    expect(left).not.toMatch(/cotal|\/t\//);
    const receipts = await read(host, "cat ~/.hermes-fleet/receipts.jsonl");
    for (const secret of [seed, seatKey]) {
      expect(JSON.stringify([first, repair, removal, receipts])).not.toContain(secret);
      expect((await host.run(`grep -rlF ${secret.slice(-16)} ~/.hermes-fleet ~/.hermes`)).stdout).toBe("");
    }
  });
});
