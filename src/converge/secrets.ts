import { FleetError } from "../errors.js";
import { canonical } from "../hash.js";
import { isSecretRef, type SecretSource } from "../secrets/reference.js";
import { SecretResolver, type Resolution } from "../secrets/resolve.js";
import type { Controller } from "./host.js";

/** The secrets that some declarations refer to, each resolved or known to be missing. */
export class Secrets {
  private constructor(private readonly resolutions: Map<string, Resolution>) {}

  static async resolve(
    declarations: object,
    { root, pulumiSecrets }: Pick<Controller, "root" | "pulumiSecrets">,
  ): Promise<Secrets> {
    const resolver = new SecretResolver(root, pulumiSecrets);
    const sources = new Map(sourcesIn(declarations).map((source) => [canonical(source), source]));
    const entries = [...sources].map(async ([name, source]) => [name, await resolver.resolve(source)] as const);
    return new Secrets(new Map(await Promise.all(entries)));
  }

  of(source: SecretSource): Resolution {
    return this.resolutions.get(canonical(source))!;
  }

  /** For a secret that is known not to be missing. */
  valueOf(source: SecretSource): string {
    const resolution = this.of(source);
    if ("missing" in resolution) throw new FleetError(resolution.missing);
    return resolution.value;
  }

  values(): string[] {
    return [...this.resolutions.values()].flatMap((resolution) => ("value" in resolution ? [resolution.value] : []));
  }

  /** Names every secret that is missing, if any is. */
  missing(): FleetError | undefined {
    const missing = [...this.resolutions.values()].flatMap((one) => ("missing" in one ? [one.missing] : []));
    if (missing.length === 0) return undefined;
    const problem = ["a secret is missing, so nothing was changed:", ...missing].join("\n    ");
    return new FleetError(problem, "provide it, and apply again.");
  }

  requireAll(): void {
    const missing = this.missing();
    if (missing) throw missing;
  }
}

export function sourcesIn(value: unknown): SecretSource[] {
  const sources: SecretSource[] = [];
  const visit = (one: unknown): void => {
    if (isSecretRef(one)) sources.push(one.secret);
    else if (typeof one === "object" && one !== null) Object.values(one).forEach(visit);
  };
  visit(value);
  return sources;
}
