import type { Items } from "../../src/converge/declaration.js";

export function preloop(): Items {
  return {};
}
