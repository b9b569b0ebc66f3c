import { keyProof } from "../rollout/key-proof.js";
import { backupKinds } from "../backups/index.js";
import type { Items } from "../declaration.js";
import { preloopKinds } from "../preloop/index.js";
import { chorusKinds } from "../chorus/index.js";
import { cotalKinds } from "../cotal/index.js";
import { localModelKinds, modelProof } from "../local-model/index.js";
import { extrasKinds } from "../extras/index.js";
import { powerKinds } from "../power/index.js";
import { profileKinds } from "../profiles/index.js";
import { rolloutKinds } from "../rollout/index.js";
import { tccKinds } from "../tcc/index.js";
import { files } from "./files.js";
import { keys } from "./keys.js";
import type { Kind } from "./kind.js";
import { loginPath } from "./login-path.js";
import { release } from "./release.js";
import { services } from "./services.js";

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
