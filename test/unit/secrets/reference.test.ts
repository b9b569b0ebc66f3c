import { expect, test } from "vitest";
import { saltedHash } from "../../../src/secrets/hash.js";
import { describeSource, isSecretRef, secretRefSchema } from "../../../src/secrets/reference.js";

test.each([
  [{ env: "BOT_TOKEN" }, "environment variable BOT_TOKEN"],
  [{ file: "~/keys/bot" }, "file ~/keys/bot"],
  [{ command: "pass show bot" }, "command `pass show bot`"],
  [{ command: ["op", "read", "op://bot"] }, "command `op read op://bot`"],
  [{ pulumi: "bot" }, "Pulumi config key bot"],
])("accepts and describes %j", (secret, description) => {
  expect(isSecretRef({ secret })).toBe(true);
  expect(describeSource(secret)).toBe(description);
});

test.each([
  ["the value was pasted in", "hunter2", /exactly one of/],
  ["there is no source", {}, /exactly one of/],
  ["there are two", { env: "A", file: "b" }, /exactly one of/],
  ["the source is misspelt", { evn: "A" }, /evn/],
  ["the name has a dollar sign", { env: "$A" }, /without a \$/],
  ["the path is empty", { file: "" }, /takes a path/],
  ["the command is an empty list", { command: [] }, /command takes/],
])("gives one message when %s", (_, secret, message) => {
  expect(isSecretRef({ secret })).toBe(false);
  const messages = secretRefSchema.safeParse({ secret }).error?.issues.map((issue) => issue.message);
  expect(messages).toEqual([expect.stringMatching(message)]);
});

test("hashes with HMAC-SHA-256, keyed by the salt (RFC 4231)", () => {
  const digest = "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843";
  expect(saltedHash("Jefe", "what do ya want for nothing?")).toBe(digest);
});
