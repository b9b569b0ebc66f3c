import fc from "fast-check";
import { expect, test } from "vitest";
import { spellEnvValue } from "../../../src/formats/env-value.js";
import { looksSecret, Redactor } from "../../../src/secrets/redact.js";
import { quote } from "../../../src/shell.js";

function knowing(...secrets: string[]): Redactor {
  const redactor = new Redactor();
  for (const secret of secrets) redactor.add(secret);
  return redactor;
}

test("hides a known secret however it was escaped", () => {
  const awkward = fc.string({ unit: fc.constantFrom(..."ab \"'\\$#%/+é😀\t") });
  const base64 = (text: string) => Buffer.from(text).toString("base64");
  const property = fc.property(awkward, fc.string({ maxLength: 3 }), (middle, user) => {
    const secret = `MARK${middle}MARK`;
    for (const spell of [String, JSON.stringify, spellEnvValue, quote, encodeURIComponent, base64]) {
      expect(knowing(secret).text(`saw ${spell(secret)} here`)).toMatch(/^saw ["']?\[redacted\]["']? here$/);
    }
    expect(knowing(secret).text(base64(`${user}:${secret}`))).toMatch(/^.{0,7}\[redacted\].{0,3}$/);
  });
  fc.assert(property, { seed: 7 });
});

test("leaves no piece of secrets that overlap, or of one that a log cut into lines", () => {
  const redactor = knowing("abcd", "abcdefgh", "ghijkl", "first-line\nsecond-line");
  expect(redactor.text("<abcdefghijkl> | second-line")).toBe("<[redacted]> | [redacted]");
});

test("a tiny secret is hidden only where it is the whole value", () => {
  expect(knowing("e", "on").value("a", ["connected", "on"])).toEqual(["connected", "[redacted]"]);
});

const random = "Zx9".repeat(12);

// § stands for the credential.
test.each([
  ["OPENROUTER_API_KEY=§", "two words"],
  ["+export DB_PASSWORD='§'", "a b#c"],
  ["API_SERVER_KEY=§", "0f".repeat(32)],
  ["-  api_key: §\n   default: some/model", "hunter2"],
  ["password: |\n  §\nnext: 1", "hunter2"],
  ['{"accessToken":"§","n":1}', 'a\\"b'],
  ['"{\\"password\\": \\"§\\"}"', "hunter2"],
  ["headers {'Authorization': '§'}", "Basic aGk6aGk="],
  ["failed with token: § (401)", "hunter2"],
  ["GET /v1?key=§&alt=sse", random],
  ["GET /v1?access_token=§&alt=sse", "hunter2"],
  ["run --password § --verbose", "hunter2"],
  ["cloning https://§@example.net/a.git", "ada:p@ss"],
  ["sent Bearer § twice", "abc123.def"],
  ["bad key §.", `sk-or-v1-${random}`],
  ["got §", `xoxb-1234-${random}`],
  ["got §", `ghp_${random}`],
  ["POST /bot§/getMe", `123456789:${random}`],
  ["got §", `eyJ${random}.eyJ${random}.${random}`],
  ["a\n§\nb", `-----BEGIN RSA PRIVATE KEY-----\n${random}\n-----END RSA PRIVATE KEY-----`],
  ["cut short: §", `-----BEGIN PRIVATE KEY-----\n${random}`],
])("hides what was pasted into %j", (text, credential) => {
  const redacted = text.replace("§", "[redacted]");
  expect(knowing().text(text.replace("§", credential))).toBe(redacted);
  expect(knowing().text(redacted)).toBe(redacted);
});

test.each([
  `commit ${"a1".repeat(20)}, sha256: ${"b2".repeat(32)}`,
  "TERMINAL_SSH_KEY=/home/ada/.ssh/id_ed25519",
  "default: anthropic/claude-sonnet-4.5\nmax_tokens: 4096\nredact_secrets: true",
  'api_key: ${OPENAI_API_KEY}\nAuthorization: "Bearer ${TOKEN}"\nurl: https://ada:${PASS}@example.net',
  "key_env: OPENAI_API_KEY\nGITHUB_TOKEN=\nkey: model.default",
  "ssh://git@example.net/task-runner-with-a-long-name",
  "missing API_SERVER_KEY: set it to the bearer token",
  [
    "Traceback (most recent call last):",
    '  File "/home/ada/venv/lib/python3.11/site-packages/gateway/run.py", line 12, in start',
    "    client = OpenAI(api_key=api_key, token=self.token)",
    '  File "/home/ada/token.py", line 3, in <module>',
    '    api_key = os.environ["OPENAI_API_KEY"]',
    "KeyError: 'OPENAI_API_KEY'",
    "telegram.error.InvalidToken: Unauthorized",
  ].join("\n"),
])("leaves %j alone", (text) => {
  expect(knowing().text(text)).toBe(text);
});

test("redacts values by their key and by their content, and keeps the shape", () => {
  const server = { args: ["--token", "abc", "-v"], env: { PIN_CODE: 123456, A_KEY: "${A}", B_KEY: "b" }, timeout: 60 };
  expect(knowing("123456").value("mcp_servers.x", server)).toEqual({
    args: ["--token", "[redacted]", "-v"],
    env: { PIN_CODE: "[redacted]", A_KEY: "${A}", B_KEY: "[redacted]" },
    timeout: 60,
  });
  expect(knowing().value("platforms.api_server", { extra: { key: "k" } })).toEqual({ extra: { key: "[redacted]" } });
  expect(knowing().value("model.api_key", { secret: { env: "A" } })).toEqual({ secret: { env: "A" } });
});

test("tells the names of credentials from others", () => {
  const secret = ["FAL_KEY", "model.api_key", "clientSecret", "PGPASSWORD", 'headers."X-Api-Key"', "Authorization"];
  const open = ["max_tokens", "key_env", "PWD", "public_key", "monkey", "secrets.enabled", "token_file"];
  expect([...secret, ...open].filter(looksSecret)).toEqual(secret);
});

// A quadratic search would not get through these within the test's deadline.
test.each([
  "a",
  " ",
  "a.",
  "a=",
  "token ",
  'token="\\',
  "x token: a ",
  "://",
  "://a:",
  "ssh://:",
  "eyJa-",
  "Bearer ",
  "1",
  "-----BEGIN ",
  'File "',
  "key=a,",
  "\n",
])("gets through a long run of %j", (unit) => {
  const text = `${unit.repeat(300_000 / unit.length)}\nhunter2`;
  expect(knowing("hunter2").text(text).endsWith("\n[redacted]")).toBe(true);
});
