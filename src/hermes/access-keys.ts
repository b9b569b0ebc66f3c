// The keys of config.yaml and .env that decide who may talk to an agent, and what it may do without asking.

const senderKeys = [
  "allowed_(users|chats|channels|rooms|roles|topics|groups)",
  "allow_(all_users|from|admin_from|bots)",
  "(dm|group)_policy",
  "group_allowed",
  "guest_mode",
  "unauthorized_dm_behavior",
];
const senders = new RegExp(`^(?!mcp_servers\\.|plugins\\.)(.*[._])?(${senderKeys.join("|")})$`, "i");

const actions = [
  /^HERMES_(YOLO_MODE|ACCEPT_HOOKS)$/,
  /^(approvals|platform_toolsets|security\.approval)\./,
  /^(command_allowlist|hooks_auto_accept|toolsets|agent\.disabled_toolsets|delegation\.subagent_auto_approve)$/,
];

/** Each takes a variable's name, or a dotted key of config.yaml. */
export const decidesSenders = (key: string): boolean => senders.test(key);
export const decidesActions = (key: string): boolean => actions.some((pattern) => pattern.test(key));
export const isAccessKey = (key: string): boolean => decidesSenders(key) || decidesActions(key);

/** Names the folder of Hermes's managed scope, whose `config.yaml` and `.env` win over the agent's own, key by key. */
export const managedVariable = "HERMES_MANAGED_DIR";

/** The managed scope of a process that has no such variable. */
export const systemManagedFolder = "/etc/hermes";
