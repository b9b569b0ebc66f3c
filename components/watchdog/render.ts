import type { Items, Machine } from "../../src/converge/declaration.js";
import { layoutOf } from "../../src/converge/layout.js";
import { templateFile } from "../../src/templates.js";
import { renderService } from "../service/render.js";
import type { Service } from "../service/service.js";
import { combine } from "../spec/combine.js";
import type { Place } from "../spec/feature.js";
import { duration, seconds } from "../spec/fields.js";

export const usualHungAfter = "3m";
/** A gateway that is busy may show no sign of life for a little over a minute. */
const shortestSeconds = 90;

export const hungAfterSchema = duration
  .refine(
    (length) => !(seconds(length) > 0 && seconds(length) < shortestSeconds),
    `must be ${shortestSeconds}s or more, or a gateway that is only busy could be restarted; 0s turns it off`,
  )
  .default(usualHungAfter)
  .describe("How long its heartbeat may stop before the host restarts it. At least `90s`; `0s` never restarts it.");

/** The script that watches a gateway, and its record of restarts. `name` is the service's, without our prefix. */
export function watchdogFiles(name: string, machine: Machine): { script: string; restarts: string } {
  const folder = `${layoutOf(machine).root}/watchdog`;
  return { script: `${folder}/watch-${name}`, restarts: `${folder}/${name}.jsonl` };
}

/** A gateway's service, with the script that it starts beside the gateway to restart it if it hangs. */
export function renderWatched(service: Service, hungAfter: string, place: Place): Items {
  const { script, restarts } = watchdogFiles(service.name, place.machine);
  // The script is read once, at the start, so only a restart makes a change to it, or its removal, take effect.
  const watching = { ...service, watches: [...(service.watches ?? []), script] };
  const limitSeconds = seconds(hungAfter);
  if (limitSeconds === 0) return renderService(watching, place);
  const { transaction } = layoutOf(place.machine);
  const file = templateFile("700", "watchdog.sh", { home: service.gateway!.home, restarts, transaction, limitSeconds });
  return combine([{ files: { [script]: file } }, renderService({ ...watching, watchdog: script }, place)]);
}
