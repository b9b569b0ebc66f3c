export { Backup, type BackupArgs } from "./backup/component.js";
export { KeepAwake, type KeepAwakeArgs } from "./keep-awake/component.js";
export { LaunchAgent, type LaunchAgentArgs } from "./launch-agent/component.js";
export { Fleet } from "./resource/fleet.js";
export { HermesHost, type HermesHostArgs } from "./resource/hermes-host.js";
export { SystemdUnit, type SystemdUnitArgs } from "./systemd-unit/component.js";
