// Who may need a privacy grant, and for what.

/** Each by the name that `tccutil` and profiles use, and by its pane in Privacy & Security. */
export const permissions = {
  fullDiskAccess: { service: "SystemPolicyAllFiles", title: "Full Disk Access", mdmMayGrant: true },
  accessibility: { service: "Accessibility", title: "Accessibility", mdmMayGrant: true },
  screenRecording: { service: "ScreenCapture", title: "Screen Recording", mdmMayGrant: false },
};
export type Permission = keyof typeof permissions;
export const permissionNames = Object.keys(permissions) as Permission[];

/** A client with no bundle id is known to macOS by its path. */
export const clients = {
  app: { title: "Hermes.app", bundleId: "com.nousresearch.hermes" },
  gateway: { title: "the gateway", bundleId: "ai.hermes.fleet.GatewayApp" },
  python: { title: "the gateway's Python", bundleId: undefined },
  osascript: { title: "osascript", bundleId: undefined },
  computerUse: { title: "the computer-use driver", bundleId: "com.trycua.driver" },
};
export type Client = keyof typeof clients;
export const clientNames = Object.keys(clients) as Client[];

export type Grants = Partial<Record<Client, Permission[]>>;

/** These run any script, so a grant to one serves whoever starts it. It is never asked for, and is named if found. */
export const isInterpreter = (client: Client): boolean => client === "python" || client === "osascript";
