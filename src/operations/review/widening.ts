// Whether a change lets an agent do more, or lets more people talk to it. What cannot be told counts as wider.
import { dangersIn } from "../../../components/audit/dangers.js";
import { nest } from "../../../components/settings/schema.js";
import { isAccessKey } from "../../hermes/access-keys.js";
import { isTrue } from "../../hermes/channels.js";
import { isMap } from "../../json.js";

type Test = (before: unknown, after: unknown) => boolean;

function membersOf(list: unknown): string[] {
  const members = [list ?? []]
    .flat()
    .flatMap((one: unknown) => (typeof one === "string" ? one.split(",") : JSON.stringify(one)));
  return members.map((one) => one.trim()).filter(Boolean);
}

const gains: Test = (before, after) => membersOf(after).some((one) => !membersOf(before).includes(one));
const loses: Test = (before, after) => gains(after, before);
const isSet: Test = (_, after) => after !== undefined && after !== false && after !== "";
const isNew: Test = (before, after) => before === undefined && isSet(before, after);
/** Without the list there is no limit. */
const loosens: Test = (before, after) => before !== undefined && (after === undefined || gains(before, after));

/** `levels` are from the strictest. A level that is not among them is Hermes's or our default, `usual`. */
function rises(levels: unknown[], usual: unknown): Test {
  const rank = (level: unknown): number => levels.indexOf(levels.includes(level) ? level : usual);
  return (before, after) => rank(after) > rank(before);
}

const sandboxLevel = (sandbox: unknown): unknown => (isMap(sandbox) ? "strict" : sandbox);

const tests: [RegExp, Test][] = [
  [/^config\.approvals\.mode$/, rises(["manual", "smart", "off"], "smart")],
  [/^config\.(approvals\.deny|agent\.disabled_toolsets)$|^(exclusive|absent)$/, loses],
  [/^config\.approvals\./, () => false],
  [/^config\.(toolsets|platform_toolsets\..*)$|^sandbox\.network$/, loosens],
  [/^config\.terminal\.backend$/, (before, after) => (before ?? "local") !== "local" && (after ?? "local") === "local"],
  [
    /^sandbox$/,
    (before, after) => rises(["strict", "guarded", "off"], "guarded")(sandboxLevel(before), sandboxLevel(after)),
  ],
  [/^(sandbox\.(write|read)|inheritEnv|authorizedKeys|grants\..*)$/, gains],
  [/^(mcpServers|config\.mcp_servers|plugins|installers)\.|^(admin|hermes\.computerUse)$/, isSet],
  [/^env\.(\w+_BOT_TOKEN|API_SERVER_KEY)$/, isNew],
  [/^env\.API_SERVER_HOST$/, (_, after) => typeof after === "string" && !/^(127\.|localhost$|::1$)/.test(after)],
  [/^policy\./, rises(["error", "warn", "ignore"], "error")],
];

export function isDangerous(path: string[], value: unknown): boolean {
  return value !== undefined && dangersIn(nest(path, value), "").some(({ name }) => name !== "open-api-server");
}

export function widens(path: string[], before: unknown, after: unknown): boolean {
  if (isDangerous(path, after)) return true;
  const key = path.join(".");
  const test = tests.find(([pattern]) => pattern.test(key))?.[1];
  if (test) return test(before, after);
  if (!["config", "env"].includes(path[0]!) || !isAccessKey(path.slice(1).join("."))) return false;
  // A list of rooms or channels limits where an agent answers, and a list of users is whom it answers at all.
  if (/allowed_(chats|channels|rooms|topics|groups)$/i.test(key)) return loosens(before, after);
  return /(users|from|roles|allowlist)$/i.test(key) && !/allow_all/i.test(key)
    ? gains(before, after)
    : isTrue(after) || key.endsWith("_policy");
}
