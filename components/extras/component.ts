export { Files, type FilesArgs } from "./files-component.js";
export { Installer, type InstallerArgs } from "./installer-component.js";
