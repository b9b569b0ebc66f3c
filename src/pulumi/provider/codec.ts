// The one place where Pulumi's wire format is known: secrets, unknowns, and our inputs' echo in the outputs.
import { deflateSync, inflateSync } from "node:zlib";
import { FleetError } from "../../errors.js";
import { canonical } from "../../hash.js";
import { isMap } from "../../json.js";
import type { Location } from "../../operations/ownership/rules.js";
import type { Use } from "../../operations/secrets/uses.js";
import type { PreviousDeclaration } from "../../operations/withdraw.js";
import { declaredAsText, declaredFromText, type DeclaredText, type HostInput, type Inputs } from "./inputs.js";

const signatureKey = "4dabf18193072939515e22adb298388d";
const secretSignature = "1b47061264138c4ac30d75fd1eb44270";
const stateFormat = 1;

export type Properties = Record<string, unknown>;

export interface State {
  inputs: Inputs;
  /** Some input besides `secrets` was secret, so all that we hand back must be. */
  sealed: boolean;
  /** Why the declaration has not reached the host. */
  pending?: string;
  /** No apply has ever connected, so the host has nothing of this resource's. */
  untouched?: boolean;
  /** Where it was last applied, which a pending change of address leaves as it is. */
  location?: Location;
  /** Profiles that the host had, and whose data it may keep. */
  formerProfiles?: string[];
  /** When a run last reached a host that may be away. */
  seenAt?: string;
  /** Secrets that are no longer declared, and that no apply has yet been able to take back. */
  unwithdrawn?: Use[];
  /** Earlier declarations for which a vendor may still contain a token. */
  formers?: PreviousDeclaration[];
}

export function decodeArguments<Arguments>(properties: Properties): Arguments {
  return reveal(properties) as Arguments;
}

export function decodeInputs(properties: Properties): State {
  const { secrets: _, ...open } = properties;
  const { host, declared, settings, ...rest } = reveal(properties) as { host: string } & DeclaredText;
  const inputs = { ...rest, host: JSON.parse(host) as HostInput, declared: declaredFromText({ declared, settings }) };
  return { inputs, sealed: containsSecret(open) };
}

/** Undefined in a preview, while the host is another resource's unknown output. */
export function decodeHost({ host }: Properties): HostInput | undefined {
  const text = reveal(host);
  return typeof text === "string" && text.startsWith("{") ? (JSON.parse(text) as HostInput) : undefined;
}

export function encodeInputs({ secrets, ...inputs }: Inputs & Properties, sealed: boolean): Properties {
  const open = { ...inputs, host: canonical(inputs.host), ...declaredAsText(inputs.declared) };
  const entries = Object.entries(open).map(([key, value]) => [key, sealed ? conceal(value) : value] as const);
  return withoutUndefined({ ...Object.fromEntries(entries), secrets: secrets && conceal(secrets) });
}

/** Compares them as text, since in a preview a line may be Pulumi's mark for an unknown, which is no JSON. */
export function sameInputs(inputs: Inputs, properties: Properties): boolean {
  return canonical(reveal(encodeInputs({ ...inputs }, false))) === canonical(reveal(properties));
}

/**
 * `read`, `diff` and `delete` are given old outputs alone, so the outputs echo the inputs, hidden by their `__`. An
 * `earlier` echo that says the same is kept, since another Node may compress it to other bytes.
 */
export function encodeOutputs(state: State, earlier?: Properties): Properties {
  const { inputs: allInputs, sealed, pending, ...memory } = state;
  const { secrets, ...inputs } = allInputs;
  const text = JSON.stringify({ inputs, ...memory });
  const kept = earlier && (reveal(earlier.__state) as string);
  const echo = kept && unpack(kept) === text ? kept : pack(text);
  const mask = sealed ? conceal : (value: unknown): unknown => value;
  return withoutUndefined({
    __state: mask(echo),
    secrets: secrets && conceal(secrets),
    pending: pending && mask(pending),
  });
}

export function decodeOutputs(properties: Properties): State {
  const { __state, secrets, pending } = reveal(properties) as { __state: string } & Pick<Inputs, "secrets"> &
    Pick<State, "pending">;
  const { inputs, ...memory } = JSON.parse(unpack(__state)) as State;
  return { ...memory, inputs: { ...inputs, secrets }, sealed: containsSecret(properties.__state), pending };
}

/** Compressed, because the engine writes every host's echo again at every step. */
function pack(text: string): string {
  return JSON.stringify({ format: stateFormat, deflated: deflateSync(text).toString("base64") });
}

function unpack(echo: string): string {
  const { format, deflated } = JSON.parse(echo) as { format: number; deflated: string };
  if (format > stateFormat) throw new FleetError("This stack was written by a newer hermes-fleet.", "upgrade it here.");
  return inflateSync(Buffer.from(deflated, "base64")).toString();
}

function isWrapped(value: unknown): value is { value: unknown } {
  return isMap(value) && value[signatureKey] === secretSignature;
}

function conceal(value: unknown): unknown {
  return { [signatureKey]: secretSignature, value };
}

function reveal(value: unknown): unknown {
  if (isWrapped(value)) return reveal(value.value);
  if (Array.isArray(value)) return value.map(reveal);
  return isMap(value) ? Object.fromEntries(Object.entries(value).map(([key, one]) => [key, reveal(one)])) : value;
}

function containsSecret(value: unknown): boolean {
  return isWrapped(value) || (typeof value === "object" && value !== null && Object.values(value).some(containsSecret));
}

/** Protobuf has no undefined. */
export function withoutUndefined(value: object): Properties {
  return JSON.parse(JSON.stringify(value)) as Properties;
}
