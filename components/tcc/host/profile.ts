import Handlebars from "handlebars";
import { sha256 } from "../../../src/hash.js";
import { renderTemplate } from "../../../src/templates.js";
import { clients, isInterpreter, permissionNames, permissions } from "./clients.js";
import { grantTitle, type Grant } from "./grants.js";

export interface PrivacyProfile {
  /** Undefined when MDM can give none of the grants. */
  text?: string;
  /** Each grant that it does not give, with the reason. */
  leftOut: string[];
}

const xml = (text: string): string => Handlebars.escapeExpression(text);

/** A Privacy Preferences Policy Control profile for one Mac. Only MDM can install it. */
export function privacyProfile(host: string, grants: Grant[]): PrivacyProfile {
  const leftOut = grants.flatMap((grant) => (obstacleTo(grant) ? `${grantTitle(grant)}: ${obstacleTo(grant)}` : []));
  const services = permissionNames.flatMap((permission) => {
    const entries = grants.filter((grant) => grant.permission === permission && !obstacleTo(grant)).map(entryOf);
    return entries.length > 0 ? [{ name: permissions[permission].service, entries }] : [];
  });
  if (services.length === 0) return { leftOut };
  const identifier = `ai.hermes.fleet.privacy.${host}`;
  const text = renderTemplate("privacy.mobileconfig", {
    host: xml(host),
    identifier: xml(identifier),
    uuid: uuidOf([identifier, services]),
    payloadUuid: uuidOf([services, identifier]),
    services,
  });
  return { text, leftOut };
}

function obstacleTo({ client, permission, path, requirement }: Grant): string | undefined {
  if (isInterpreter(client)) return "anyone can run it";
  if (!permissions[permission].mdmMayGrant) return "Apple lets only a person grant it";
  if (!path) return "it is not installed";
  if (!requirement) return "it is not signed";
  if (!/\b(certificate|anchor|cdhash)\b/.test(requirement)) return "any app could claim its ad hoc identity; sign it";
  return undefined;
}

function entryOf({ client, requirement = "" }: Grant): object {
  return { identifier: xml(clients[client].bundleId!), requirement: xml(requirement) };
}

/** The same content gives the same UUID, so that MDM sees a change only when there is one. */
function uuidOf(content: unknown): string {
  return sha256(JSON.stringify(content))
    .replace(/^(.{8})(.{4})(.{3})(.{3})(.{12}).*/, "$1-$2-8$3-8$4-$5")
    .toUpperCase();
}
