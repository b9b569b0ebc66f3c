// What Chorus's plugin and the gateway read from a profile's environment.

export const urlVariable = "CHORUS_URL";
export const keyVariable = "CHORUS_API_KEY";

/** Chorus sends work in the owner's name. Once either list is set, the gateway admits only the users on them. */
export const allowlists = ["CHORUS_ALLOWED_USERS", "GATEWAY_ALLOWED_USERS"];

export function membersOf(lists: unknown[]): string[] {
  const members = lists.flatMap((list) => (typeof list === "string" ? list.split(",") : []));
  return members.map((member) => member.trim()).filter(Boolean);
}
