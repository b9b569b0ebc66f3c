import type { Items } from "../../src/converge/declaration.js";

export function localModel(): Items {
  return {};
}
