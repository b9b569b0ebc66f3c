// The age format, as streams. The library is loaded only when something is encrypted.
import { readFile } from "node:fs/promises";
import { Readable } from "node:stream";
import { FleetError, messageOf } from "../../errors.js";

export type Bytes = AsyncIterable<Uint8Array>;

export const ageHeader = "age-encryption.org/";

const webStream = (bytes: Bytes): ReadableStream<Uint8Array> =>
  Readable.toWeb(Readable.from(bytes), { strategy: { highWaterMark: 1 } }) as ReadableStream<Uint8Array>;

/** Checks the keys at once, so that a mistyped one is found before any work is done. */
export async function encrypterFor(recipients: string[]): Promise<(plain: Bytes) => Bytes> {
  const encrypter = new (await import("age-encryption")).Encrypter();
  for (const recipient of recipients) {
    try {
      encrypter.addRecipient(recipient);
    } catch {
      throw new FleetError(`${recipient} is not a valid age public key.`, "correct it in backups.recipients.");
    }
  }
  return async function* (plain) {
    yield* await encrypter.encrypt(webStream(plain));
  };
}

/** Fails at once for a wrong key, and during the stream for a file that was cut short or altered. */
export async function decrypt(encrypted: Bytes, identityFile: string): Promise<Bytes> {
  const decrypter = new (await import("age-encryption")).Decrypter();
  const keys = await readKeys(identityFile);
  try {
    for (const key of keys) decrypter.addIdentity(key);
  } catch {
    // The library's own message quotes the key.
    throw new FleetError(`${identityFile} holds a damaged key.`);
  }
  const plain = await decrypter.decrypt(webStream(encrypted)).catch((error: unknown) => {
    throw new FleetError(
      `the archive does not open with ${identityFile}: ${messageOf(error)}.`,
      "give --identity the private key of one of its recipients.",
    );
  });
  return (async function* () {
    try {
      yield* plain;
    } catch {
      throw new FleetError("the encrypted archive is cut short or damaged.", "use another copy.");
    }
  })();
}

async function readKeys(file: string): Promise<string[]> {
  const text = await readFile(file, "utf8").catch((error: unknown) => {
    throw new FleetError(`${file} cannot be read: ${messageOf(error)}`);
  });
  const keys = text.match(/AGE-SECRET-KEY-\S+/g);
  if (!keys) throw new FleetError(`${file} holds no age private key.`, "give --identity a file that age-keygen wrote.");
  return keys;
}
