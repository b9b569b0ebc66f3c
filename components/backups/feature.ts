import type { Feature, Parsed } from "../spec/feature.js";
import { backups, backupsShape, checkBackups } from "./render.js";

declare module "../spec/feature.js" {
  interface HostSpec extends Parsed<typeof backupsShape> {}
}

export const backupsFeature: Feature = { shape: backupsShape, checks: [checkBackups], render: backups };
