import type { StatusCheck } from "../../../src/converge/status-check.js";
import { localModel, type LocalModel } from "./kind.js";
import { answerCheck, type ModelProof } from "./proof.js";

export { modelProof } from "./proof.js";

export interface LocalModelItems {
  localModel?: LocalModel;
  modelProof?: ModelProof;
}

export const localModelKinds = { localModel };

export const localModelChecks: StatusCheck[] = [answerCheck];
