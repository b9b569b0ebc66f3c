import { defaultProfile } from "../../src/hermes/profile-folders.js";
import { seatOn } from "../profiles/layout.js";
import { checkDomain, domainSchema } from "../service/render.js";
import type { Feature, Parsed } from "../spec/feature.js";
import { gateway, gatewaySchema } from "./render.js";

const shape = { gateway: gatewaySchema.prefault({}), domain: domainSchema };

declare module "../spec/feature.js" {
  interface HostSpec extends Parsed<typeof shape> {}
}

export const gatewayFeature: Feature = {
  shape,
  macOnlyKeys: ["domain", "gateway.launchd"],
  checks: [checkDomain],
  render: (spec, place) => (seatOn(defaultProfile, spec) ? {} : gateway(spec, place)),
};
