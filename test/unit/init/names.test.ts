import { expect, test } from "vitest";
import { nameFor } from "../../../src/operations/init/detect.js";

test.each([
  ["ada@studio.example.net", "studio"],
  ["build-box", "build-box"],
  ["ssh://agent@box2.example.net:2200", "box2"],
  ["agent@192.0.2.7", "host-192-0-2-7"],
  ["ssh://[2001:db8::1]:22", "host-2001-db8-1"],
  ["local", "this-machine"],
])("%s is called %s", (ssh, name) => {
  expect(nameFor(ssh)).toBe(name);
});
