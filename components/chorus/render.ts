import type { Items } from "../../src/converge/declaration.js";

export function chorus(): Items {
  return {};
}
