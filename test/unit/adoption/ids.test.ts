import { expect, test } from "vitest";
import { SettingsReader } from "../../../src/operations/scan/settings.js";

const random = "pNInz6obpgDQGcFmaJgB";
const uuid = "c69964a6-ab8b-4f8a-9465-ec0925096ec8";

test.each([
  [{ config: { tts: { elevenlabs: { voice_id: random }, mistral: { voice_id: uuid } } } }, []],
  [{ config: { discord: { channel_ids: [random] } }, env: { AZURE_TENANT_ID: uuid } }, []],
  [{ config: { tts: { other: random } } }, ["tts.other"]],
  [{ env: { VAULT_SECRET_ID: uuid, SESSION_ID: random } }, ["VAULT_SECRET_ID", "SESSION_ID"]],
  [{ config: { voice_id: `sk-${random}` } }, ["voice_id"]],
])("of %j, scan takes %j for secrets", (settings, secrets) => {
  const reader = new SettingsReader();
  reader.read({ folder: "/h", hasGateway: false, config: {}, env: {}, ...settings }, "box");
  expect(reader.needed.map(({ key }) => key)).toEqual(secrets);
});
