import { duration, seconds } from "../../../components/spec/fields.js";
import { FleetError } from "../../errors.js";
import { runLine, type Outcome } from "../../operations/exec.js";
import { statusOfError } from "../../operations/host-status.js";
import { reach } from "../../operations/reach.js";
import { sh } from "../../shell.js";
import { hostBlock } from "../../text.js";
import { eachHost } from "../each-host.js";
import { interruptible } from "../interrupt.js";
import { hostsReport, type Options, type Report } from "../run.js";
import { select } from "../selection.js";

const notRun: Outcome = { status: "not run", stdout: "", stderr: "" };

export async function run(options: Options & { timeout: string }, words: string[]): Promise<Report> {
  if (!duration.safeParse(options.timeout).success || seconds(options.timeout) === 0) {
    throw new FleetError(`--timeout ${options.timeout} is not a length of time.`, "give its unit, as in 90s or 5m.");
  }
  const line = words.length === 1 ? words[0]! : sh`${words}`;
  if (!line.trim()) throw new FleetError("The command is empty.", "write it after --, as in `exec -- uptime`.");

  const hosts = await interruptible((signal) =>
    eachHost(select(options), options, async (target, controller): Promise<Outcome & { host: string }> => {
      try {
        const host = signal.aborted ? undefined : await reach(target, controller);
        if (!host || signal.aborted) return { host: target.name, ...notRun };
        return { host: target.name, ...(await runLine(host, line, seconds(options.timeout) * 1000, signal)) };
      } catch (error) {
        return { host: target.name, ...notRun, ...statusOfError(target, error, "not run") };
      }
    }),
  );
  return hostsReport(hosts, describe, hosts.every(({ status }) => status === "ok" || status === "away") ? 0 : 1);
}

function describe({ host, status, exitCode, stdout, stderr, problem }: Outcome & { host: string }): string {
  const output = [stdout, stderr].map((text) => text.replaceAll("\r\n", "\n").trimEnd()).filter(Boolean);
  return hostBlock(host, exitCode ? `${status}, exit ${exitCode}` : status, [...output, problem]);
}
