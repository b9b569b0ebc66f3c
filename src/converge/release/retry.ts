export { runWithRetries } from "../download.js";
