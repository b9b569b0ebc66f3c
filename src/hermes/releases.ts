// Everything that differs between Hermes releases. No other file compares versions.
import { memoized } from "../cache.js";

export interface Abilities {
  /** A draining gateway counts API turns and scheduled jobs as work in flight, and not only chat turns. */
  countsAllWork: boolean;
  /**
   * Serves some profiles from one gateway while others have their own. Without it, a multiplexing gateway serves every
   * profile's folder, and one that does not multiplex serves none.
   */
  mixesLayouts: boolean;
  /** A multiplexing gateway runs every profile's scheduled jobs, and not only those of the default profile. */
  runsSecondaryJobs: boolean;
  /** `gateway_state.json` has an entry for each profile's channel, as `PROFILE:CHANNEL`, not one shared entry. */
  reportsChannelsByProfile: boolean;
  /** A multiplexing gateway loads each profile's own plugins and MCP servers, and not only the default profile's. */
  loadsToolsByProfile: boolean;
  /** A multiplexing gateway keeps a profile's chats in that profile's database, and not in the default profile's. */
  keepsChatsByProfile: boolean;
  /** A multiplexing gateway logs each profile's turns in that profile's folder, and not all in its own. */
  logsByProfile: boolean;
  /** SIGUSR2 makes a gateway write its stacks and go on. 0.19 dies of it; 0.20 and early 0.21 write them and then die. */
  dumpsStacks: boolean;
  /** Chorus's plugins, which need approval transports and portable packages, are known to work on it. */
  runsChorus: boolean;
  /** It brings its own package manager, PM, which downloads Python and every package from the addresses in its locks. */
  hasPackageManager: boolean;
  /** A profile is not served while it has a `gateway.parked` file, or a tombstone in `profiles/.deleted/`. */
  readsProfileMarkers: boolean;
  /** A job made by `hermes cron create` records the default model, and its runs fail once that model changes. */
  jobsRecordModel: boolean;
  /** A multiplexing gateway skips a secondary profile in which one of these channels listens on a port. */
  defaultOnlyChannels: readonly string[];
  /** In a shared profile these channels open no port. If they run, it is at `/p/NAME/` on the default profile's. */
  sharedListenerChannels: readonly string[];
  /** A shared profile never runs these channels itself, whatever it sets. The default profile's serve it too. */
  mirroredChannels: readonly string[];
  /**
   * The API server works in a multiplexing gateway. Without it there is no `/p/NAME/v1`, and the default profile's
   * turns fail too, with `custom`, `openrouter` and every other provider that looks up a variable of its own.
   */
  sharesApiServer: boolean;
  /** `/p/NAME/v1` takes only the `API_SERVER_KEY` in that profile's `.env`, and not the default profile's. */
  keysApiByProfile: boolean;
  /** The API server stays off, with no error, unless its key is long enough. */
  needsUsableApiKey: boolean;
  /** Which table in `channel-table.ts` describes its channels. */
  channelTable: "0.19" | "0.22";
  /** A channel's block may also be `gateway.NAME`, and its `extra` keys may stand directly in any of its blocks. */
  readsFlatChannelKeys: boolean;
  /** `GATEWAY_RELAY_URL` turns off the other chat channels, unless `GATEWAY_RELAY_ALLOW_DIRECT_PLATFORMS` is true. */
  relayIsExclusive: boolean;
  /** `agent.max_turns` may be a word such as `unlimited`, or negative. */
  takesUnlimitedTurns: boolean;
  /** A plugin can add a value for `terminal.backend`. */
  takesTerminalPlugins: boolean;
  /** Chat, the TUI and the desktop app are clients of a gateway, and start one if none runs. From source; untested. */
  startsOwnGateway: boolean;
  /** Its config and database are no newer than those of the Hermes 0.19 that a Cotal seat fetches for itself. */
  sharesDataWithSeats: boolean;
  /** Well-known keys of `config.yaml` that the release does not read. */
  unknownKeys: readonly string[];
  /**
   * Keys of `config.yaml` that a running gateway reads for each turn, so that setting or removing one needs no restart.
   * None may decide access, or which model answers: those count on a restart, for its drain and its proof.
   */
  readsAfresh: readonly string[];
}

const webhookChannels: readonly string[] = [
  "api_server",
  "bluebubbles",
  "feishu",
  "line",
  "msgraph_webhook",
  "sms",
  "webhook",
  "wecom_callback",
  "whatsapp_cloud",
];

/** Only for a release whose source was read for this. test/slow/read-afresh.test.ts must show each key on each. */
const readsAfresh: readonly string[] = [
  "agent.reasoning_effort",
  "compression.enabled",
  "compression.threshold",
  "display.runtime_footer.enabled",
  "display.runtime_footer.fields",
  "display.show_reasoning",
  "display.tool_progress",
];

const v019: Abilities = {
  sharesDataWithSeats: true,
  countsAllWork: true,
  mixesLayouts: false,
  runsSecondaryJobs: false,
  reportsChannelsByProfile: false,
  loadsToolsByProfile: false,
  keepsChatsByProfile: false,
  logsByProfile: false,
  dumpsStacks: false,
  runsChorus: false,
  hasPackageManager: false,
  readsProfileMarkers: false,
  jobsRecordModel: true,
  defaultOnlyChannels: webhookChannels,
  sharedListenerChannels: webhookChannels,
  mirroredChannels: [],
  sharesApiServer: true,
  keysApiByProfile: false,
  needsUsableApiKey: false,
  channelTable: "0.19",
  readsFlatChannelKeys: false,
  relayIsExclusive: false,
  takesUnlimitedTurns: false,
  takesTerminalPlugins: false,
  startsOwnGateway: false,
  unknownKeys: [
    "approvals.single_query_mode",
    "approvals.unattended_mode",
    "agent.restart_after_turn_timeout",
    "agent.cron_drain_timeout",
    "desktop.macos_signing_identity",
    "gateway.auto_multiplex_migration",
    "runtime.nofile_soft_limit",
    "updates.check",
  ],
  readsAfresh: [],
};

const v018: Abilities = { ...v019, countsAllWork: false, sharesApiServer: false };

const v021: Abilities = {
  ...v019,
  sharesDataWithSeats: false,
  mixesLayouts: true,
  runsSecondaryJobs: true,
  reportsChannelsByProfile: true,
  loadsToolsByProfile: true,
  keepsChatsByProfile: true,
  readsProfileMarkers: true,
  defaultOnlyChannels: ["api_server", "webhook"],
  unknownKeys: [],
};

const v0215: Abilities = { ...v021, dumpsStacks: true, runsChorus: true };

const v022: Abilities = {
  ...v0215,
  hasPackageManager: true,
  logsByProfile: true,
  jobsRecordModel: false,
  defaultOnlyChannels: [],
  sharedListenerChannels: [...webhookChannels, "teams"],
  mirroredChannels: ["api_server", "relay", "webhook"],
  keysApiByProfile: true,
  needsUsableApiKey: true,
  channelTable: "0.22",
  readsFlatChannelKeys: true,
  relayIsExclusive: true,
  takesUnlimitedTurns: true,
  takesTerminalPlugins: true,
  unknownKeys: [
    "cron.model_drift_guard",
    "gateway.multiplex_profile_allowlist",
    "model.max_tokens",
    "security.tirith_enabled",
    "security.tirith_fail_open",
    "security.tirith_path",
    "security.tirith_timeout",
  ],
};

/** Newest first. Each row applies from its version up to the row above it. */
const table: [since: string, Abilities][] = [
  ["0.23.0", { ...v022, startsOwnGateway: true }],
  ["0.22.2", { ...v022, readsAfresh }],
  ["0.22.0", v022],
  ["0.21.5", v0215],
  ["0.21.0", v021],
  ["0.20.0", { ...v019, sharesDataWithSeats: false, unknownKeys: [] }],
  ["0.19.0", { ...v019, readsAfresh }],
  ["0.18.2", { ...v018, readsAfresh }],
  ["0.0.0", v018],
];

const byNumbers = new Intl.Collator("en", { numeric: true });

export const abilitiesOf = memoized(
  (version: string): Abilities => table.find(([since]) => byNumbers.compare(version, since) >= 0)?.[1] ?? v019,
);

/** The oldest release that has an ability. */
export function firstWith(ability: keyof Abilities): string | undefined {
  return table.findLast(([, abilities]) => abilities[ability])?.[0];
}

/** The newest release that the tests install and run. */
export const newestTested = "0.22.2";

const seriesOf = (version: string): string => /^\d+\.\d+/.exec(version)?.[0] ?? "";

/** Whether a version is of a later minor series than any tested. Hermes changes behaviour between series. */
export function isNewerThanTested(version: string): boolean {
  return byNumbers.compare(seriesOf(version), seriesOf(newestTested)) > 0;
}
