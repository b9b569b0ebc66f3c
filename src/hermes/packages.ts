// Python packages beside Hermes's own, and what its package manager needs in order to keep them.

/** The package manager keeps only what a plugin depends on, so `hermes.packages` becomes a plugin with no code. */
export const packagesPlugin = "hermes-fleet-packages";

/** That plugin's `plugin.yaml`. */
export function pluginFor(packages: string[]): string {
  const description = "The Python packages of hermes.packages";
  return JSON.stringify({ name: packagesPlugin, version: "1", description, python_dependencies: packages });
}

const name = "[A-Za-z0-9](?:[\\w.-]*[A-Za-z0-9])?";
const bound = "(?:===?|[<>]=?|[!~]=) *\\d[\\w.+!*]*";

/** A name, with extras and versions if wanted. Hermes's package manager silently drops a URL. */
export const requirementPattern = new RegExp(
  `^ *${name} *(?:\\[ *${name}(?: *, *${name})* *\\] *)?(?:${bound} *(?:, *${bound} *)*)?$`,
);

/** The package that a requirement names, in the spelling by which Python compares names. */
export function packageName(requirement: string): string {
  const [spelt = ""] = /[\w.-]+/.exec(requirement) ?? [];
  return spelt.toLowerCase().replace(/[-_.]+/g, "-");
}

export const mirrorAdvice =
  "Hermes's package manager downloads from the addresses in its lock files, and ignores uv's and pip's mirrors. " +
  "On a host that has only a mirror, set HTTPS_PROXY in hermes.installEnv, use method: docker, or stay on 0.19.0 " +
  "with method: pypi";
