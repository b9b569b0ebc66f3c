// Where a secret must not be left, or shown. Each test continues from the one before.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { applyTo, driftOn } from "../support/direct.js";
import { exits, read, useFleet } from "../support/fleet.js";

const fleet = useFleet();
const spec = () => fleet.project.inventory.hosts.h1;
const onHost = (script: string) => read(fleet.hosts[0], script);
const copiesOf = (text: string) =>
  onHost(`grep -rlsF --exclude-dir=releases -e '${text}' .hermes-fleet .hermes.restores || true`);

function secret(name: string, value: string) {
  fleet.project.env[name] = value;
  vi.stubEnv(name, value);
  return { secret: { env: name } };
}

test("a credential in the inventory reaches the host and not the state, and a secret's command runs once", async () => {
  const { project } = fleet;
  const asked = { secret: { command: "echo run >>asked; printf %s-marker asked" } };
  for (const literal of ["written-marker-1", "written-marker-2"]) {
    Object.assign(spec(), {
      env: { WRITTEN_TOKEN: literal, ASKED: asked },
      gateway: { environment: { UNIT_TOKEN: literal } },
    });
    project.declare();
    project.write("asked", "");
    await exits(0, project.fleet("up", "--yes"));
    expect(
      await onHost(`cat .hermes/.env .config/systemd/user/*.service | grep -c -e ${literal} -e asked-marker`),
    ).toBe("3");
    expect(readFileSync(join(project.root, "asked"), "utf8")).toBe("run\n");
  }
  await exits(0, project.pulumi("preview", "--expect-no-changes", "--stack", "linux"));
  expect(project.state()).toContain("WRITTEN_TOKEN");
  expect(project.state() + project.transcript).not.toContain("written-marker");
});

test("a secret that is rotated or dropped leaves our copies, and what was never ours stays", async () => {
  const { project, hosts } = fleet;
  const first = { A: "rotated-marker", B: "dropped-marker", FILE: "file-marker-one\nfile-marker-two" };
  delete spec().gateway;
  spec().env = { A_TOKEN: secret("A", first.A), B_TOKEN: secret("B", first.B) };
  spec().files = { "~/key": { content: secret("FILE", first.FILE) } };
  await applyTo(project, hosts[0]);
  await onHost("echo THEIRS=their-own-value >>.hermes/.env; echo edited >>key");
  spec().env.THEIRS = secret("C", "current-marker");
  await applyTo(project, hosts[0]);
  await exits(0, project.fleet("backup"));
  await exits(0, project.fleet("restore", "latest", "--host", "h1", "--yes"));
  for (const value of [first.A, first.B, "file-marker-one"]) expect(await copiesOf(value)).toContain("/saved/");
  expect(await onHost("cut -f3 .hermes-fleet/saved/.origins | sort")).toBe("/home/agent/.hermes/.env\n/home/agent/key");

  spec().env = { A_TOKEN: secret("A", "second-marker"), THEIRS: spec().env.THEIRS };
  secret("FILE", "another-file-marker");
  const { notes } = await applyTo(project, hosts[0]);
  for (const value of [first.A, first.B, "file-marker-one"]) expect(await copiesOf(value)).toBe("");
  expect(await copiesOf("their-own-value")).toContain("/saved/env.");
  expect(notes).toContainEqual(expect.stringMatching(/archives in .* may still hold .*manual\.zip/));
});

test.each([
  ["edited", `sed -i 's/.*/key="&" # my-own-note/' key`],
  ["rotated by hand", "printf %s $next >key"],
])("a secret file that was %s leaves our copies with its rotation, and exec cannot print it", async (how, edit) => {
  const { project, hosts } = fleet;
  const [old, next] = [project.env.FILE, `${how.split(" ")[0]}-file-marker`];
  await onHost("printf '\\nan-earlier-note\\n' >>key");
  await applyTo(project, hosts[0]);
  expect(await copiesOf(old)).toContain("/saved/key.");
  await onHost(`next=${next}; ${edit}`);
  secret("FILE", next);
  await applyTo(project, hosts[0]);
  expect(await copiesOf(old)).toBe("");
  const { stdout } = await exits(0, project.fleet("exec", "--", "cat .hermes-fleet/saved/*"));
  expect(stdout).toContain("my-own-note");
  expect(stdout).not.toMatch(new RegExp(`${old}|rotated-marker`));
});

test("a file's secret that the agent copied into a key is not shown, once its source is gone or rotated", async () => {
  const { project, hosts } = fleet;
  await onHost('sed -i "s/default: .*/default: $(cat key)/" .hermes/config.yaml');
  vi.stubEnv("FILE", undefined);
  const { changes } = await driftOn(project, hosts[0]);
  expect(changes).toMatchObject([{ key: "model.default", observed: "[redacted]" }]);
  const applied = project.env.FILE;
  secret("FILE", "latest-file-marker");
  for (const command of ["drift", "preview"]) {
    const { output } = await project.fleet(command);
    expect(output).toContain("model.default");
    expect(output).not.toContain(applied);
  }
});

test("with recipients, an archive is shipped encrypted or not at all", async () => {
  const { project, hosts } = fleet;
  execFileSync("age-keygen", ["-o", "age-key"], { cwd: project.root, stdio: "ignore" });
  const recipient = execFileSync("age-keygen", ["-y", "age-key"], { cwd: project.root, encoding: "utf8" }).trim();
  spec().backups = { recipients: [recipient], ship: ["cp", "{archive}", "~/shipped/"] };
  expect((await applyTo(project, hosts[0])).notes).toContainEqual(expect.stringContaining("until age is installed"));
  const ship = "mkdir -p shipped; systemctl --user start hermes-fleet-backup.service || true; ls shipped";
  expect(await onHost(ship)).toBe("");
  expect((await exits(1, project.fleet("status"))).stdout).toContain(
    "age is not installed on the host, so nothing was sent",
  );

  const age = execFileSync("sh", ["-c", "command -v age"], { encoding: "utf8" }).trim();
  await exits(0, project.start("scp", ["-pF", fleet.lab.sshConfig, age, "agent@h1:.local/bin/"]).finished);
  expect(await onHost(ship)).toMatch(/^hermes-\S+\.zip\.age$/);
  project.write("shipped.age", Buffer.from(await onHost("base64 shipped/*"), "base64"));
  const zip = execFileSync("age", ["--decrypt", "-i", "age-key", "shipped.age"], { cwd: project.root });
  expect(zip.toString("latin1")).toMatch(/^PK[^]*\.env/);
});

test("a host that is removed keeps none of our secrets in our folders", async () => {
  const { project } = fleet;
  project.declare();
  await exits(0, project.fleet("up", "--yes"));
  await onHost("echo A_TOKEN=ancient-marker >.hermes-fleet/saved/env.000000000000");
  expect(await copiesOf("-marker")).not.toBe("");
  project.declare({ ...project.inventory, hosts: {}, removed: ["h1"] });
  await exits(0, project.fleet("up", "--yes"));
  expect(await copiesOf("-marker")).toBe("");
});
