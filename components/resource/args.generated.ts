// Written by scripts/generate from the zod schemas. Edit those, not this file.
import type { Input, Output } from "@pulumi/pulumi";

/** A length of time with its unit, such as "90s", "5m" or "24h". */
export type Duration = `${number}${"s" | "m" | "h"}`;

/** Any value that YAML can hold, or a reference to a secret. */
export type ConfigValue =
  | string
  | number
  | boolean
  | null
  | SecretRef
  | readonly Input<ConfigValue>[]
  | { [key: string]: Input<ConfigValue> | undefined };

/** A value that is fetched when needed, and kept out of the inventory and state. */
export interface SecretRef {
  /** Where the value comes from: exactly one of env, file, command and pulumi. */
  secret: Input<
    | {
        /** An environment variable on the machine that runs hermes-fleet. */
        env: Input<string>;
      }
    | {
        /** A file on the machine that runs hermes-fleet, relative to the project or to ~/. A final newline is dropped. */
        file: Input<string>;
      }
    | {
        /** A command that prints the secret: a line for /bin/sh, or a program and its arguments. */
        command: Input<string | readonly Input<string>[]>;
      }
    | {
        /** A key in the stack's Pulumi config, set with `pulumi config set --secret`. */
        pulumi: Input<string>;
      }
  >;
}

interface HermesHostHermesArgs {
  /** The version that the release must report. */
  version: Input<string>;
  /**
   * Upstream's `install.sh`, PyPI by uv or pip, or an image that Docker runs.
   * @default "installer"
   */
  method?: Input<"installer" | "pypi" | "docker">;
  /** The image, as `NAME@sha256:DIGEST`. Docker needs it; the other methods ignore it. */
  image?: Input<string>;
  /** The commit to install. The installer needs it; the other methods ignore it. */
  commit?: Input<string>;
  /**
   * Where the agent's data lives (`HERMES_HOME`).
   * @default "~/.hermes"
   */
  home?: Input<string>;
  /**
   * Variables for the install alone, such as the address of a mirror.
   * @default {}
   */
  installEnv?: Input<{ [name: string]: Input<string | SecretRef> }>;
  /**
   * Python packages to install beside Hermes's own, in every release.
   * @default []
   */
  packages?: Input<readonly Input<string>[]>;
  /** A script to run in place of the pinned commit's own `install.sh`. */
  installer?: Input<string>;
  /** The install script is refused unless it has this hash. */
  installerSha256?: Input<string>;
  /** The branch that holds the commit, if that is not main. */
  branch?: Input<string>;
  /** Install the browser tools, or leave them out. */
  browser?: Input<boolean>;
  /** Install the computer-use driver, or leave it out. */
  computerUse?: Input<boolean>;
}

interface HermesHostGatewaySystemdArgs {
  /** Directives for the `[Unit]` section. */
  Unit?: Input<{ [name: string]: Input<string | number | boolean> }>;
  /** Directives for the `[Service]` section. */
  Service?: Input<{ [name: string]: Input<string | number | boolean> }>;
}

type HermesHostGatewayLaunchd =
  | string
  | number
  | boolean
  | readonly Input<HermesHostGatewayLaunchd>[]
  | { [name: string]: Input<HermesHostGatewayLaunchd> };

interface HermesHostGatewayArgs {
  /**
   * How long a change has to become healthy before it is rolled back.
   * @default "2m"
   */
  healthyWithin?: Input<Duration> | Output<string>;
  /**
   * How long a restart waits for work in flight. `0s` does not wait.
   * @default "5m"
   */
  drainLimit?: Input<Duration> | Output<string>;
  /**
   * How long its heartbeat may stop before the host restarts it. At least `90s`; `0s` never restarts it.
   * @default "3m"
   */
  hungAfter?: Input<Duration> | Output<string>;
  /**
   * Variables in the service definition, which is no place for secrets. `PATH` replaces ours.
   * @default {}
   */
  environment?: Input<{ [name: string]: Input<string> }>;
  /** Directives added to the unit after our own, in systemd's syntax, such as `Service: { MemoryMax: 4G }`. */
  systemd?: Input<HermesHostGatewaySystemdArgs>;
  /** Keys added to the plist, or replacing our own, such as `ProcessType: Interactive`. */
  launchd?: Input<{ [name: string]: Input<HermesHostGatewayLaunchd> }>;
}

interface HermesHostPersonaArgs {
  /** Written once, where the agent has none, and from then on the agent's own. */
  seed: Input<string>;
}

interface HermesHostMcpServersArgs {
  /** A program on the host that speaks MCP on its standard input. */
  command?: Input<string>;
  /** The arguments of `command`. */
  args?: Input<readonly Input<string>[]>;
  /** Variables for `command`: text, or references to secrets. */
  env?: Input<{ [name: string]: Input<string | SecretRef> }>;
  /** The address of a remote server. */
  url?: Input<string | SecretRef>;
  /** HTTP headers to send to `url`. */
  headers?: Input<{ [name: string]: Input<string | SecretRef> }>;
  /** Other keys are passed on as they are. */
  [key: string]: unknown;
}

interface HermesHostPluginsArgs {
  /** The plugin's repository, with plugin.yaml at its top. */
  git: Input<string>;
  /** The commit to install, as 40 hex digits. */
  commit: Input<string>;
}

interface HermesHostPluginsArgs2 {
  /** Take the repository and folder from Hermes's catalog, by the plugin's name. */
  catalog: Input<true>;
  /** The commit to install, as 40 hex digits. */
  commit: Input<string>;
}

interface HermesHostJobsArgs {
  /** Five cron fields, or `every` with a number of `m`, `h` or `d`. */
  schedule: Input<string>;
  /** What the agent is asked, in up to 500 characters. */
  prompt?: Input<string>;
  /** A file in the project that holds the prompt. */
  promptFile?: Input<string>;
  /** A `.sh`, `.bash` or `.py` file in the project. Its output feeds the prompt, or else is the result. */
  script?: Input<string>;
  /** `false` pauses the job, and keeps its history. */
  enabled?: Input<boolean>;
  /** Where the result goes, such as `telegram:CHAT`. By default it stays local. */
  deliver?: Input<string>;
  /** Skills to load first. */
  skills?: Input<readonly Input<string>[]>;
  /** The model for this job, in place of the agent's own. */
  model?: Input<string>;
  /** The model provider for this job, in place of the agent's own. */
  provider?: Input<string>;
  /** The folder on the host that the job runs in. */
  workdir?: Input<string>;
}

interface HermesHostSandboxArgs {
  /**
   * Files and folders that the agent may write, beside its own home.
   * @default []
   */
  write?: Input<readonly Input<string>[]>;
  /**
   * Credential stores, or other agents' folders, that the agent may read all the same.
   * @default []
   */
  read?: Input<readonly Input<string>[]>;
  /** The only hosts that the agent reaches, beside its model, channels and MCP servers. With no port, 443 and 80. */
  network?: Input<readonly Input<string>[]>;
}

interface HermesHostPreloopApprovalsArgs {
  /**
   * Ask Preloop before every tool call. `false` only routes.
   * @default true
   */
  enabled?: Input<boolean>;
  /**
   * Let tools run unasked while Preloop is down or answers 5xx.
   * @default false
   */
  failOpen?: Input<boolean>;
  /**
   * The longest that a tool call waits. The account's own workflow may give up sooner.
   * @default "24h"
   */
  timeout?: Input<Duration> | Output<string>;
}

interface HermesHostPreloopArgs {
  /**
   * The Preloop server, which both this machine and the host must reach.
   * @default "https://preloop.ai"
   */
  url?: Input<string>;
  /** A value that is fetched when needed, and kept out of the inventory and state. */
  token: Input<SecretRef> | Output<string>;
  /** Route the model through Preloop too: the alias of one of the account's. */
  model?: Input<string>;
  /**
   * How Hermes's own tools are gated.
   * @default {}
   */
  approvals?: Input<HermesHostPreloopApprovalsArgs>;
  /**
   * Accept that a command may need Chorus's approval as well.
   * @default false
   */
  alongsideChorus?: Input<boolean>;
  /**
   * Starts the agent's ID in Preloop. Fleets that share an account and host names each need their own.
   * @default "hermes-fleet"
   */
  namespace?: Input<string>;
  /** The host's name in the agent's ID. After a rename, the earlier name keeps the agent and its policies. */
  enrolledAs?: Input<string>;
  /**
   * The `preloop` package, whose client the plugin uses.
   * @default "0.17.1"
   */
  version?: Input<string>;
  /**
   * The `preloop-hermes-plugin` package.
   * @default "0.3.1"
   */
  pluginVersion?: Input<string>;
}

interface HermesHostChorusArgs {
  /** The Chorus server, as the host reaches it. */
  url: Input<string>;
  /** A value that is fetched when needed, and kept out of the inventory and state. */
  key: Input<SecretRef> | Output<string>;
  /** The repository that this agent works in, which becomes `terminal.cwd`. It must exist. */
  workdir: Input<string>;
  /** The release of Chorus whose tag both plugins are installed from. */
  version: Input<string>;
  /** The tag is refused unless it names this commit. */
  commit?: Input<string>;
  /** A mirror of Chorus's repository. */
  git?: Input<string>;
  /**
   * Ask the agent's owner in Chorus before a dangerous command. `false` leaves approvals as they are.
   * @default true
   */
  approvals?: Input<boolean>;
}

interface HermesHostProfilesArgs {
  /**
   * Keys of Hermes's `config.yaml`. Keys that are not named are left alone.
   * @default {}
   */
  config?: Input<{ [name: string]: Input<ConfigValue> }>;
  /**
   * Keys of Hermes's `.env`. A value is text, or a reference to a secret.
   * @default {}
   */
  env?: Input<{ [name: string]: Input<string | SecretRef> }>;
  /** Values for `.hbs` files and for `{ template: ... }`. A profile has its host's too. */
  vars?: Input<{ [name: string]: Input<ConfigValue> }>;
  /** A file in the project, which becomes `SOUL.md`. */
  persona?: Input<string | HermesHostPersonaArgs>;
  /** Folders in the project, each one skill or several, which are copied into `skills/`. */
  skills?: Input<string | HermesHostPersonaArgs | readonly Input<string | HermesHostPersonaArgs>[]>;
  /** Entries of `mcp_servers` in `config.yaml`. */
  mcpServers?: Input<{ [name: string]: Input<HermesHostMcpServersArgs> }>;
  /** Plugins to install at a commit, and enable. */
  plugins?: Input<{ [name: string]: Input<HermesHostPluginsArgs | HermesHostPluginsArgs2> }>;
  /** Scheduled jobs. Those made on the host are left alone. */
  jobs?: Input<{ [name: string]: Input<HermesHostJobsArgs> }>;
  /**
   * Keys of the host's `env` that this profile gets too.
   * @default []
   */
  inheritEnv?: Input<readonly Input<string>[]>;
  /**
   * Give it a gateway of its own, in place of sharing the host's.
   * @default false
   */
  standalone?: Input<boolean>;
  /**
   * Take its bots and jobs offline, and keep its data.
   * @default false
   */
  parked?: Input<boolean>;
  /** Refused here. A seat in the host's `cotal.seats` names its `profile`. */
  cotal?: Input<ConfigValue>;
  /** Keys that this agent must not have, as `env.NAME` or `config.KEY`. An apply removes them. */
  absent?: Input<readonly Input<string>[]>;
  /** What the operating system keeps the agent from. By default `guarded` on Linux, and `off` on a Mac. A standalone profile follows its host. */
  sandbox?: Input<"guarded" | "off" | HermesHostSandboxArgs>;
  /** Govern this agent with Preloop. `token` is an API key of the account, and never reaches the host. */
  preloop?: Input<HermesHostPreloopArgs>;
  /** Take work from Chorus, as the agent whose `key` this is. */
  chorus?: Input<HermesHostChorusArgs>;
}

interface HermesHostCotalMeshAuthArgs {
  /** The mesh's `.cotal/auth/account.*.json`. It holds the signing seed: the host can then mint any identity. */
  account: Input<SecretRef> | Output<string>;
  /** The mesh's `.cotal/auth/broker.json`. */
  broker?: Input<SecretRef> | Output<string>;
}

interface HermesHostCotalMeshArgs {
  /** The name of the mesh's space. */
  space: Input<string>;
  /** The broker to join, such as `tls://mesh.example.net:4222`. */
  server?: Input<string>;
  /** Accepts a `server` without TLS in `100.64.0.0/10`, which only a tunnel such as Tailscale protects. */
  allowUnencryptedOverlay?: Input<boolean>;
  /** The files that a mesh with static auth asks for. An open mesh needs none. */
  auth?: Input<HermesHostCotalMeshAuthArgs>;
  /** In place of `server`: the root of a mesh that this account runs, or has registered by hand. */
  root?: Input<string>;
}

interface HermesHostCotalSeatsArgs {
  /** A Cotal persona file in the project: front matter, then the prompt. */
  persona?: Input<string>;
  /** The profile that the seat adopts, and is the gateway of. Without it, Cotal makes a throwaway one. */
  profile?: Input<string>;
  /** A managed seat's model, unless its persona names one. */
  model?: Input<string>;
  /**
   * A managed seat's variables, such as its provider's key. A value is text, or a reference to a secret.
   * @default {}
   */
  env?: Input<{ [name: string]: Input<string | SecretRef> }>;
}

interface HermesHostCotalArgs {
  /** The version of npm's `cotal-ai`. Every host of one mesh needs the same. */
  version: Input<string>;
  /** The mesh that this host is on. */
  mesh?: Input<HermesHostCotalMeshArgs>;
  /**
   * Hermes agents on the mesh, by name, each a supervised service.
   * @default {}
   */
  seats?: Input<{ [name: string]: Input<HermesHostCotalSeatsArgs> }>;
}

interface HermesHostLocalModelModelArgs {
  /** A GGUF file, or a folder of files: a URL, or a path on the host. */
  url: Input<string>;
  /** The file's hash. For a folder, the hash of each file by name: an MLX model, or a GGUF in parts. */
  sha256: Input<string | { [name: string]: Input<string> }>;
}

interface HermesHostLocalModelLlamaCppSha256Args {
  /** For darwin-arm64. */
  "darwin-arm64"?: Input<string>;
  /** For darwin-x64. */
  "darwin-x64"?: Input<string>;
  /** For linux-x64. */
  "linux-x64"?: Input<string>;
  /** For linux-arm64. */
  "linux-arm64"?: Input<string>;
}

interface HermesHostLocalModelLlamaCppArgs {
  /** The release to download from upstream. */
  tag?: Input<string>;
  /** An archive shaped like upstream's, in its place: a GPU build, or a mirror. */
  url?: Input<string>;
  /** The archive's hash, or one for each platform. */
  sha256: Input<string | HermesHostLocalModelLlamaCppSha256Args>;
}

interface HermesHostLocalModelMlxArgs {
  /** A file in the project that pins `mlx-lm` and all that it needs by hash. */
  requirements: Input<string>;
}

interface HermesHostLocalModelArgs {
  /** The weights, pinned by checksum. */
  model: Input<HermesHostLocalModelModelArgs>;
  /**
   * Chooses the engine: MLX for `batch` on Apple silicon, and otherwise llama.cpp.
   * @default "interactive"
   */
  workload?: Input<"interactive" | "batch">;
  /** Overrides the choice that `workload` makes. */
  engine?: Input<"llama.cpp" | "mlx">;
  /** The build of llama.cpp, for hosts with that engine. */
  llamaCpp?: Input<HermesHostLocalModelLlamaCppArgs>;
  /** The build of MLX, for hosts with that engine. */
  mlx?: Input<HermesHostLocalModelMlxArgs>;
  /**
   * How many tokens a conversation may hold.
   * @default 65536
   */
  context?: Input<number>;
  /**
   * The KV cache. `q8_0` halves it; `q4_0` halves that.
   * @default "f16"
   */
  cacheType?: Input<"f32" | "f16" | "bf16" | "q8_0" | "q5_1" | "q5_0" | "q4_1" | "q4_0" | "iq4_nl">;
  /**
   * Memory that the model and its KV cache must leave for all else.
   * @default 2
   */
  spareGiB?: Input<number>;
  /**
   * Where it listens, on 127.0.0.1 only.
   * @default 9931
   */
  port?: Input<number>;
  /**
   * How long it has to produce a token before a change is rolled back.
   * @default "5m"
   */
  readyWithin?: Input<Duration> | Output<string>;
}

interface HermesHostServicesScheduleArgs {
  /** The seconds from one run to the next. */
  everySeconds: Input<number>;
}

interface HermesHostServicesScheduleAtArgs {
  /** The minute, from 0 to 59. */
  minute: Input<number>;
  /** The hour by the host's clock. By default, every hour. */
  hour?: Input<number>;
  /** The day of the week, where 0 is Sunday. Not with `day`. */
  weekday?: Input<number>;
  /** The day of the month. Not with `weekday`. */
  day?: Input<number>;
}

interface HermesHostServicesScheduleArgs2 {
  /** The times at which it runs. */
  at: Input<readonly Input<HermesHostServicesScheduleAtArgs>[]>;
}

interface HermesHostServicesArgs {
  /** What `systemctl status` calls it. By default, its name. */
  description?: Input<string>;
  /** The program and its arguments. No shell is involved, so `$HOME` and `*` stay literal. */
  command: Input<readonly Input<string>[]>;
  /**
   * The folder that it starts in, which must exist.
   * @default "~/"
   */
  workingDirectory?: Input<string>;
  /**
   * Readable on the host, so no place for secrets.
   * @default {}
   */
  environment?: Input<{ [name: string]: Input<string> }>;
  /** Runs the program to its end at these times, written as for backups, instead of keeping it running. */
  schedule?: Input<
    string | readonly Input<string>[] | HermesHostServicesScheduleArgs | HermesHostServicesScheduleArgs2
  >;
  /**
   * It restarts when an apply changes one of these: any of `files`, or Hermes's `.env` or `config.yaml`.
   * @default []
   */
  watches?: Input<readonly Input<string>[]>;
  /**
   * On a Mac, lets it reach other machines on the LAN. Login Items then lists it as `osascript`.
   * @default false
   */
  localNetwork?: Input<boolean>;
  /** Directives added to the unit after our own, in systemd's syntax, such as `Service: { MemoryMax: 4G }`. */
  systemd?: Input<HermesHostGatewaySystemdArgs>;
  /** Keys added to the plist, or replacing our own, such as `ProcessType: Interactive`. */
  launchd?: Input<{ [name: string]: Input<HermesHostGatewayLaunchd> }>;
}

interface HermesHostFilesArgs {
  /** Its text, or a reference to a secret. */
  content?: Input<string | SecretRef>;
  /** A file of the project to copy, of up to 4 MB. */
  source?: Input<string>;
  /** As `chmod` takes it, in quotes. By default "600", or "700" if `source` is executable. */
  mode?: Input<string>;
}

interface HermesHostBackupsArgs {
  /**
   * When, in the host's local time: "03:00", "*:15", "Mon-Fri 03:00", "day 1 03:00", "every 6h", or a list. With "never" there is no timer.
   * @default "03:00"
   */
  schedule?: Input<string | readonly Input<string>[]>;
  /**
   * How many scheduled archives stay on the host.
   * @default 7
   */
  keep?: Input<number>;
  /** Where archives go, when not in `~/.hermes-fleet/backups`. */
  folder?: Input<string>;
  /**
   * Paths within the Hermes home to leave out. `*` matches anything, `/` included.
   * @default []
   */
  exclude?: Input<readonly Input<string>[]>;
  /** The age at which `status` fails. By default the schedule's longest gap, a quarter more, and an hour. */
  overdueAfter?: Input<Duration> | Output<string>;
  /** Run on the host after each scheduled backup, with no shell: `[rclone, copy, "{archive}", "b2:agents"]`. */
  ship?: Input<readonly Input<string>[]>;
  /**
   * Copies that are shipped or fetched are encrypted for these keys. Shipping needs `age` on the host.
   * @default []
   */
  recipients?: Input<readonly Input<string>[]>;
}

interface HermesHostPmsetArgs {
  /** Idle minutes before the Mac sleeps; 0 is never. */
  sleep?: Input<number>;
  /** Idle minutes before the disks spin down; 0 is never. */
  disksleep?: Input<number>;
  /** Idle minutes before the display sleeps; 0 is never. */
  displaysleep?: Input<number>;
  /** Start again after a power cut. Laptops lack it. */
  autorestart?: Input<0 | 1>;
  /** From macOS 26: start whenever power returns, even if it was off. */
  autorestartatconnect?: Input<0 | 1>;
  /** Wake for network access. */
  womp?: Input<0 | 1>;
  /** Wake now and then for background work (Power Nap). */
  powernap?: Input<0 | 1>;
  /** Hibernate after a long sleep. */
  standby?: Input<0 | 1>;
  /** Keep network connections open during sleep. */
  tcpkeepalive?: Input<0 | 1>;
  /** Stay awake while a terminal session, such as an SSH login, is active. */
  ttyskeepawake?: Input<0 | 1>;
  /** Never sleep, even with the lid shut or on battery. */
  disablesleep?: Input<0 | 1>;
}

interface HermesHostSigningArgs {
  /** The common name of your own certificate. */
  name?: Input<string>;
  /** Your own code-signing certificate for the fleet, as PEM. */
  certificate?: Input<SecretRef> | Output<string>;
  /** Its private key, as PEM with no passphrase. */
  key?: Input<SecretRef> | Output<string>;
  /** Replace the Mac's certificate if it has this SHA-1. Every grant tied to it must be given again. */
  replace?: Input<string>;
}

interface HermesHostDesktopArm64Args {
  /** A zip or dmg that holds Hermes.app: a URL, or a path on the Mac. */
  url: Input<string>;
  /** The download is refused unless it has this hash. */
  sha256: Input<string>;
}

interface HermesHostDesktopArgs {
  /** The bundle for Apple silicon. */
  arm64?: Input<HermesHostDesktopArm64Args>;
  /** The bundle for Intel Macs. */
  x64?: Input<HermesHostDesktopArm64Args>;
  /** The bundle is refused unless this Apple developer signed it. */
  teamId?: Input<string>;
  /**
   * Where Hermes.app goes.
   * @default "~/Applications"
   */
  folder?: Input<string>;
  /** Build the app from `hermes.commit`, in place of a bundle. */
  build?: Input<boolean>;
}

interface HermesHostGrantsArgs {
  /** What Hermes.app needs. */
  app?: Input<readonly Input<"fullDiskAccess" | "accessibility" | "screenRecording">[]>;
  /** What the gateway needs. With `signing`, it gets an app of its own to give them to. */
  gateway?: Input<readonly Input<"fullDiskAccess" | "accessibility" | "screenRecording">[]>;
  /** What the computer-use driver needs. `hermes.computerUse` implies both. */
  computerUse?: Input<readonly Input<"fullDiskAccess" | "accessibility" | "screenRecording">[]>;
}

interface HermesHostRolloutArgs {
  /** After the canaries, change at most this many hosts of a stack at a time. By default, all. */
  waveSize?: Input<number>;
  /**
   * How long a changed canary must keep serving, or else go back.
   * @default "0s"
   */
  soak?: Input<Duration> | Output<string>;
  /** A message that a changed canary must answer, through its real model, or else go back. */
  prompt?: Input<string>;
  /**
   * After a first apply, or a new release, model, address, key or layout, each affected profile must answer one real turn and start its MCP servers, or else go back.
   * @default true
   */
  proveKeys?: Input<boolean>;
}

/** The arguments of `HermesHost`. */
export interface HermesHostArgs {
  /** Anything that `ssh` accepts, aliases included, or `local` for this machine. */
  ssh: Input<string>;
  /** The account that runs the agent. Needed unless `ssh` names it as `user@`. */
  user?: Input<string>;
  /** A login with passwordless sudo, for the few steps that need root. */
  admin?: Input<string>;
  /** Keys that `admin` gives the account when its login is refused. By default, the admin's own. */
  authorizedKeys?: Input<readonly Input<string>[]>;
  /** Checked against the host before any change. */
  platform: Input<"darwin-arm64" | "darwin-x64" | "linux-x64" | "linux-arm64">;
  /** The account's home folder, when it is not /home/USER or /Users/USER. */
  home?: Input<string>;
  /**
   * A laptop: list it as away when it does not answer, and fail no run.
   * @default false
   */
  mayBeAway?: Input<boolean>;
  /**
   * Turn every service off, and keep the data.
   * @default false
   */
  parked?: Input<boolean>;
  /**
   * Take the host over: from another fleet, or from a gateway that is not ours, which is backed up and retired.
   * @default false
   */
  adopt?: Input<boolean>;
  /** The release of Hermes, how it is installed, and where its data lives. */
  hermes: Input<HermesHostHermesArgs>;
  /**
   * Keys of Hermes's `config.yaml`. Keys that are not named are left alone.
   * @default {}
   */
  config?: Input<{ [name: string]: Input<ConfigValue> }>;
  /**
   * Keys of Hermes's `.env`. A value is text, or a reference to a secret.
   * @default {}
   */
  env?: Input<{ [name: string]: Input<string | SecretRef> }>;
  /**
   * The service that runs the gateway: its time limits, variables and overrides.
   * @default {}
   */
  gateway?: Input<HermesHostGatewayArgs>;
  /**
   * On a Mac: `gui` can drive the desktop, but needs its user logged in. `system` starts at boot, and needs `admin`.
   * @default "gui"
   */
  domain?: Input<"gui" | "system">;
  /** Values for `.hbs` files and for `{ template: ... }`. A profile has its host's too. */
  vars?: Input<{ [name: string]: Input<ConfigValue> }>;
  /** A file in the project, which becomes `SOUL.md`. */
  persona?: Input<string | HermesHostPersonaArgs>;
  /** Folders in the project, each one skill or several, which are copied into `skills/`. */
  skills?: Input<string | HermesHostPersonaArgs | readonly Input<string | HermesHostPersonaArgs>[]>;
  /** Entries of `mcp_servers` in `config.yaml`. */
  mcpServers?: Input<{ [name: string]: Input<HermesHostMcpServersArgs> }>;
  /** Plugins to install at a commit, and enable. */
  plugins?: Input<{ [name: string]: Input<HermesHostPluginsArgs | HermesHostPluginsArgs2> }>;
  /** Scheduled jobs. Those made on the host are left alone. */
  jobs?: Input<{ [name: string]: Input<HermesHostJobsArgs> }>;
  /** Keys that this agent must not have, as `env.NAME` or `config.KEY`. An apply removes them. */
  absent?: Input<readonly Input<string>[]>;
  /** What the operating system keeps the agent from. By default `guarded` on Linux, and `off` on a Mac. A standalone profile follows its host. */
  sandbox?: Input<"guarded" | "off" | HermesHostSandboxArgs>;
  /** Govern this agent with Preloop. `token` is an API key of the account, and never reaches the host. */
  preloop?: Input<HermesHostPreloopArgs>;
  /** Take work from Chorus, as the agent whose `key` this is. */
  chorus?: Input<HermesHostChorusArgs>;
  /**
   * Further agents on this host, by name.
   * @default {}
   */
  profiles?: Input<{ [name: string]: Input<HermesHostProfilesArgs> }>;
  /** Kinds of thing that the host may have only as declared. An apply parks or saves any other. */
  exclusive?: Input<readonly Input<"mcpServers" | "plugins" | "jobs" | "skills" | "profiles" | "channels">[]>;
  /** Cotal's CLI, the mesh to join, and Hermes seats on it. */
  cotal?: Input<HermesHostCotalArgs>;
  /** A model that this host serves itself, and that Hermes then uses. */
  localModel?: Input<HermesHostLocalModelArgs>;
  /** Your own services and timers, by name. Each becomes a systemd unit or a launchd job. */
  services?: Input<{ [name: string]: Input<HermesHostServicesArgs> }>;
  /** Your own files, by their path on the host. */
  files?: Input<{ [name: string]: Input<HermesHostFilesArgs> }>;
  /** Verified backups of the whole Hermes home, taken by a timer on the host. */
  backups?: Input<HermesHostBackupsArgs>;
  /**
   * When the host may not sleep: `always`, `while-running`, `on-ac`, daily hours as `08:00-18:30`, or `off`.
   * @default "off"
   */
  keepAwake?: Input<string>;
  /**
   * On a Mac, the display stays on too, whenever `keepAwake` holds.
   * @default false
   */
  keepDisplayAwake?: Input<boolean>;
  /**
   * A Mac's power settings on mains power. They need `admin`, and are restored when no longer declared.
   * @default {}
   */
  pmset?: Input<HermesHostPmsetArgs>;
  /**
   * Keep a code-signing certificate on the Mac, so that the app's privacy grants outlast its updates.
   * @default false
   */
  signing?: Input<boolean | HermesHostSigningArgs>;
  /** Install the desktop app. */
  desktop?: Input<HermesHostDesktopArgs>;
  /** Privacy grants to report on. Only a person at the Mac, or MDM, can give them. */
  grants?: Input<HermesHostGrantsArgs>;
  /**
   * Change this host first, and no other unless it ends up healthy.
   * @default false
   */
  canary?: Input<boolean>;
  /**
   * How a change spreads over the hosts, and what a changed host must prove.
   * @default {}
   */
  rollout?: Input<HermesHostRolloutArgs>;
  /** An ssh config file to use instead of your own, as `ssh -F`. */
  sshConfig?: Input<string>;
}

/** The arguments of `Backup`. */
export interface BackupArgs {
  /** Anything that `ssh` accepts, aliases included, or `local` for this machine. */
  ssh: Input<string>;
  /** The account that runs the agent. Needed unless `ssh` names it as `user@`. */
  user?: Input<string>;
  /** A login with passwordless sudo, for the few steps that need root. */
  admin?: Input<string>;
  /** Keys that `admin` gives the account when its login is refused. By default, the admin's own. */
  authorizedKeys?: Input<readonly Input<string>[]>;
  /** Checked against the host before any change. */
  platform: Input<"darwin-arm64" | "darwin-x64" | "linux-x64" | "linux-arm64">;
  /** The account's home folder, when it is not /home/USER or /Users/USER. */
  home?: Input<string>;
  /** The service's name on the host, after our prefix. It defaults to the resource's name. */
  name?: Input<string>;
  /**
   * The Hermes home to back up. It need not be one of ours.
   * @default "~/.hermes"
   */
  hermesHome?: Input<string>;
  /**
   * On a Mac: `gui` can drive the desktop, but needs its user logged in. `system` starts at boot, and needs `admin`.
   * @default "gui"
   */
  domain?: Input<"gui" | "system">;
  /**
   * When, in the host's local time: "03:00", "*:15", "Mon-Fri 03:00", "day 1 03:00", "every 6h", or a list.
   * @default "03:00"
   */
  schedule?: Input<string | readonly Input<string>[]>;
  /**
   * How many scheduled archives stay on the host.
   * @default 7
   */
  keep?: Input<number>;
  /** Where archives go, when not in `~/.hermes-fleet/backups`. */
  folder?: Input<string>;
  /**
   * Paths within the Hermes home to leave out. `*` matches anything, `/` included.
   * @default []
   */
  exclude?: Input<readonly Input<string>[]>;
  /** The age at which `status` fails. By default the schedule's longest gap, a quarter more, and an hour. */
  overdueAfter?: Input<Duration> | Output<string>;
  /** Run on the host after each scheduled backup, with no shell: `[rclone, copy, "{archive}", "b2:agents"]`. */
  ship?: Input<readonly Input<string>[]>;
  /**
   * Copies that are shipped or fetched are encrypted for these keys. Shipping needs `age` on the host.
   * @default []
   */
  recipients?: Input<readonly Input<string>[]>;
  /** An ssh config file to use instead of your own, as `ssh -F`. */
  sshConfig?: Input<string>;
}

interface ChorusHermesArgs {
  /** The version that the release must report. */
  version: Input<string>;
  /**
   * Where the agent's data lives (`HERMES_HOME`).
   * @default "~/.hermes"
   */
  home?: Input<string>;
}

/** The arguments of `Chorus`. */
export interface ChorusArgs {
  /** Anything that `ssh` accepts, aliases included, or `local` for this machine. */
  ssh: Input<string>;
  /** The account that runs the agent. Needed unless `ssh` names it as `user@`. */
  user?: Input<string>;
  /** A login with passwordless sudo, for the few steps that need root. */
  admin?: Input<string>;
  /** Keys that `admin` gives the account when its login is refused. By default, the admin's own. */
  authorizedKeys?: Input<readonly Input<string>[]>;
  /** Checked against the host before any change. */
  platform: Input<"darwin-arm64" | "darwin-x64" | "linux-x64" | "linux-arm64">;
  /** The account's home folder, when it is not /home/USER or /Users/USER. */
  home?: Input<string>;
  /** The Chorus server, as the host reaches it. */
  url: Input<string>;
  /** A value that is fetched when needed, and kept out of the inventory and state. */
  key: Input<SecretRef> | Output<string>;
  /** The repository that this agent works in, which becomes `terminal.cwd`. It must exist. */
  workdir: Input<string>;
  /** The release of Chorus whose tag both plugins are installed from. */
  version: Input<string>;
  /** The tag is refused unless it names this commit. */
  commit?: Input<string>;
  /** A mirror of Chorus's repository. */
  git?: Input<string>;
  /**
   * Ask the agent's owner in Chorus before a dangerous command. `false` leaves approvals as they are.
   * @default true
   */
  approvals?: Input<boolean>;
  /** A profile with a gateway of its own. Without it, the default profile. */
  profile?: Input<string>;
  /** As on the `HermesHost` that this agent runs on. */
  hermes: Input<ChorusHermesArgs>;
  /** An ssh config file to use instead of your own, as `ssh -F`. */
  sshConfig?: Input<string>;
}

interface CotalHermesArgs {
  /**
   * Where the agent's data lives (`HERMES_HOME`).
   * @default "~/.hermes"
   */
  home?: Input<string>;
}

/** The arguments of `Cotal`. */
export interface CotalArgs {
  /** The version of npm's `cotal-ai`. Every host of one mesh needs the same. */
  version: Input<string>;
  /** The mesh that this host is on. */
  mesh?: Input<HermesHostCotalMeshArgs>;
  /**
   * Hermes agents on the mesh, by name, each a supervised service.
   * @default {}
   */
  seats?: Input<{ [name: string]: Input<HermesHostCotalSeatsArgs> }>;
  /** Anything that `ssh` accepts, aliases included, or `local` for this machine. */
  ssh: Input<string>;
  /** The account that runs the agent. Needed unless `ssh` names it as `user@`. */
  user?: Input<string>;
  /** A login with passwordless sudo, for the few steps that need root. */
  admin?: Input<string>;
  /** Keys that `admin` gives the account when its login is refused. By default, the admin's own. */
  authorizedKeys?: Input<readonly Input<string>[]>;
  /** Checked against the host before any change. */
  platform: Input<"darwin-arm64" | "darwin-x64" | "linux-x64" | "linux-arm64">;
  /** The account's home folder, when it is not /home/USER or /Users/USER. */
  home?: Input<string>;
  /** What the operating system keeps the agent from. By default `guarded` on Linux, and `off` on a Mac. A standalone profile follows its host. */
  sandbox?: Input<"guarded" | "off" | HermesHostSandboxArgs>;
  /**
   * Where the profiles that seats adopt are.
   * @default {}
   */
  hermes?: Input<CotalHermesArgs>;
  /**
   * The service that runs the gateway: its time limits, variables and overrides.
   * @default {}
   */
  gateway?: Input<HermesHostGatewayArgs>;
  /**
   * On a Mac: `gui` can drive the desktop, but needs its user logged in. `system` starts at boot, and needs `admin`.
   * @default "gui"
   */
  domain?: Input<"gui" | "system">;
  /** An ssh config file to use instead of your own, as `ssh -F`. */
  sshConfig?: Input<string>;
}

/** The arguments of `DesktopApp`. */
export interface DesktopAppArgs {
  /** Anything that `ssh` accepts, aliases included, or `local` for this machine. */
  ssh: Input<string>;
  /** The account that runs the agent. Needed unless `ssh` names it as `user@`. */
  user?: Input<string>;
  /** A login with passwordless sudo, for the few steps that need root. */
  admin?: Input<string>;
  /** Keys that `admin` gives the account when its login is refused. By default, the admin's own. */
  authorizedKeys?: Input<readonly Input<string>[]>;
  /** Checked against the host before any change. */
  platform: Input<"darwin-arm64" | "darwin-x64">;
  /** The account's home folder, when it is not /home/USER or /Users/USER. */
  home?: Input<string>;
  /** The bundle for Apple silicon. */
  arm64?: Input<HermesHostDesktopArm64Args>;
  /** The bundle for Intel Macs. */
  x64?: Input<HermesHostDesktopArm64Args>;
  /** The bundle is refused unless this Apple developer signed it. */
  teamId?: Input<string>;
  /**
   * Where Hermes.app goes.
   * @default "~/Applications"
   */
  folder?: Input<string>;
  /**
   * Sign a bundle that has no Team ID with the Mac's `TccIdentity`.
   * @default false
   */
  sign?: Input<boolean>;
  /** An ssh config file to use instead of your own, as `ssh -F`. */
  sshConfig?: Input<string>;
}

/** The arguments of `Files`. */
export interface FilesArgs {
  /** Anything that `ssh` accepts, aliases included, or `local` for this machine. */
  ssh: Input<string>;
  /** The account that runs the agent. Needed unless `ssh` names it as `user@`. */
  user?: Input<string>;
  /** A login with passwordless sudo, for the few steps that need root. */
  admin?: Input<string>;
  /** Keys that `admin` gives the account when its login is refused. By default, the admin's own. */
  authorizedKeys?: Input<readonly Input<string>[]>;
  /** Checked against the host before any change. */
  platform: Input<"darwin-arm64" | "darwin-x64" | "linux-x64" | "linux-arm64">;
  /** The account's home folder, when it is not /home/USER or /Users/USER. */
  home?: Input<string>;
  /** What the host knows this set of files by. It defaults to the resource's name. */
  name?: Input<string>;
  /**
   * Hermes's data, where no file may go.
   * @default "~/.hermes"
   */
  hermesHome?: Input<string>;
  /** Your own files, by their path on the host. */
  files: Input<{ [name: string]: Input<HermesHostFilesArgs> }>;
  /** An ssh config file to use instead of your own, as `ssh -F`. */
  sshConfig?: Input<string>;
}

interface InstallerCreateArgs {
  /** A file of the project that holds the script. */
  source: Input<string>;
}

/** The arguments of `Installer`. */
export interface InstallerArgs {
  /** Anything that `ssh` accepts, aliases included, or `local` for this machine. */
  ssh: Input<string>;
  /** The account that runs the agent. Needed unless `ssh` names it as `user@`. */
  user?: Input<string>;
  /** A login with passwordless sudo, for the few steps that need root. */
  admin?: Input<string>;
  /** Keys that `admin` gives the account when its login is refused. By default, the admin's own. */
  authorizedKeys?: Input<readonly Input<string>[]>;
  /** Checked against the host before any change. */
  platform: Input<"darwin-arm64" | "darwin-x64" | "linux-x64" | "linux-arm64">;
  /** The account's home folder, when it is not /home/USER or /Users/USER. */
  home?: Input<string>;
  /** What the host knows it by. It defaults to the resource's name. */
  name?: Input<string>;
  /** Installs it, and repairs it, so it must be safe to run again. `/bin/sh -e` reads it. */
  create: Input<string | InstallerCreateArgs>;
  /** Runs when `create`, `update`, `env` or `triggers` change. By default, `create`. */
  update?: Input<string | InstallerCreateArgs>;
  /** Runs when the installer is no longer declared. */
  delete?: Input<string | InstallerCreateArgs>;
  /** Changes nothing, and exits 0 if all is well. It has 15 seconds, and no secrets. */
  check?: Input<string | InstallerCreateArgs>;
  /**
   * Values whose change runs `update`.
   * @default []
   */
  triggers?: Input<readonly Input<string | number | boolean>[]>;
  /**
   * Variables for the scripts. A value is text, or a reference to a secret.
   * @default {}
   */
  env?: Input<{ [name: string]: Input<string | SecretRef> }>;
  /**
   * Runs every script but `check` as root, through `admin`.
   * @default false
   */
  asRoot?: Input<boolean>;
  /**
   * How long a script may run before it is stopped.
   * @default "10m"
   */
  timeout?: Input<Duration> | Output<string>;
  /** An ssh config file to use instead of your own, as `ssh -F`. */
  sshConfig?: Input<string>;
}

/** The arguments of `KeepAwake`. */
export interface KeepAwakeArgs {
  /** Anything that `ssh` accepts, aliases included, or `local` for this machine. */
  ssh: Input<string>;
  /** The account that runs the agent. Needed unless `ssh` names it as `user@`. */
  user?: Input<string>;
  /** A login with passwordless sudo, for the few steps that need root. */
  admin?: Input<string>;
  /** Keys that `admin` gives the account when its login is refused. By default, the admin's own. */
  authorizedKeys?: Input<readonly Input<string>[]>;
  /** Checked against the host before any change. */
  platform: Input<"darwin-arm64" | "darwin-x64" | "linux-x64" | "linux-arm64">;
  /** The account's home folder, when it is not /home/USER or /Users/USER. */
  home?: Input<string>;
  /**
   * When the host may not sleep: `always`, `while-running`, `on-ac`, daily hours as `08:00-18:30`, or `off`.
   * @default "always"
   */
  keepAwake?: Input<string>;
  /**
   * On a Mac, the display stays on too, whenever `keepAwake` holds.
   * @default false
   */
  keepDisplayAwake?: Input<boolean>;
  /**
   * A Mac's power settings on mains power. They need `admin`, and are restored when no longer declared.
   * @default {}
   */
  pmset?: Input<HermesHostPmsetArgs>;
  /**
   * On a Mac: `gui` can drive the desktop, but needs its user logged in. `system` starts at boot, and needs `admin`.
   * @default "gui"
   */
  domain?: Input<"gui" | "system">;
  /** An ssh config file to use instead of your own, as `ssh -F`. */
  sshConfig?: Input<string>;
}

/** The arguments of `LaunchAgent`. */
export interface LaunchAgentArgs {
  /** Anything that `ssh` accepts, aliases included, or `local` for this machine. */
  ssh: Input<string>;
  /** The account that runs the agent. Needed unless `ssh` names it as `user@`. */
  user?: Input<string>;
  /** A login with passwordless sudo, for the few steps that need root. */
  admin?: Input<string>;
  /** Keys that `admin` gives the account when its login is refused. By default, the admin's own. */
  authorizedKeys?: Input<readonly Input<string>[]>;
  /** Checked against the host before any change. */
  platform: Input<"darwin-arm64" | "darwin-x64">;
  /** The account's home folder, when it is not /home/USER or /Users/USER. */
  home?: Input<string>;
  /** The service's name on the host, after our prefix. It defaults to the resource's name. */
  name?: Input<string>;
  /** What `systemctl status` calls it. By default, its name. */
  description?: Input<string>;
  /** The program and its arguments. No shell is involved, so `$HOME` and `*` stay literal. */
  command: Input<readonly Input<string>[]>;
  /**
   * The folder that it starts in, which must exist.
   * @default "~/"
   */
  workingDirectory?: Input<string>;
  /**
   * Readable on the host, so no place for secrets.
   * @default {}
   */
  environment?: Input<{ [name: string]: Input<string> }>;
  /** Runs the program to its end at these times, written as for backups, instead of keeping it running. */
  schedule?: Input<
    string | readonly Input<string>[] | HermesHostServicesScheduleArgs | HermesHostServicesScheduleArgs2
  >;
  /**
   * On a Mac: `gui` can drive the desktop, but needs its user logged in. `system` starts at boot, and needs `admin`.
   * @default "gui"
   */
  domain?: Input<"gui" | "system">;
  /**
   * On a Mac, lets it reach other machines on the LAN. Login Items then lists it as `osascript`.
   * @default false
   */
  localNetwork?: Input<boolean>;
  /** Keys added to the plist, or replacing our own, such as `ProcessType: Interactive`. */
  launchd?: Input<{ [name: string]: Input<HermesHostGatewayLaunchd> }>;
  /** `guarded` confines the program as it would an agent. By default `off`. */
  sandbox?: Input<"guarded" | "off">;
  /** An ssh config file to use instead of your own, as `ssh -F`. */
  sshConfig?: Input<string>;
}

/** The arguments of `LocalModel`. */
export interface LocalModelArgs {
  /** Anything that `ssh` accepts, aliases included, or `local` for this machine. */
  ssh: Input<string>;
  /** The account that runs the agent. Needed unless `ssh` names it as `user@`. */
  user?: Input<string>;
  /** A login with passwordless sudo, for the few steps that need root. */
  admin?: Input<string>;
  /** Keys that `admin` gives the account when its login is refused. By default, the admin's own. */
  authorizedKeys?: Input<readonly Input<string>[]>;
  /** Checked against the host before any change. */
  platform: Input<"darwin-arm64" | "darwin-x64" | "linux-x64" | "linux-arm64">;
  /** The account's home folder, when it is not /home/USER or /Users/USER. */
  home?: Input<string>;
  /** The weights, pinned by checksum. */
  model: Input<HermesHostLocalModelModelArgs>;
  /**
   * Chooses the engine: MLX for `batch` on Apple silicon, and otherwise llama.cpp.
   * @default "interactive"
   */
  workload?: Input<"interactive" | "batch">;
  /** Overrides the choice that `workload` makes. */
  engine?: Input<"llama.cpp" | "mlx">;
  /** The build of llama.cpp, for hosts with that engine. */
  llamaCpp?: Input<HermesHostLocalModelLlamaCppArgs>;
  /** The build of MLX, for hosts with that engine. */
  mlx?: Input<HermesHostLocalModelMlxArgs>;
  /**
   * How many tokens a conversation may hold.
   * @default 65536
   */
  context?: Input<number>;
  /**
   * The KV cache. `q8_0` halves it; `q4_0` halves that.
   * @default "f16"
   */
  cacheType?: Input<"f32" | "f16" | "bf16" | "q8_0" | "q5_1" | "q5_0" | "q4_1" | "q4_0" | "iq4_nl">;
  /**
   * Memory that the model and its KV cache must leave for all else.
   * @default 2
   */
  spareGiB?: Input<number>;
  /**
   * Where it listens, on 127.0.0.1 only.
   * @default 9931
   */
  port?: Input<number>;
  /**
   * How long it has to produce a token before a change is rolled back.
   * @default "5m"
   */
  readyWithin?: Input<Duration> | Output<string>;
  /**
   * On a Mac: `gui` can drive the desktop, but needs its user logged in. `system` starts at boot, and needs `admin`.
   * @default "gui"
   */
  domain?: Input<"gui" | "system">;
  /** An ssh config file to use instead of your own, as `ssh -F`. */
  sshConfig?: Input<string>;
}

interface PreloopHermesArgs {
  /**
   * Where the agent's data lives (`HERMES_HOME`).
   * @default "~/.hermes"
   */
  home?: Input<string>;
  /**
   * Variables for the install alone, such as the address of a mirror.
   * @default {}
   */
  installEnv?: Input<{ [name: string]: Input<string | SecretRef> }>;
}

/** The arguments of `Preloop`. */
export interface PreloopArgs {
  /** Anything that `ssh` accepts, aliases included, or `local` for this machine. */
  ssh: Input<string>;
  /** The account that runs the agent. Needed unless `ssh` names it as `user@`. */
  user?: Input<string>;
  /** A login with passwordless sudo, for the few steps that need root. */
  admin?: Input<string>;
  /** Keys that `admin` gives the account when its login is refused. By default, the admin's own. */
  authorizedKeys?: Input<readonly Input<string>[]>;
  /** Checked against the host before any change. */
  platform: Input<"darwin-arm64" | "darwin-x64" | "linux-x64" | "linux-arm64">;
  /** The account's home folder, when it is not /home/USER or /Users/USER. */
  home?: Input<string>;
  /**
   * The Preloop server, which both this machine and the host must reach.
   * @default "https://preloop.ai"
   */
  url?: Input<string>;
  /** An API key of the Preloop account. It never reaches the host. */
  token: Input<SecretRef> | Output<string>;
  /** Route the model through Preloop too: the alias of one of the account's. */
  model?: Input<string>;
  /**
   * How Hermes's own tools are gated.
   * @default {}
   */
  approvals?: Input<HermesHostPreloopApprovalsArgs>;
  /**
   * Starts the agent's ID in Preloop. Fleets that share an account and host names each need their own.
   * @default "hermes-fleet"
   */
  namespace?: Input<string>;
  /** The host's name in the agent's ID. After a rename, the earlier name keeps the agent and its policies. */
  enrolledAs?: Input<string>;
  /**
   * The `preloop` package, whose client the plugin uses.
   * @default "0.17.1"
   */
  version?: Input<string>;
  /**
   * The `preloop-hermes-plugin` package.
   * @default "0.3.1"
   */
  pluginVersion?: Input<string>;
  /** A profile with a gateway of its own. Without it, the default profile. */
  profile?: Input<string>;
  /**
   * As on the `HermesHost` that this agent runs on.
   * @default {}
   */
  hermes?: Input<PreloopHermesArgs>;
  /** An ssh config file to use instead of your own, as `ssh -F`. */
  sshConfig?: Input<string>;
}

interface ProfileRolloutArgs {
  /**
   * After a first apply, or a new release, model, address, key or layout, each affected profile must answer one real turn and start its MCP servers, or else go back.
   * @default true
   */
  proveKeys?: Input<boolean>;
}

/** The arguments of `Profile`. */
export interface ProfileArgs {
  /** Anything that `ssh` accepts, aliases included, or `local` for this machine. */
  ssh: Input<string>;
  /** The account that runs the agent. Needed unless `ssh` names it as `user@`. */
  user?: Input<string>;
  /** A login with passwordless sudo, for the few steps that need root. */
  admin?: Input<string>;
  /** Keys that `admin` gives the account when its login is refused. By default, the admin's own. */
  authorizedKeys?: Input<readonly Input<string>[]>;
  /** Checked against the host before any change. */
  platform: Input<"darwin-arm64" | "darwin-x64" | "linux-x64" | "linux-arm64">;
  /** The account's home folder, when it is not /home/USER or /Users/USER. */
  home?: Input<string>;
  /**
   * Keys of Hermes's `config.yaml`. Keys that are not named are left alone.
   * @default {}
   */
  config?: Input<{ [name: string]: Input<ConfigValue> }>;
  /**
   * Keys of Hermes's `.env`. A value is text, or a reference to a secret.
   * @default {}
   */
  env?: Input<{ [name: string]: Input<string | SecretRef> }>;
  /** Values for `.hbs` files and for `{ template: ... }`. A profile has its host's too. */
  vars?: Input<{ [name: string]: Input<ConfigValue> }>;
  /** A file in the project, which becomes `SOUL.md`. */
  persona?: Input<string | HermesHostPersonaArgs>;
  /** Folders in the project, each one skill or several, which are copied into `skills/`. */
  skills?: Input<string | HermesHostPersonaArgs | readonly Input<string | HermesHostPersonaArgs>[]>;
  /** Entries of `mcp_servers` in `config.yaml`. */
  mcpServers?: Input<{ [name: string]: Input<HermesHostMcpServersArgs> }>;
  /** Plugins to install at a commit, and enable. */
  plugins?: Input<{ [name: string]: Input<HermesHostPluginsArgs | HermesHostPluginsArgs2> }>;
  /** Scheduled jobs. Those made on the host are left alone. */
  jobs?: Input<{ [name: string]: Input<HermesHostJobsArgs> }>;
  /**
   * Take its bots and jobs offline, and keep its data.
   * @default false
   */
  parked?: Input<boolean>;
  /** What the operating system keeps the agent from. By default `guarded` on Linux, and `off` on a Mac. A standalone profile follows its host. */
  sandbox?: Input<"guarded" | "off" | HermesHostSandboxArgs>;
  /** The profile's name in Hermes. It defaults to the resource's name. */
  name?: Input<string>;
  /** As on the `HermesHost` whose release this profile runs. */
  hermes: Input<ChorusHermesArgs>;
  /**
   * The service that runs the gateway: its time limits, variables and overrides.
   * @default {}
   */
  gateway?: Input<HermesHostGatewayArgs>;
  /**
   * On a Mac: `gui` can drive the desktop, but needs its user logged in. `system` starts at boot, and needs `admin`.
   * @default "gui"
   */
  domain?: Input<"gui" | "system">;
  /**
   * What a change to it must prove.
   * @default {}
   */
  rollout?: Input<ProfileRolloutArgs>;
  /** An ssh config file to use instead of your own, as `ssh -F`. */
  sshConfig?: Input<string>;
}

/** The arguments of `SystemdUnit`. */
export interface SystemdUnitArgs {
  /** Anything that `ssh` accepts, aliases included, or `local` for this machine. */
  ssh: Input<string>;
  /** The account that runs the agent. Needed unless `ssh` names it as `user@`. */
  user?: Input<string>;
  /** A login with passwordless sudo, for the few steps that need root. */
  admin?: Input<string>;
  /** Keys that `admin` gives the account when its login is refused. By default, the admin's own. */
  authorizedKeys?: Input<readonly Input<string>[]>;
  /** Checked against the host before any change. */
  platform: Input<"linux-x64" | "linux-arm64">;
  /** The account's home folder, when it is not /home/USER or /Users/USER. */
  home?: Input<string>;
  /** The service's name on the host, after our prefix. It defaults to the resource's name. */
  name?: Input<string>;
  /** What `systemctl status` calls it. By default, its name. */
  description?: Input<string>;
  /** The program and its arguments. No shell is involved, so `$HOME` and `*` stay literal. */
  command: Input<readonly Input<string>[]>;
  /**
   * The folder that it starts in, which must exist.
   * @default "~/"
   */
  workingDirectory?: Input<string>;
  /**
   * Readable on the host, so no place for secrets.
   * @default {}
   */
  environment?: Input<{ [name: string]: Input<string> }>;
  /** Runs the program to its end at these times, written as for backups, instead of keeping it running. */
  schedule?: Input<
    string | readonly Input<string>[] | HermesHostServicesScheduleArgs | HermesHostServicesScheduleArgs2
  >;
  /** Directives added to the unit after our own, in systemd's syntax, such as `Service: { MemoryMax: 4G }`. */
  systemd?: Input<HermesHostGatewaySystemdArgs>;
  /** By default `guarded` if the program is `hermes`, else `off`. */
  sandbox?: Input<"guarded" | "off">;
  /** An ssh config file to use instead of your own, as `ssh -F`. */
  sshConfig?: Input<string>;
}

/** The arguments of `TccIdentity`. */
export interface TccIdentityArgs {
  /** Anything that `ssh` accepts, aliases included, or `local` for this machine. */
  ssh: Input<string>;
  /** The account that runs the agent. Needed unless `ssh` names it as `user@`. */
  user?: Input<string>;
  /** A login with passwordless sudo, for the few steps that need root. */
  admin?: Input<string>;
  /** Keys that `admin` gives the account when its login is refused. By default, the admin's own. */
  authorizedKeys?: Input<readonly Input<string>[]>;
  /** Checked against the host before any change. */
  platform: Input<"darwin-arm64" | "darwin-x64">;
  /** The account's home folder, when it is not /home/USER or /Users/USER. */
  home?: Input<string>;
  /**
   * Your own certificate, or which certificate to replace.
   * @default true
   */
  signing?: Input<boolean | HermesHostSigningArgs>;
  /**
   * The home whose config.yaml names the identity.
   * @default "~/.hermes"
   */
  hermesHome?: Input<string>;
  /** An ssh config file to use instead of your own, as `ssh -F`. */
  sshConfig?: Input<string>;
}
