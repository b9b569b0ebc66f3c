// Compiled by scripts/lint and never run: what a TypeScript program may pass, by the package's published types.
import { Config, type Output } from "@pulumi/pulumi";
import {
  Chorus,
  Cotal,
  Files,
  HermesHost,
  Fleet,
  Installer,
  LocalModel,
  Preloop,
  Profile,
  SystemdUnit,
  type HermesHostArgs,
} from "hermes-fleet";

const secret = new Config().requireSecret("key");
const account = { ssh: secret, platform: "linux-x64" as const };

const box = new HermesHost("host", {
  ...account,
  hermes: { version: "0.19.0", method: "pypi" },
  env: { OUTPUT: secret, TEXT: "text", REFERENCE: { secret: { env: "NAME" } } },
  config: { model: { api_key: secret, max_tokens: 4096 }, toolsets: ["web", secret] },
  gateway: { healthyWithin: "90s", drainLimit: secret },
  mcpServers: { docs: { url: "https://example.com/mcp", timeout: 30 } },
  profiles: { coder: { env: { OUTPUT: secret } } },
});
new SystemdUnit("unit", { ...account, command: ["/bin/echo", secret] });
new Preloop("preloop", { ...account, token: secret });
new Chorus("chorus", { ...account, hermes: { version: "0.21.5" }, url: "", key: secret, version: "", workdir: "" });
new Cotal("cotal", { ...account, version: "", mesh: { space: "", server: "", auth: { account: secret } } });
new Files("files", { ...account, files: { "~/token": { content: secret } } });
new Installer("installer", { ...account, create: "true", env: { KEY: secret } });

const coder = new Profile("coder", { host: box });
new Chorus("on a profile", { host: coder, url: "", key: secret, version: "", workdir: box.hermesHome });
new Files("on the inventory's host", { host: new Fleet().hosts.box1, files: {} });
const qwen = new LocalModel("qwen", {
  host: new Installer("first", { ...account, create: "true" }),
  model: { url: "", sha256: "" },
});
new HermesHost("served", { host: qwen, hermes: { version: "0.19.0" }, config: { model: qwen.settings } });
export const unit: Output<string> = new SystemdUnit("beside", { host: box, command: [box.command, "doctor"] }).unit;

interface TeamHostArgs extends HermesHostArgs {
  team: string;
}
export const teamHost = ({ team, ...args }: TeamHostArgs): HermesHost => new HermesHost(team, args);

// @ts-expect-error A length of time is a number and a unit.
new HermesHost("banana", { ...account, hermes: { version: "0.19.0" }, gateway: { healthyWithin: "banana" } });
// @ts-expect-error A key is misspelt.
new HermesHost("typo", { ...account, hermes: { version: "0.19.0" }, gateway: { healthyWithn: "2m" } });
// @ts-expect-error Only the inventory takes installers.
new HermesHost("installers", { ...account, hermes: { version: "0.19.0" }, installers: {} });
// @ts-expect-error It needs either an account or a host.
new SystemdUnit("nowhere", { command: ["/bin/true"] });
// @ts-expect-error It cannot have both.
new SystemdUnit("twice", { ...account, host: box, command: ["/bin/true"] });
// @ts-expect-error A host is a resource, and not an address.
new SystemdUnit("address", { host: "box1", command: ["/bin/true"] });
// @ts-expect-error Without a host, it must be told the release.
new Profile("alone", account);
// @ts-expect-error A token cannot be plain text.
new Preloop("plain", { ...account, token: "text" });
// @ts-expect-error There is no such platform.
new HermesHost("windows", { ...account, platform: "windows", hermes: { version: "0.19.0" } });
