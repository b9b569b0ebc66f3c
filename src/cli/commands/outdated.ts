import type { HostSpec } from "../../../components/spec/feature.js";
import { compareVersions } from "../../operations/pins/refs.js";
import { resolveFor } from "../../operations/pins/repositories.js";
import { latestRelease, type Revision } from "../../operations/pins/upstream.js";
import { hostsReport, type Options, type Report } from "../run.js";
import { select } from "../selection.js";

type PinStatus = "behind" | "current" | "ahead" | "off the release";

export async function run(options: Options): Promise<Report> {
  const { inventory, hosts } = select(options);
  const releases = await resolveFor(hosts, inventory.root, latestRelease);
  const results = hosts.map(({ name, spec: { hermes } }) => {
    const latest = releases.get(name)!;
    return { host: name, status: pinStatusOf(hermes, latest), version: hermes.version, latest };
  });
  const describe = ({ host, status, version, latest }: (typeof results)[number]): string =>
    status === "current"
      ? `${host}: current, ${version}`
      : `${host}: ${status}, ${version}; the latest is ${latest.version} (${latest.name})`;
  return hostsReport(results, describe, results.some(({ status }) => status === "behind") ? 2 : 0);
}

function pinStatusOf({ version, method, commit }: HostSpec["hermes"], latest: Revision): PinStatus {
  const order = compareVersions(version, latest.version);
  if (order !== 0) return order < 0 ? "behind" : "ahead";
  return method === "pypi" || commit === latest.commit ? "current" : "off the release";
}
