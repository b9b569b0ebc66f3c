import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { privacyProfile } from "../../../components/tcc/host/profile.js";
import { grantsOn } from "../../operations/grants.js";
import { hostBlock } from "../../text.js";
import { eachMac, selectMacs } from "../each-mac.js";
import { hasFailed } from "../recovering.js";
import type { Options, Report } from "../run.js";

export async function run(options: Options, [folder = ""]: string[]): Promise<Report> {
  const hosts = await eachMac(selectMacs(options), options, async (host) => {
    const { name } = host.target;
    const { text, leftOut } = privacyProfile(name, await grantsOn(host));
    if (!text) return { status: "nothing that MDM can grant", file: undefined, leftOut };
    const file = join(folder, `${name}.mobileconfig`);
    await mkdir(folder, { recursive: true });
    await writeFile(file, text);
    return { status: "written", file, leftOut };
  });
  const blocks = hosts.map((mac) => {
    const details = "problem" in mac ? [mac.problem] : [mac.file, ...mac.leftOut.map((line) => `left out: ${line}`)];
    return hostBlock(mac.host, mac.status, details);
  });
  return { exitCode: hosts.some(hasFailed) ? 1 : 0, text: blocks.join("\n"), json: { hosts } };
}
