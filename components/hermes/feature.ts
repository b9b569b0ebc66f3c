import type { Feature, Parsed } from "../spec/feature.js";
import { checkDocker, checkHome } from "./check.js";
import { hermes, hermesSchema } from "./render.js";

const shape = {
  hermes: hermesSchema.describe("The release of Hermes, how it is installed, and where its data lives."),
};

declare module "../spec/feature.js" {
  interface HostSpec extends Parsed<typeof shape> {}
}

export const hermesFeature: Feature = { shape, checks: [checkHome, checkDocker], render: hermes };
