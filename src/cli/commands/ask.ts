import { duration, seconds } from "../../../components/spec/fields.js";
import { FleetError } from "../../errors.js";
import { defaultProfile } from "../../hermes/profile-folders.js";
import { ask } from "../../operations/ask.js";
import { printable } from "../../report/changes.js";
import { plural } from "../../text.js";
import { eachHost } from "../each-host.js";
import type { Report } from "../run.js";
import { select } from "../selection.js";

/** Linux takes 128 KB in one argument, which is how the text reaches a container. */
const mostBytes = 100_000;
const longestSeconds = 24 * 3600;

export async function run(
  options: { timeout: string; json?: boolean },
  [agent = "", given = ""]: string[],
): Promise<Report> {
  const withinSeconds = duration.safeParse(options.timeout).success ? seconds(options.timeout) : 0;
  if (withinSeconds === 0 || withinSeconds > longestSeconds) {
    throw new FleetError(
      `--timeout ${options.timeout} is not a length of time up to 24h.`,
      "give its unit, as in 90s or 5m.",
    );
  }
  const [, name, profile = defaultProfile] = /^([^/]+)(?:\/([^/]+))?$/.exec(agent) ?? [];
  if (!name) throw new FleetError(`"${agent}" names no agent.`, "write HOST, or HOST/PROFILE.");
  const text = given === "-" ? await readInput() : given;
  if (!text.trim()) throw new FleetError("The text is empty.");
  if (Buffer.byteLength(text) > mostBytes) throw new FleetError("The text is longer than the limit of 100 KB.");
  if (text.includes("\0")) throw new FleetError("The text contains a NUL byte.", "send text, not a binary file.");
  const selection = select({ host: [name] });
  if (selection.hosts.length > 1) {
    throw new FleetError(`${name} matches ${plural(selection.hosts.length, "host")}.`, "name one.");
  }

  const host = selection.hosts[0]!.name;
  const [turn] = await eachHost(selection, { parallel: 1 }, (target, controller) =>
    ask(target, controller, profile, { text, withinSeconds }).catch((error: unknown) => {
      throw error instanceof FleetError ? new FleetError(`${host}: ${error.problem}`, error.next) : error;
    }),
  );
  const json = { host, profile, ...turn };
  const tell = (news: string): void => void (options.json || console.error(printable(`${host}/${profile} ${news}`)));
  if (turn!.outcome !== "answered") {
    tell(`did not answer: ${turn!.reason}`);
    return { exitCode: 1, text: "", json };
  }
  if (turn!.via === "command")
    tell("has no API server that answers, so the turn ran beside its gateway, with no tools.");
  return { exitCode: 0, text: turn!.text, json };
}

/** Stops just past the limit. */
async function readInput(): Promise<string> {
  let bytes = Buffer.alloc(0);
  for await (const chunk of process.stdin) {
    bytes = Buffer.concat([bytes, chunk as Buffer]);
    if (bytes.length > mostBytes) break;
  }
  return bytes.toString();
}
