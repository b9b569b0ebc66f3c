// Model providers whose SDK a release with a package manager would otherwise download during the first turn.
import { isMap } from "../json.js";
import type { ChannelKind } from "./channel-table.js";

type Sdk = Pick<ChannelKind, "extras" | "modules">;

const anthropic: Sdk = { extras: ["anthropic"], modules: ["anthropic"] };
const bedrock: Sdk = { extras: ["bedrock"], modules: ["boto3"] };

const byProvider = new Map<unknown, Sdk>([
  ["anthropic", anthropic],
  ["bedrock", bedrock],
  ["minimax", anthropic],
  ["minimax-cn", anthropic],
  ["minimax-oauth", anthropic],
]);

/** For an agent's model and its fallbacks. */
export function modelSdksOf({ model, fallback_providers: fallbacks }: Record<string, unknown> = {}): Sdk[] {
  return [model, fallbacks]
    .flat()
    .filter(isMap)
    .flatMap(
      ({ provider, api_mode: mode }) => byProvider.get(provider) ?? (mode === "anthropic_messages" ? anthropic : []),
    );
}
