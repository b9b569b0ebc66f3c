export * from "../download-source.js";
