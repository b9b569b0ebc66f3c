// What `converge` offers to kinds and operations. Gateways, service managers and the like have their own imports.
export * from "./change.js";
export * from "./declaration.js";
export * from "./download.js";
export * from "./host.js";
export * from "./kind.js";
export * from "./layout.js";
export * from "./observe.js";
export * from "./owned-file.js";
export * from "./plan.js";
export * from "./poll.js";
export * from "./profile-location.js";
export * from "./scripts.js";
export * from "./secrets.js";
export * from "./status-check.js";
