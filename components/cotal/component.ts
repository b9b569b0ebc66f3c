import type * as pulumi from "@pulumi/pulumi";
import * as z from "zod";
import { defaultProfile } from "../../src/hermes/profile-folders.js";
import { newestTested } from "../../src/hermes/releases.js";
import { gatewaySchema } from "../gateway/render.js";
import { hermesSchema } from "../hermes/render.js";
import type { CotalArgs } from "../resource/args.generated.js";
import { fromArgs } from "../resource/from-args.js";
import type { OrHost } from "../resource/host.js";
import { Scope } from "../resource/scope.js";
import { checkSandbox } from "../sandbox/check.js";
import { seatSandboxes, sectionOf, type Tenant } from "../sandbox/render.js";
import { sandboxShape } from "../sandbox/schema.js";
import { checkDomain, domainSchema } from "../service/render.js";
import { accountShape, checkAccount } from "../spec/account.js";
import { expand } from "../spec/fields.js";
import { runChecks } from "../spec/refuse.js";
import { checkCotalAlone } from "./check.js";
import { cotalItems } from "./render.js";
import { cotalSchema } from "./schema.js";

const schema = cotalSchema
  .extend({
    ...accountShape,
    ...sandboxShape,
    hermes: z
      .strictObject({ home: hermesSchema.shape.home })
      .prefault({})
      .describe("Where the profiles that seats adopt are."),
    gateway: gatewaySchema.prefault({}),
    domain: domainSchema,
  })
  .superRefine(runChecks(checkAccount, checkDomain, checkCotalAlone, checkSandbox));

/**
 * Cotal's CLI, a mesh, and Hermes seats on it. A seat may adopt a profile that no other resource declares; for one that
 * a `HermesHost` declares, use that host's `cotal`.
 * @example
 * new Cotal("box1", {
 *   ssh: "agent@box1",
 *   platform: "linux-x64",
 *   version: "0.184.0",
 *   mesh: { space: "acme", server: "tls://mesh.example.net:4222" },
 *   seats: { scout: { model: "some/model", env: { OPENROUTER_API_KEY: config.requireSecret("key") } } },
 * });
 */
export class Cotal extends Scope {
  /** @internal */
  static readonly schema = schema;
  /** The release of Cotal's CLI. */
  readonly version: pulumi.Output<string>;

  constructor(name: string, args: OrHost<CotalArgs>, opts?: pulumi.CustomResourceOptions) {
    const rendered = fromArgs(name, args, schema, (spec, machine) => {
      const hermesHome = expand(spec.hermes.home, machine.home);
      const tenantOf = (profile?: string): Tenant => ({
        spec: spec.sandbox,
        agents: profile ? [[profile, {}]] : [],
        version: newestTested,
      });
      const sandboxes = seatSandboxes(spec, tenantOf, { machine, hermesHome });
      const place = { machine, domain: spec.domain, hermesHome, sandboxes };
      const items = cotalItems({ cotal: spec, gateway: spec.gateway }, place, () => ({ channels: [] }));
      // Claiming their folders keeps a seat off a profile that another resource's gateway serves.
      const adopted = Object.values(spec.seats).flatMap(({ profile = defaultProfile }) =>
        profile === defaultProfile ? [] : [[profile, "standalone"] as const],
      );
      if (adopted.length > 0) items.profiles = { hermesHome, states: Object.fromEntries(adopted) };
      return { scope: "cotal", ...items, ...sectionOf(sandboxes) };
    });
    super("Cotal", name, rendered, opts);
    this.version = this.once(rendered).apply(({ spec }) => spec.version);
  }
}
