import type { Items, OwnedKeys, Release } from "../../src/converge/declaration.js";
import { layoutOf } from "../../src/converge/layout.js";
import { memberKey } from "../../src/formats/members.js";
import { servedFolder } from "../../src/hermes/profile-folders.js";
import { templateFile } from "../../src/templates.js";
import { agentsOf } from "../profiles/layout.js";
import { combine } from "../spec/combine.js";
import type { HostSpec, Place } from "../spec/feature.js";
import { seconds } from "../spec/fields.js";
import { issuerOf, loaderFolder, packagesLink, tokenKey } from "./host/enrolment.js";
import type { PreloopSpec } from "./schema.js";

/** We own both variables, because either could turn off approvals while `config.yaml` still looked right. */
export const switches = { HERMES_SAFE_MODE: "0", PRELOOP_TOOL_APPROVAL_FAIL_OPEN: "false" };

export function preloop(spec: HostSpec, place: Place): Items {
  const { installEnv } = spec.hermes;
  return combine(
    agentsOf(spec).map(({ profile, state, settings: { preloop } }) =>
      preloop ? preloopItems(preloop, { profile, parked: state === "parked", installEnv }, place) : {},
    ),
  );
}

interface Subject {
  profile: string;
  parked?: boolean;
  installEnv: Release["installEnv"];
}

export function preloopItems(
  spec: PreloopSpec,
  { profile, parked, installEnv }: Subject,
  { machine, hermesHome }: Pick<Place, "machine" | "hermesHome">,
): Items {
  const { token, model, namespace, enrolledAs, approvals, version, pluginVersion } = spec;
  const url = new URL(spec.url).origin;
  const folder = servedFolder(hermesHome, profile);
  const by = issuerOf({ url });
  const packages = [`preloop-hermes-plugin==${pluginVersion}`, `preloop==${version}`];
  const loader = {
    [`${loaderFolder(folder)}/plugin.yaml`]: templateFile("600", "preloop/plugin.yaml", { pluginVersion }),
    [`${loaderFolder(folder)}/__init__.py`]: templateFile("600", "preloop/loader.py", {
      packages: JSON.stringify(packagesLink(layoutOf(machine), profile)),
    }),
  };
  const hashes = Object.fromEntries(Object.entries(loader).map(([path, { sha256 }]) => [path, sha256]));
  return {
    preloop: {
      [profile]: {
        url,
        token,
        namespace,
        folder,
        packages,
        installEnv,
        ...(enrolledAs && { enrolledAs }),
        ...(model && { model }),
        ...(!parked && { loader: hashes }),
      },
    },
    keys: {
      [`${folder}/config.yaml`]: {
        [memberKey("plugins.enabled", "preloop")]: true,
        [memberKey("plugins.disabled", "preloop")]: false,
        "mcp_servers.preloop.url": `${url}/mcp/v1`,
        "mcp_servers.preloop.headers.Authorization": { issued: { by, prefix: "Bearer " } },
        "mcp_servers.preloop.enabled": true,
        "preloop.control.enabled": true,
        "preloop.control.protocol": "preloop.agent_control.v1",
        "preloop.control.runtime": "hermes",
        "preloop.control.control_ws_url": `${url.replace(/^http/, "ws")}/api/v1/agents/control/ws`,
        // The plugin requires this ID, though the server identifies the agent by its token.
        "preloop.control.runtime_principal_id": `${namespace}:${profile}`,
        [tokenKey]: { issued: { by } },
        "preloop.control.tool_approval.enabled": approvals.enabled,
        "preloop.control.tool_approval.fail_open": approvals.failOpen,
        "preloop.control.tool_approval.timeout_seconds": seconds(approvals.timeout),
      },
      [`${folder}/.env`]: { ...switches, PRELOOP_TOOL_APPROVAL_FAIL_OPEN: String(approvals.failOpen) },
    },
    // A file written at a parked profile's usual place would bring that folder back.
    ...(!parked && { files: loader }),
  };
}

/** Points each agent that sets `preloop.model` at Preloop. Removing that key brings its declared model back. */
export function routeModels({ preloop: enrolments = {}, keys = {} }: Items): void {
  for (const { folder, model, url } of Object.values(enrolments)) {
    if (!model) continue;
    const config = keys[`${folder}/config.yaml`]!;
    for (const key of ["model", "model.model", "model.api_mode"]) delete config[key];
    Object.assign(config, {
      "model.provider": "custom",
      "model.base_url": `${url}/openai/v1`,
      "model.default": model,
      "model.api_key": { issued: { by: issuerOf({ url }) } },
    } satisfies OwnedKeys);
  }
}
