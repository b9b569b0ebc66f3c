import { FleetError } from "../../errors.js";
import type { InventoryHost } from "../../inventory/load.js";
import { resolveFor } from "../../operations/pins/repositories.js";
import { resolvePin, type Pin } from "../../operations/pins/upstream.js";
import { writePin } from "../../operations/pins/write.js";
import { hostBlock } from "../../text.js";
import type { Options, Report } from "../run.js";
import { select } from "../selection.js";

export async function run(options: Options, [wanted = ""]: string[]): Promise<Report> {
  const { inventory, hosts } = select(options);
  const pins = await resolveFor(hosts, inventory.root, (repository) => resolvePin(repository, wanted));
  const pin = theOnePin(pins, wanted);
  requireReleaseForPypi(hosts, pin);
  const names = hosts.map(({ name }) => name);
  const files = writePin(inventory.root, names, pin);

  const results = hosts.map(({ name, spec: { hermes } }) => {
    const { version, branch } = hermes;
    const commit = hermes.method === "installer" ? hermes.commit : undefined;
    const isSame = version === pin.version && (!commit || (commit === pin.commit && branch === pin.branch));
    return { host: name, status: isSame ? "unchanged" : "changed", was: { version, commit, branch } };
  });
  const lines = results.map(({ host, status, was }, index) =>
    status === "changed" ? hostBlock(host, move(was, pin), cautions(hosts[index]!)) : hostBlock(host, status),
  );
  const ending =
    files.length > 0 ? `Wrote ${files.join(", ")}. Review the diff, then run hermes-fleet up.` : "Nothing to write.";
  return {
    exitCode: 0,
    text: [`${pin.name} is ${inFull(pin)}`, ...lines, ending].join("\n"),
    json: { pin, hosts: results, files },
  };
}

function inFull({ version, commit, branch }: Pin): string {
  return `Hermes ${version}, commit ${commit}${branch ? ` on ${branch}` : ""}`;
}

function move(was: Partial<Pin>, pin: Pin): string {
  if (was.version !== pin.version) return `${was.version} -> ${pin.version}`;
  const place = ({ commit, branch = "main" }: Partial<Pin>): string => `${commit?.slice(0, 7)} on ${branch}`;
  return `${pin.version}, ${place(was)} -> ${place(pin)}`;
}

/** Requires every repository to give the same pin. A lagging mirror would leave hosts on different commits. */
function theOnePin(pins: Map<string, Pin>, wanted: string): Pin {
  const [first, ...rest] = pins;
  if (!first) throw new FleetError("The inventory has no host to pin.");
  const other = rest.find(([, pin]) => inFull(pin) !== inFull(first[1]));
  if (!other) return first[1];
  const [one, another] = [first, other].map(([host, pin]) => `${inFull(pin)} for ${host}`);
  throw new FleetError(
    `The hosts' repositories disagree: ${wanted} is ${one}, but ${another}.`,
    "bring the mirrors up to date, or pin each with --host.",
  );
}

function requireReleaseForPypi(hosts: InventoryHost[], { name, isTag }: Pin): void {
  const fromPypi = hosts.find(({ spec }) => spec.hermes.method === "pypi");
  if (!fromPypi || (isTag && !name.includes("+canary."))) return;
  throw new FleetError(
    `${name} is not a release, and ${fromPypi.name} installs from PyPI, which has only releases.`,
    "pin a release's tag, or leave such hosts out with --host.",
  );
}

function cautions({ spec: { hermes } }: InventoryHost): string[] {
  const stale = (["installer", "installerSha256"] as const).filter((key) => hermes[key]);
  return [
    ...stale.map((key) => `note: hermes.${key} is as it was; check that it suits this release`),
    ...(hermes.method === "docker" ? ["note: set hermes.image to this release's image, or the apply is refused"] : []),
    ...(hermes.method === "pypi"
      ? ["note: upstream stopped publishing to PyPI at 0.19.0; a release that your index lacks fails to install"]
      : []),
  ];
}
