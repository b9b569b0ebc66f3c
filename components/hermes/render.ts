import * as z from "zod";
import { onMac, type Items, type Release } from "../../src/converge/declaration.js";
import { layoutOf } from "../../src/converge/layout.js";
import { managedVariable } from "../../src/hermes/access-keys.js";
import { requirementsOf } from "../../src/hermes/channels.js";
import { packageName, packagesPlugin, requirementPattern } from "../../src/hermes/packages.js";
import { abilitiesOf } from "../../src/hermes/releases.js";
import { secretRefSchema } from "../../src/secrets/reference.js";
import { templateFile } from "../../src/templates.js";
import { commandValues, lockedAgentsOf } from "../managed-scope/render.js";
import { pluginSwitches, wholeCommit } from "../profiles/plugin-schema.js";
import type { HostSpec, Place } from "../spec/feature.js";
import { downloadSource, hostPath, locate, oneLine, sha256, variableName } from "../spec/fields.js";

const installerOnly = ["installer", "installerSha256", "branch", "browser", "computerUse"] as const;

/** We write these commands because Hermes's package manager would tie its own copies to one release for good. */
const otherCommands = { "hermes-acp": "acp", "hermes-agent": "--run-module run_agent" };

export const hermesSchema = z
  .strictObject({
    version: z
      .string()
      .regex(/^\d+\.\d+\.\d+[\w.+]*$/, "must be one exact version, such as 0.19.0")
      .describe("The version that the release must report."),
    method: z
      .enum(["installer", "pypi", "docker"])
      .default("installer")
      .describe("Upstream's `install.sh`, PyPI by uv or pip, or an image that Docker runs."),
    image: z
      .string()
      .regex(
        /^[a-z0-9][\w.:/-]*@sha256:[0-9a-f]{64}$/,
        "must be pinned by digest, as NAME@sha256: and 64 hex digits, because a tag can move",
      )
      .optional()
      .describe("The image, as `NAME@sha256:DIGEST`. Docker needs it; the other methods ignore it."),
    commit: wholeCommit
      .optional()
      .describe("The commit to install. The installer needs it; the other methods ignore it."),
    home: hostPath.default("~/.hermes").describe("Where the agent's data lives (`HERMES_HOME`)."),
    installEnv: z
      .record(variableName, z.union([oneLine, secretRefSchema]))
      .default({})
      .describe("Variables for the install alone, such as the address of a mirror."),
    packages: z
      .array(
        z.string().regex(requirementPattern, "must be a package's name, with versions if wanted, as in rich==14.1.0"),
      )
      .max(200)
      .default([])
      .describe("Python packages to install beside Hermes's own, in every release."),
    installer: downloadSource.optional().describe("A script to run in place of the pinned commit's own `install.sh`."),
    installerSha256: sha256.optional().describe("The install script is refused unless it has this hash."),
    branch: z
      .string()
      .regex(/^\w[\w./+-]*$/, "must be the name of a branch")
      .optional()
      .describe("The branch that holds the commit, if that is not main."),
    browser: z.boolean().optional().describe("Install the browser tools, or leave them out."),
    computerUse: z.boolean().optional().describe("Install the computer-use driver, or leave it out."),
  })
  .superRefine((hermes, context) => {
    const refuse = (key: string, message: string): void => context.addIssue({ code: "custom", path: [key], message });
    if (hermes.method === "installer" && !hermes.commit) {
      refuse("commit", "is needed to pin upstream's installer; or set method: pypi");
    }
    if (hermes.method === "docker" && !hermes.image) refuse("image", "is needed with method: docker");
    if (hermes.method === "docker" && hermes.packages.length > 0) {
      refuse("packages", "cannot be added to an image; build them into an image of your own, and set this to null");
    }
    const names = hermes.packages.map(packageName);
    const twice = names.find((name, index) => names.indexOf(name) < index);
    if (twice) refuse("packages", `names ${twice} twice`);
    if (names.includes("hermes-agent")) refuse("packages", "names Hermes itself, which hermes.version pins");
    for (const key of hermes.method === "installer" ? [] : installerOnly) {
      if (hermes[key]) refuse(key, `has no effect with method: ${hermes.method}; set it to null`);
    }
  });

function inDocker(spec: HostSpec): Pick<Release, "image" | "options"> {
  const { hermes, gateway } = spec;
  const variables = [
    ...Object.keys(gateway.environment),
    ...(lockedAgentsOf(spec).length > 0 ? [managedVariable] : []),
  ].sort();
  // Docker ignores a tag when there is a digest, so the tag is dropped.
  const image = hermes.image?.replace(/:[^:/]+@/, "@");
  // A release keeps the script that runs its containers, so a new script has to make a new release.
  return { image, options: { runner: "2", ...(variables.length > 0 && { variables }) } };
}

/** The pinned release, and the commands that run it. */
export function hermes(spec: HostSpec, { machine, hermesHome }: Place): Items {
  const { version, method, commit, installEnv, installer, installerSha256, branch, browser, computerUse } = spec.hermes;
  const packages = spec.hermes.packages.map((one) => one.replaceAll(" ", "")).sort();
  const options = {
    ...(method === "installer" && { branch, browser, computerUse, desktop: spec.desktop?.build || undefined }),
    ...(packages.length > 0 && { packages }),
  };
  const fromInstaller = { commit, installer: installer && locate(installer, machine.home), installerSha256 };
  const { hasPackageManager, startsOwnGateway } = abilitiesOf(version);
  const managed = hasPackageManager && method === "installer";
  const { hermes: entry, root: fleet } = layoutOf(machine);
  const commands = Object.entries({ hermes: "", ...(managed && otherCommands) }).map(([name, words]) => [
    `${machine.home}/.local/bin/${name}`,
    templateFile("755", "hermes-command.sh", {
      hermesHome,
      entry,
      ...commandValues(spec, machine),
      ...(words && { words }),
      ...(startsOwnGateway && { fleet }),
    }),
  ]);
  return {
    release: {
      version,
      method,
      ...(method === "installer" && fromInstaller),
      ...(Object.values(options).some((option) => option !== undefined) && { options }),
      ...(method === "docker" && inDocker(spec)),
      ...requirementsOf(spec),
      installEnv,
      hermesHome,
    },
    // Linux distributions put ~/.local/bin on the PATH themselves.
    ...(onMac(machine) && { loginPath: { [`${machine.home}/.zprofile`]: true } }),
    files: Object.fromEntries(commands) as Items["files"],
    ...(managed && packages.length > 0 && { keys: pluginSwitches(hermesHome, [packagesPlugin]) }),
  };
}
