import * as z from "zod";
import { onMac, type Items } from "../../src/converge/declaration.js";
import { layoutOf } from "../../src/converge/layout.js";
import { templateFile } from "../../src/templates.js";
import { renderService } from "../service/render.js";
import type { Service } from "../service/service.js";
import { needsAdmin } from "../spec/account.js";
import type { Place } from "../spec/feature.js";
import type { Refuse } from "../spec/refuse.js";
import { keepAwakeName } from "./host/awake.js";
import { pmsetSchema } from "./host/pmset-settings.js";

const time = "(?:[01]\\d|2[0-3]):[0-5]\\d";
const choices = new RegExp(`^(?:always|while-running|on-ac|off|${time}-${time})$`);
const choicesInWords = "must be always, while-running, on-ac, off, or daily hours such as 08:00-18:30";

export const keepAwakeShape = {
  keepAwake: z
    .string({ error: choicesInWords })
    .regex(choices, choicesInWords)
    .refine((when) => !/^(.+)-\1$/.test(when), "starts and ends at the same time; write always or off")
    .default("off")
    .describe(
      "When the host may not sleep: `always`, `while-running`, `on-ac`, daily hours as `08:00-18:30`, or `off`.",
    ),
  keepDisplayAwake: z
    .boolean()
    .default(false)
    .describe("On a Mac, the display stays on too, whenever `keepAwake` holds."),
  pmset: pmsetSchema.default({}),
};

export type KeepAwakeSpec = z.output<z.ZodObject<typeof keepAwakeShape>>;

export function checkKeepAwake(spec: KeepAwakeSpec & { admin?: string }, refuse: Refuse): void {
  if (Object.keys(spec.pmset).length > 0 && !spec.admin) refuse(["pmset"], needsAdmin);
}

export function keepAwake(spec: KeepAwakeSpec, place: Pick<Place, "machine" | "domain">): Items {
  const pmset = Object.keys(spec.pmset).length > 0 ? { pmset: spec.pmset } : {};
  if (spec.keepAwake === "off") return pmset;

  const { machine, domain } = place;
  const fleet = layoutOf(machine).root;
  const script = `${fleet}/jobs/keep-awake.sh`;
  const service: Service = {
    name: keepAwakeName,
    setting: "keepAwake",
    description: "Keeps this host awake",
    command: ["/bin/sh", script],
    workingDirectory: machine.home,
    environment: {},
    watches: [script],
  };
  const { files, services } = renderService(service, place);
  const values = {
    manager: onMac(machine) ? domain : "systemd",
    when: spec.keepAwake,
    display: spec.keepDisplayAwake ? "yes" : "",
    fleet,
  };
  return { ...pmset, services, files: { ...files, [script]: templateFile("600", "keep-awake.sh", values) } };
}
