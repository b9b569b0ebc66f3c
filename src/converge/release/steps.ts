import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { isSecretRef } from "../../secrets/reference.js";
import { quote, sh } from "../../shell.js";
import type { Release } from "../declaration.js";
import { ScriptError } from "../host.js";
import type { Layout } from "../layout.js";
import type { Step } from "../plan.js";
import { hostScript } from "../scripts.js";
import type { Secrets } from "../secrets.js";
import { identityOf } from "./installed.js";

const installLimit = { timeoutMs: 30 * 60_000 };
const worthRetrying = 75;
const retryAfterSeconds = [2, 8];

export function install(release: Release, layout: Layout, secrets: Secrets): Step {
  const doing = `installing Hermes ${release.version}`;
  return {
    doing,
    async run(host) {
      const exports = Object.entries(release.installEnv).map(
        ([name, value]) => `export ${name}=${quote(isSecretRef(value) ? secrets.valueOf(value.secret) : value)}`,
      );
      for (let attempt = 0; ; attempt++) {
        try {
          await host.run(doing, [...exports, installScript(release, layout)].join("\n"), installLimit);
          return;
        } catch (error) {
          const pause = retryAfterSeconds[attempt];
          if (!(error instanceof ScriptError && error.code === worthRetrying && pause)) throw error;
          host.progress(`${doing} failed; trying again in ${pause}s`);
          await sleep(pause * 1000);
        }
      }
    },
  };
}

function installScript(release: Release, layout: Layout): string {
  return hostScript("install", {
    // Never reused: a venv cannot be moved, and a damaged release may be the one that is serving.
    release: `${layout.releases}/${release.version}-${randomBytes(4).toString("hex")}`,
    identity: identityOf(release),
    version: release.version,
    method: release.method,
    commit: release.commit ?? "",
    installer: release.installer ?? "",
    installer_sha256: release.installerSha256 ?? "",
    extras: release.extras.join(","),
    modules: release.modules.join(","),
  });
}

/** Lets a newer release rewrite a home's config. Hermes drops the comments as it does, so a copy is kept. */
export function migrate(releaseFolder: string, home: string, configs: string[]): Step {
  const doing = "migrating the config";
  return {
    doing,
    changes: configs.flatMap((folder) => [`${folder}/config.yaml`, `${folder}/.env`]),
    async run(host) {
      for (const folder of configs) {
        const profile = folder === home ? "default" : folder.slice(folder.lastIndexOf("/") + 1);
        const script = sh`
          keep_copy ${folder}/config.yaml
          HERMES_HOME=${home} ${releaseFolder}/hermes -p ${profile} config migrate >&2`;
        await host.run(doing, script);
      }
    },
  };
}

export function prune(layout: Layout, keep: string[]): Step {
  const doing = "removing old releases";
  const script = sh`
    for folder in ${layout.releases}/*; do
      for kept in ${keep}; do [ "\${folder##*/}" != "$kept" ] || continue 2; done
      rm -f "$folder/release" && rm -rf "$folder"
    done`;
  return { doing, run: async (host) => void (await host.run(doing, script, installLimit)) };
}
