export { Files, type FilesArgs } from "./files-component.js";
