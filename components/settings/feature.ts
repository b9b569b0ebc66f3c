import type { Feature } from "../spec/feature.js";
import { checkSettings, settings } from "./render.js";
import { settingsShape } from "./schema.js";

export const settingsFeature: Feature = { shape: settingsShape, checks: [checkSettings], render: settings };
