import type { Items } from "../../src/converge/declaration.js";

export function extras(): Items {
  return {};
}
