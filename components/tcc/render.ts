import * as z from "zod";
import { onMac, type Items } from "../../src/converge/declaration.js";
import { isMap } from "../../src/json.js";
import type { HostSpec, Place } from "../spec/feature.js";
import { under, type Refuse } from "../spec/refuse.js";
import { checkBundle, desktopSchema, renderDesktop } from "./desktop.js";
import { renderGatewayApp } from "./gateway-app.js";
import { permissionNames } from "./host/clients.js";
import { exposesKey, identityKey, renderSigning, signingSchema } from "./signing.js";

const permissions = z.array(z.enum(permissionNames)).optional();

export const tccShape = {
  signing: signingSchema
    .default(false)
    .describe("Keep a code-signing certificate on the Mac, so that the app's privacy grants outlast its updates."),
  desktop: desktopSchema.optional().describe("Install the desktop app."),
  grants: z
    .strictObject({
      app: permissions.describe("What Hermes.app needs."),
      gateway: permissions.describe(
        "What the gateway needs. With `signing`, it gets an app of its own to give them to.",
      ),
      computerUse: permissions.describe("What the computer-use driver needs. `hermes.computerUse` implies both."),
    })
    .optional()
    .describe("Privacy grants to report on. Only a person at the Mac, or MDM, can give them."),
};

export function checkTcc(spec: HostSpec, refuse: Refuse): void {
  const { signing, desktop, hermes, config, platform } = spec;
  if (signing && isMap(config.desktop) && config.desktop.macos_signing_identity != null) {
    refuse(["config", ...identityKey.split(".")], "is set by signing; remove it, or set signing: false");
  }
  const sandboxes = [spec.sandbox, ...Object.values(spec.profiles).map(({ sandbox }) => sandbox ?? spec.sandbox)];
  if (signing && !spec.admin && sandboxes.some((sandbox) => (sandbox ?? "off") === "off")) {
    refuse(["signing"], `${exposesKey}; set admin, so that root keeps it, or give every agent a sandbox`);
  }
  if (desktop?.build && hermes.method !== "installer") refuse(["desktop", "build"], "needs hermes.method: installer");
  if (desktop && !desktop.build) checkBundle(desktop, platform, under(refuse, "desktop"));
  for (const path of spec.domain === "system" ? computerUseKeys(spec) : []) {
    refuse(path, "asks for computer use, but a job in domain: system has no desktop; use domain: gui");
  }
}

function computerUseKeys({ hermes, grants, config }: HostSpec): string[][] {
  const byPlatform = isMap(config.platform_toolsets) ? Object.entries(config.platform_toolsets) : [];
  const namesIt = (toolsets: unknown): boolean => Array.isArray(toolsets) && toolsets.includes("computer_use");
  return [
    hermes.computerUse && ["hermes", "computerUse"],
    grants?.computerUse?.length && ["grants", "computerUse"],
    namesIt(config.toolsets) && ["config", "toolsets"],
    ...byPlatform.map(([name, toolsets]) => namesIt(toolsets) && ["config", "platform_toolsets", name]),
  ].filter((path) => Array.isArray(path));
}

/** What only a Mac has: a signing identity, the desktop app, privacy grants and zsh. */
export function tcc(spec: HostSpec, { machine, hermesHome }: Place): Items {
  if (!onMac(machine)) return {};
  const { signing, desktop, hermes } = spec;
  const identity = renderSigning(signing, hermesHome);
  const config = `${hermesHome}/config.yaml`;
  const grants = {
    ...(hermes.computerUse && { computerUse: ["accessibility" as const, "screenRecording" as const] }),
    ...spec.grants,
  };
  return {
    ...identity,
    ...renderGatewayApp(spec, machine),
    ...(desktop && renderDesktop(desktop, machine, Boolean(signing), hermes.commit)),
    ...(Object.keys(grants).length > 0 && { grants }),
    keys: { [config]: { ...identity.keys?.[config], ...shellFiles(spec) } },
  };
}

/** Hermes reads only bash's files, and misses a PATH set for zsh. Our list replaces Hermes's, so it has both. */
function shellFiles({ config: { terminal = {} } }: HostSpec): Record<string, string[]> {
  if (!isMap(terminal) || terminal.shell_init_files != null || terminal.auto_source_bashrc != null) return {};
  return {
    "terminal.shell_init_files": ["~/.profile", "~/.bash_profile", "~/.bashrc", "~/.zshenv", "~/.zprofile", "~/.zshrc"],
  };
}
