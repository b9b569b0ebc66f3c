import { z } from "zod";
import type { Items } from "../src/converge/declaration.js";
import { layoutOf } from "../src/converge/layout.js";
import { declaredChannels } from "../src/hermes/channels.js";
import type { Place } from "./capability.js";
import { duration, oneLine, seconds, variableName } from "./fields.js";
import type { HostSpec } from "./host-spec.js";
import { overridesShape, renderService } from "./service.js";

export const gatewaySchema = z.strictObject({
  healthyWithin: duration.default("2m").describe("How long a change has to become healthy before it is rolled back."),
  drainLimit: duration.default("5m").describe("How long a restart waits for work in flight. `0s` does not wait."),
  environment: z
    .record(variableName, oneLine)
    .default({})
    .describe("Variables in the service definition, which is no place for secrets. `PATH` replaces ours."),
  ...overridesShape,
});

const systemPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

export function gateway(spec: HostSpec, place: Place): Items {
  const { machine, hermesHome } = place;
  const { healthyWithin, drainLimit, environment, ...overrides } = spec.gateway;
  const layout = layoutOf(machine);
  return renderService(
    {
      name: "gateway",
      description: "Hermes Agent gateway",
      // Without `-p default`, a restart would follow whatever `hermes profile use` last chose.
      command: [layout.hermes, "-p", "default", "gateway", "run"],
      workingDirectory: hermesHome,
      environment: {
        PATH: `${machine.home}/.local/bin:${machine.platform === "darwin-arm64" ? "/opt/homebrew/bin:" : ""}${systemPath}`,
        HERMES_SUPERVISED_CHILD: "1",
        HERMES_GATEWAY_EXTERNAL_SUPERVISOR: "1",
        // The service manager spaces restarts. Hermes's own back-off would hold up a rollback.
        HERMES_GATEWAY_MAX_STARTS: "0",
        ...environment,
        HERMES_HOME: hermesHome,
      },
      watches: [layout.current, `${hermesHome}/config.yaml`, `${hermesHome}/.env`],
      gateway: {
        home: hermesHome,
        channels: declaredChannels(spec).map((channel) => channel.name),
        healthyWithinSeconds: seconds(healthyWithin),
        drainSeconds: seconds(drainLimit),
      },
      ...overrides,
    },
    place,
  );
}
