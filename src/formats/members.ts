// Others also add to lists such as `plugins.enabled`, so we manage single members and leave the rest alone.
import type { Json } from "../json.js";
import type { SharedFile } from "./shared-file.js";

/** A key whose value is `true` while the list contains the member, and `false` while it does not. */
export function memberKey(list: string, member: string): string {
  return `${list}[${member}]`;
}

export function splitMemberKey(key: string): [list: string, member: string] | undefined {
  const [, list, member] = /^([\w.-]+)\[(.+)\]$/.exec(key) ?? [];
  return list && member ? [list, member] : undefined;
}

const asList = (value: Json | undefined): Json[] => (Array.isArray(value) ? value : []);

export function withMembers(file: SharedFile): SharedFile {
  return {
    values: () => file.values(),
    get(key) {
      const [list, member] = splitMemberKey(key) ?? [];
      return list && member ? asList(file.get(list)).includes(member) : file.get(key);
    },
    edit(edits) {
      const whole = new Map([...edits].filter(([key]) => !splitMemberKey(key)));
      for (const [key, wanted] of edits) {
        const [list, member] = splitMemberKey(key) ?? [];
        if (!list || !member) continue;
        const members = asList(whole.has(list) ? whole.get(list) : file.get(list));
        if (members.includes(member) === Boolean(wanted)) continue;
        whole.set(list, wanted ? [...members, member] : members.filter((one) => one !== member));
      }
      return file.edit(whole);
    },
  };
}
