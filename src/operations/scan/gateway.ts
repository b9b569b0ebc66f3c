// The `gateway` keys that give our service what the old one gave its gateway.
import { type Definition } from "../../../components/adoption/host/definitions.js";
import { addedFolders, addedVariables, lackNotes } from "../../../components/adoption/host/surroundings.js";
import { environmentOf, gatewaySchema } from "../../../components/gateway/render.js";
import { onMac, type Machine } from "../../converge/declaration.js";
import type { Json } from "../../json.js";
import { findCredentials, looksSecret } from "../../secrets/credentials.js";
import { isPlainVariable } from "./settings.js";

const plainNames = /(^|_)(proxy|ca_bundle|ca_certs|cert_file|cert_dir)$|^(TZ|LANG|LC_\w+)$/i;
/** A user's own systemd cannot grant these, or they run a program that may go with the old install. */
const notCarried =
  /^(Exec\w+|\w*Capabilit\w+|SupplementaryGroups|DynamicUser|PAMName|Slice|\w+Directory|\w*Credential\w*)$/;

/** Every gateway of a host shares these keys, so they follow the first definition, and the notes say what the rest lack. */
export function gatewayFor(definitions: Definition[], machine: Machine): { gateway?: object; notes: string[] } {
  const [main] = definitions;
  if (!main) return { notes: [] };
  const isPlain = ([name, value]: [string, string]): boolean =>
    isPlainVariable(name, value) ||
    (plainNames.test(name) && !looksSecret(name) && findCredentials(value).length === 0);
  const ourPath = environmentOf(gatewaySchema.parse({}), { machine, hermesHome: "", domain: "gui" }).PATH!.split(":");
  const folders = addedFolders(main, machine.home).filter((folder) => !ourPath.includes(folder));
  const environment = {
    ...(folders.length > 0 && { PATH: [ourPath[0], ...folders, ...ourPath.slice(1)].join(":") }),
    ...Object.fromEntries(addedVariables(main).filter(isPlain)),
  };
  const carried = Object.entries(main.settings).filter(([name]) => !notCarried.test(name));
  const settings: Record<string, Json> = Object.fromEntries(carried);
  const gateway = {
    ...(Object.keys(environment).length > 0 && { environment }),
    ...(carried.length > 0 && (onMac(machine) ? { launchd: settings } : { systemd: { Service: settings } })),
  };
  const ours = [...ourPath, ...Object.entries(environment).flat(), ...Object.keys(settings)].join("\n");
  const notes = definitions.flatMap((one) => lackNotes(one, ours, machine.home));
  return { ...(Object.keys(gateway).length > 0 && { gateway }), notes };
}
