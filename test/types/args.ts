// Compiled by scripts/lint and never run: what a TypeScript program may pass, by the package's published types.
import { Config } from "@pulumi/pulumi";
import { Chorus, Cotal, Files, HermesHost, Installer, Preloop, SystemdUnit } from "hermes-fleet";

const secret = new Config().requireSecret("key");
const account = { ssh: secret, platform: "linux-x64" as const };

new HermesHost("host", {
  ...account,
  hermes: { version: "0.19.0", method: "pypi" },
  env: { OUTPUT: secret, TEXT: "text", REFERENCE: { secret: { env: "NAME" } } },
  config: { model: { api_key: secret, max_tokens: 4096 }, toolsets: ["web", secret] },
  profiles: { coder: { env: { OUTPUT: secret } } },
});
new SystemdUnit("unit", { ...account, command: ["/bin/echo", secret] });
new Preloop("preloop", { ...account, token: secret });
new Chorus("chorus", { ...account, hermes: { version: "0.21.5" }, url: "", key: secret, version: "", workdir: "" });
new Cotal("cotal", { ...account, version: "", mesh: { space: "", server: "", auth: { account: secret } } });
new Files("files", { ...account, files: { "~/token": { content: secret } } });
new Installer("installer", { ...account, create: "true", env: { KEY: secret } });

// @ts-expect-error A token cannot be plain text.
new Preloop("plain", { ...account, token: "text" });
// @ts-expect-error There is no such platform.
new HermesHost("windows", { ...account, platform: "windows", hermes: { version: "0.19.0" } });
