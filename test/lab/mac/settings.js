/** What kind of Mac it is. */
const machine = {
  name: "mac",
  /** @type {"arm64" | "x64"} */
  arch: "arm64",
  user: "ada",
  /** The user is in the admin group, and so may write /Applications. Their sudo still wants a password. */
  administrator: true,
  /** Someone logs in once after the first boot. After a reboot only `autoLogin` does. */
  consoleLogin: true,
  autoLogin: false,
  fileVault: false,
  laptop: false,
  onBattery: false,
  developerTools: true,
  /** Commands run translated, as they do under an Intel shell on Apple silicon. */
  rosetta: false,
  macosVersion: "14.6.1",
  /** Remote Login's "Allow full disk access for remote users". */
  fullDiskAccess: false,
  memoryGiB: 32,
  /** What /bin/sh is. */
  sh: "bash",
  /** uv, Python 3.11 and Hermes's wheels and repository, from scripts/setup. */
  mirror: true,
  /** Multiplies ThrottleInterval and StartInterval: at 0.1, 30 s pass in 3. */
  timeScale: 1,
  clockOffset: 0,
};

/** Where real Macs are reported to differ, or nobody has said. docs/simulated-mac.md gives the other outcomes. */
const variants = {
  bootstrapWithoutLogin: 125,
  printWithoutLogin: 125,
  bootstrapWhenDisabled: 5,
  bootstrapWhileStopping: 5,
  bootoutWhileRunning: 0,
  hidesLoadErrors: false,
  bootstrapLeavesJobWaiting: false,
  kickstartWaitsForThrottle: false,
  disableStopsJob: false,
  overridesNeedLogin: false,
  printsDisabledAsBoolean: false,
  printsExitReason: false,
  processGroupSignal: "SIGKILL",
  jobsGetHome: false,
  createsLogFolders: false,
  importsModernPkcs12: false,
  signingNeedsTrust: false,
  certificateSpelling: "bySubject",
  ticketSurvivesResigning: false,
  tccutilNeedsRoot: false,
  pmsetRejectsUnsupported: false,
  intelHasRosettaKeys: false,
  sandboxIsIgnored: false,
  onDemandOnly: false,
  bootoutEndsDescendants: false,
  losesPathEvents: false,
  addsVariables: false,
};

export const defaults = { ...machine, ...variants };

/** These are built into the disk, so a running Mac cannot change them. */
export const fixedSettings = [
  "name",
  "arch",
  "user",
  "administrator",
  "laptop",
  "developerTools",
  "macosVersion",
  "sh",
  "mirror",
];

/** Lays `changes` over `settings`. A misspelt name would silently test the wrong Mac, so it is refused. */
export function withChanges(settings, changes) {
  const given = Object.entries(changes).filter(([, value]) => value !== undefined);
  const unknown = given.find(([name]) => !(name in defaults));
  if (unknown) throw new Error(`A simulated Mac has no setting "${unknown[0]}".`);
  const result = { ...settings, ...Object.fromEntries(given) };
  if (!["arm64", "x64"].includes(result.arch)) throw new Error(`arch is "arm64" or "x64", not "${result.arch}".`);
  if (result.rosetta && result.arch !== "arm64") throw new Error("Only an arm64 Mac has Rosetta.");
  if (["root", "admin"].includes(result.user)) throw new Error(`Every simulated Mac already has "${result.user}".`);
  return result;
}

/** One format for the Mac's sh, Perl and Python programs alike. False is the empty string. */
export function settingsText(settings) {
  const word = (value) => (value === false ? "" : value === true ? "1" : value);
  return Object.entries(settings)
    .map(([name, value]) => `${name}='${word(value)}'\n`)
    .join("");
}
