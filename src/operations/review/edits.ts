// A change in the inventory's own terms, which is what a reviewer reads first.
import type { Change } from "../../converge/change.js";
import type { Json } from "../../json.js";

export interface Edit {
  /** Absent for the host itself, and so for its default profile. */
  profile?: string;
  /** An inventory key, within the profile if there is one, or else a file. */
  key: string;
  action: Change["action"];
  before?: Json;
  after?: Json;
  /** Of a persona, prompt, script or other text. */
  diff?: string;
  /** It lets an agent do more, or lets more people talk to it. */
  widens?: true;
}
