import type { Items } from "../../src/converge/declaration.js";

export function cotal(): Items {
  return {};
}
