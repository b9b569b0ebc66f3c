// In Pulumi Cloud a stack belongs to an organisation. A bare name means the caller's default one, which may be another.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parseDocument } from "yaml";
import { FleetError } from "../../errors.js";

const organizationKey = "hermes-fleet:organization";

/** By project folder: each stack as `pulumi stack ls` last named it. */
const listings = new Map<string, string[]>();

const shortName = (name: string): string => name.split("/").at(-1)!;

function settingsOf(root: string): { project: string; organization?: string } {
  const file = parseDocument(readFileSync(join(root, "Pulumi.yaml"), "utf8"));
  const organization = file.getIn(["config", organizationKey, "value"]) ?? file.getIn(["config", organizationKey]);
  return { project: String(file.get("name")), ...(typeof organization === "string" && { organization }) };
}

export function listArguments(root: string): string[] {
  const { organization } = settingsOf(root);
  return ["stack", "ls", "--json", ...(organization ? ["--organization", organization] : [])];
}

/** Remembers the backend's names, and returns the project's names for them. */
export function noteListed(root: string, names: string[]): string[] {
  const twins = names.filter((name) => names.some((other) => other !== name && shortName(other) === shortName(name)));
  if (twins.length > 0) {
    throw new FleetError(
      `The backend has stacks of one name in several organisations: ${twins.join(", ")}.`,
      `name the fleet's as ${organizationKey}, under config in Pulumi.yaml.`,
    );
  }
  listings.set(root, names);
  return names.map(shortName);
}

/** What to call a stack to Pulumi. A new one goes where the others are. */
export function backendName(root: string, stack: string): string {
  const { project, organization } = settingsOf(root);
  if (organization) return `${organization}/${project}/${stack}`;
  const names = listings.get(root) ?? [];
  const [owner, ...others] = new Set(names.map((name) => name.slice(0, -shortName(name).length)));
  return names.find((name) => shortName(name) === stack) ?? `${others.length === 0 ? (owner ?? "") : ""}${stack}`;
}
