import fc from "fast-check";
import { expect, test } from "vitest";
import { installerChange } from "../../../components/extras/host/installers.js";
import { resultOf } from "../../../src/events.js";
import { inRunningOrder } from "../../../src/pulumi/installer/results.js";
import { box, load } from "../inventory/project.js";

test("a preview lists installers as they would run, however its answers arrive", () => {
  const installers = "installers: { zip: { create: x }, pre: { create: x, when: before }, app: { create: x } }";
  const { hosts } = load({ "inventory/fleet.yaml": box(installers) });
  const inOrder = ["pre", "zip", "app", "undeclared"].map((name) =>
    resultOf(hosts[0].name, "changed", { changes: [installerChange(name, "change")] }),
  );
  const arrivals = fc.shuffledSubarray(inOrder, { minLength: inOrder.length });
  fc.assert(
    fc.property(arrivals, (heard) => void expect(inRunningOrder(heard, hosts)).toEqual(inOrder)),
    { seed: 1 },
  );
});
