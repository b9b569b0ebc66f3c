import * as z from "zod";
import { namesIn, planEach, planOwnedFile, type Kind, type Planning } from "../../../src/converge/index.js";
import { sha256 } from "../../../src/hash.js";
import { saltedHash } from "../../../src/secrets/hash.js";
import { isSecretRef, type SecretRef } from "../../../src/secrets/reference.js";
import { planStale } from "../../spec/host/stale.js";
import { readBytes, readPinned, type Pinned } from "../../spec/project-files.js";
import { serviceCheck } from "./service-status.js";

/** A whole file whose content is given, as text, a secret or a file of the project, rather than rendered. */
export type SuppliedFile = { mode: string } & ({ content: string | SecretRef } | Pinned);

const appliedFile = z.object({
  /** The hash is salted, because the content may be a secret. */
  hash: z.string(),
  secret: z.literal(true).optional(),
  /** Hashes of a secret's lines and long words, by which it is recognised in a file that was edited. */
  pieces: z.array(z.string()).optional(),
  /** The file already had this content before we managed it, so a copy is kept when it changes or is removed. */
  adopted: z.literal(true).optional(),
});
type AppliedFile = z.infer<typeof appliedFile>;

const mostPieces = 1000;

/** The lines and long words of a text, by a short salted hash. */
function piecesOf(text: string, salt: string): Map<string, string> {
  const lines = text.split("\n").map((line) => line.trim());
  const words = text.split(/[\s"'`,;=:]+/).filter((word) => word.length >= 12);
  return new Map([...lines, ...words].filter(Boolean).map((one) => [saltedHash(salt, one).slice(-12), one]));
}

/** What a text still holds of the secret that was applied. */
export function piecesIn(text: string, last: AppliedFile | undefined, salt: string): string[] {
  const found = piecesOf(text, salt);
  return (last?.pieces ?? []).flatMap((hash) => found.get(hash) ?? []);
}

declare module "../../../src/converge/declaration.js" {
  interface Items {
    /** By absolute path. */
    suppliedFiles?: Record<string, SuppliedFile>;
  }
  interface Applied {
    suppliedFiles?: Record<string, AppliedFile>;
  }
}

export const suppliedFiles: Kind<Record<string, SuppliedFile>, Record<string, AppliedFile>> = {
  section: "suppliedFiles",
  status: [serviceCheck],
  irreversible: (applied) =>
    Object.entries(applied).map(([path, { pieces: _, ...value }]) => ({ what: `the file ${path}`, value })),
  applied: z.record(z.string(), appliedFile),

  probes: (declared, applied) => namesIn(declared, applied).map((file) => ({ file })),

  // The agent may have copied a secret file anywhere, and its source may have changed, so the host's copy is used.
  learn(declared = {}, applied = {}, { observed, redactor, salt }) {
    for (const path of namesIn(declared, applied).filter(
      (one) => applied[one]?.secret || isSecretFile(declared[one]),
    )) {
      const text = observed.file(path)?.bytes.toString() ?? "";
      for (const value of [text, text.trim(), ...piecesIn(text, applied[path], salt)]) redactor.add(value);
    }
  },

  plan(declared = {}, applied = {}, planning) {
    return planEach(namesIn(declared, applied), (path) => planFile(path, declared[path], applied[path], planning));
  },
};

const isSecretFile = (item?: SuppliedFile): boolean =>
  item !== undefined && "content" in item && isSecretRef(item.content);

function planFile(
  path: string,
  item: SuppliedFile | undefined,
  last: AppliedFile | undefined,
  planning: Planning,
): AppliedFile | undefined {
  const { observed, plan, salt, layout } = planning;
  const hashOf = (bytes: Buffer): string => saltedHash(salt, sha256(bytes));
  const found = observed.file(path)?.bytes;
  const isAsApplied = found !== undefined && hashOf(found) === last?.hash;
  const isSecret = isSecretFile(item);

  const bytes = item && bytesOf(path, item, planning);
  const label = { kind: "file", item: path, isOperatorsText: !isSecret };
  if (item && !bytes) {
    // Without its source, a file can still be compared with what was last applied.
    plan.claims.push(path);
    if (!found || (last && !isAsApplied)) {
      plan.changes.push({ ...label, action: found ? "change" : "add", cause: last ? "edited" : "pending" });
      plan.changedPaths.push(path);
    }
    return last;
  }

  const secret = isSecret || last?.secret;
  const declared = item && bytes && { mode: item.mode, sha256: sha256(bytes), content: () => bytes };
  const appliedSha256 = isAsApplied ? sha256(found) : last?.hash;
  const change = planOwnedFile({ label, path, declared, appliedSha256, secret, adopted: last?.adopted }, planning);
  if (change && found && secret) Object.assign(change, { observed: "(secret)", isSecret: true });
  if (change && found && !last) plan.notes.push(`${path} is there already; an apply keeps a copy in ${layout.saved}`);
  const adopted = !change && !isSecret && (!last || last.adopted);
  const pieces = bytes && isSecret && [...piecesOf(bytes.toString(), salt).keys()].slice(0, mostPieces);
  return bytes && { hash: hashOf(bytes), ...(pieces && { secret: true, pieces }), ...(adopted && { adopted }) };
}

/** The file's declared content. Undefined when its source cannot be read, which stops an apply. */
function bytesOf(path: string, item: SuppliedFile, { plan, secrets, root }: Planning): Buffer | undefined {
  if ("source" in item) {
    const file = readPinned(readBytes, root, item);
    if (!file) planStale(item.source, plan);
    return file?.bytes;
  }
  if (typeof item.content === "string") return Buffer.from(item.content);
  const secret = secrets.of(item.content.secret);
  if ("missing" in secret) {
    plan.notes.push(`${path} was not checked against its source: ${secret.missing}`);
    return undefined;
  }
  // A secret loses its final newline when it is read, and a private key is not valid without one.
  return Buffer.from(secret.value.includes("\n") ? `${secret.value.replace(/\n$/, "")}\n` : secret.value);
}
