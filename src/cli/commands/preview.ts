import { rollOut } from "../rollout.js";
import type { Options, Report } from "../run.js";
import { select } from "../selection.js";

export function run(options: Options): Promise<Report> {
  return rollOut("preview", select(options), options);
}
