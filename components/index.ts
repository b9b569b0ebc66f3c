export { Fleet } from "./resource/fleet.js";
export { HermesHost, type HermesHostArgs } from "./resource/hermes-host.js";
export { SystemdUnit, type SystemdUnitArgs } from "./systemd-unit/component.js";
