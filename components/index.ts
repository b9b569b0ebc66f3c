export { Backup, type BackupArgs } from "./backup/component.js";
export { KeepAwake, type KeepAwakeArgs } from "./keep-awake/component.js";
export { LaunchAgent, type LaunchAgentArgs } from "./launch-agent/component.js";
export { Profile, type ProfileArgs } from "./profile/component.js";
export { Fleet } from "./resource/fleet.js";
export { HermesHost, type HermesHostArgs } from "./resource/hermes-host.js";
export { SystemdUnit, type SystemdUnitArgs } from "./systemd-unit/component.js";
export { DesktopApp, type DesktopAppArgs } from "./tcc/desktop-component.js";
export { TccIdentity, type TccIdentityArgs } from "./tcc/identity-component.js";
