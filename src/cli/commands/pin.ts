import { FleetError } from "../../errors.js";
import type { InventoryHost } from "../../inventory/load.js";
import { resolveFor } from "../../pins/repositories.js";
import type { Pin } from "../../pins/upstream.js";
import { writePin } from "../../pins/write.js";
import { hostBlock } from "../../text.js";
import type { Options, Report } from "../run.js";
import { select } from "../selection.js";

export async function run(options: Options, [wanted = ""]: string[]): Promise<Report> {
  const { inventory, hosts } = select(options);
  const pin = theOnePin(await resolveFor(hosts, inventory.root, wanted), wanted);
  requireReleaseForPypi(hosts, pin);
  const names = hosts.map(({ name }) => name);
  const files = writePin(inventory.root, names, pin);

  const results = hosts.map(({ name, spec: { hermes } }) => {
    const commit = hermes.method === "installer" ? hermes.commit : undefined;
    const isSame = hermes.version === pin.version && (commit ?? pin.commit) === pin.commit;
    return { host: name, status: isSame ? "unchanged" : "changed", was: { version: hermes.version, commit } };
  });
  const lines = results.map(({ host, status, was }, index) =>
    status === "changed"
      ? hostBlock(host, `${was.version} -> ${pin.version}`, cautions(hosts[index]!))
      : hostBlock(host, status),
  );
  const ending =
    files.length > 0 ? `Wrote ${files.join(", ")}. Review the diff, then run hermes-fleet up.` : "Nothing to write.";
  return {
    exitCode: 0,
    text: [`${pin.name} is Hermes ${pin.version}, commit ${pin.commit}`, ...lines, ending].join("\n"),
    json: { pin, hosts: results, files },
  };
}

/** A mirror that lags would otherwise split the fleet. */
function theOnePin(pins: Map<string, Pin>, wanted: string): Pin {
  const [first, ...rest] = pins;
  if (!first) throw new FleetError("The inventory has no host to pin.");
  const other = rest.find(([, { commit }]) => commit !== first[1].commit);
  if (!other) return first[1];
  const [one, another] = [first, other].map(([host, { commit }]) => `${commit} for ${host}`);
  throw new FleetError(
    `The hosts' repositories disagree: ${wanted} is ${one}, but ${another}.`,
    "bring the mirrors up to date, or pin each with --host.",
  );
}

function requireReleaseForPypi(hosts: InventoryHost[], { name, isTag }: Pin): void {
  const fromPypi = hosts.find(({ spec }) => spec.hermes.method === "pypi");
  if (isTag || !fromPypi) return;
  throw new FleetError(
    `${name} is a branch, and ${fromPypi.name} installs from PyPI, which has only releases.`,
    "pin a tag, or leave such hosts out with --host.",
  );
}

function cautions({ spec: { hermes } }: InventoryHost): string[] {
  const stale = (["installer", "installerSha256"] as const).filter((key) => hermes[key]);
  return [
    ...stale.map((key) => `note: hermes.${key} is as it was; check that it suits this release`),
    ...(hermes.method === "docker" ? ["note: set hermes.image to this release's image, or the apply is refused"] : []),
    ...(hermes.method === "pypi" ? ["note: not every release is on PyPI; one that is not fails to install"] : []),
  ];
}
