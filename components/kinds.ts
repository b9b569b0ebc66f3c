import type { Items } from "../src/converge/declaration.js";
import type { Kind } from "../src/converge/kind.js";
import { backupKinds } from "./backups/host/index.js";
import { chorusKinds } from "./chorus/host/index.js";
import { cotalKinds } from "./cotal/host/index.js";
import { extrasKinds } from "./extras/host/index.js";
import { loginPath } from "./hermes/host/login-path.js";
import { release } from "./hermes/host/release.js";
import { powerKinds } from "./keep-awake/host/index.js";
import { localModelKinds, modelProof } from "./local-model/host/index.js";
import { preloopKinds } from "./preloop/host/index.js";
import { profileKinds } from "./profiles/host/index.js";
import { rolloutKinds } from "./rollout/host/index.js";
import { keyProof } from "./rollout/host/key-proof.js";
import { services } from "./service/host/services.js";
import { keys } from "./settings/host/keys.js";
import { files } from "./spec/host/files.js";
import { tccKinds } from "./tcc/host/index.js";

/** In planning order. Services come last, because they restart for what the others change. */
const bySection = {
  keys,
  release,
  ...profileKinds,
  ...preloopKinds,
  ...chorusKinds,
  ...cotalKinds,
  ...localModelKinds,
  ...extrasKinds,
  files,
  loginPath,
  ...backupKinds,
  ...powerKinds,
  ...tccKinds,
  services,
  modelProof,
  keyProof,
  ...rolloutKinds,
} satisfies Record<keyof Items, unknown>;

export const kinds = Object.entries(bySection) as [keyof Items, Kind<unknown, unknown>][];
