import { Problems } from "./problems.js";
import { readSections } from "./sections.js";

/** Without merging or checking anything. A name that is not valid is left out, since a shell would be given it. */
export function namesInInventory(root: string): Record<"hosts" | "groups" | "roles", string[]> {
  const { hosts, groups, roles } = readSections(root, [], new Problems());
  const namesOf = (section: Map<string, unknown>): string[] =>
    [...section.keys()].filter((name) => /^\w[\w.-]*$/.test(name));
  return { hosts: namesOf(hosts), groups: namesOf(groups), roles: namesOf(roles) };
}
