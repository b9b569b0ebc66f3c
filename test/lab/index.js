export { cached } from "./cache.js";
export { output } from "./command.js";
export { hermesReleases, hostPaths, installEnv, standInVersions } from "./hermes.js";
export { startLab } from "./lab.js";
export { ask, startModel } from "./model.js";
export { startIndex } from "./package-index.js";
