// Who may need a privacy grant, and for what.

/** Each by the name that `tccutil` and profiles use, and by its pane in Privacy & Security. */
export const permissions = {
  fullDiskAccess: { service: "SystemPolicyAllFiles", title: "Full Disk Access", mdmMayGrant: true },
  accessibility: { service: "Accessibility", title: "Accessibility", mdmMayGrant: true },
  screenRecording: { service: "ScreenCapture", title: "Screen Recording", mdmMayGrant: false },
};
export type Permission = keyof typeof permissions;
export const permissionNames = Object.keys(permissions) as Permission[];

/**
 * A client with no bundle id is known to macOS by its path. The gateway is two: macOS holds a launchd job's own program
 * responsible for what it starts, and yet grants are reported to lapse when Python moves.
 */
export const clients = {
  app: { title: "Hermes.app", bundleId: "com.nousresearch.hermes" },
  gateway: { title: "the gateway", bundleId: undefined },
  python: { title: "the gateway's Python", bundleId: undefined },
  computerUse: { title: "the computer-use driver", bundleId: "com.trycua.driver" },
};
export type Client = keyof typeof clients;
export const clientNames = Object.keys(clients) as Client[];

export type Grants = Partial<Record<Client, Permission[]>>;
