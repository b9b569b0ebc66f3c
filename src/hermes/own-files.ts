// The files that Hermes itself rewrites in a profile's folder, which we therefore cannot manage.
import { sha256 } from "../hash.js";

const skillsRecord =
  /^\.(bundled_manifest.*|curator_.+|usage\.json(\.lock)?|hub|archive|locks|restore-backups|termux_bundled_sync_stamp)$/;

/** Whether an entry at the top of `skills/` is one of Hermes's records of syncing, using and archiving skills. */
export function isSkillsRecord(name: string): boolean {
  return skillsRecord.test(name);
}

/**
 * At each start, Hermes replaces a skill whose folder hashes the same as a copy that it once bundled. One more file
 * in the folder, by this name, makes it count as the user's own.
 */
export const skillMarker = ".hermes-fleet";

/** The SHA-256 of each `SOUL.md` that an installer or an earlier release seeded, trimmed and with LF line ends. */
const placeholders = new Set([
  "82fa3438d86f8b95c6e96be89d853c8b561b3e6973ed61c90e70e0231dd24a7e", // Only a comment, with examples.
  "6bc146a50e8fe3bd555e89a77e93af1f781cece8cf549f0d7a02ee2389811c72", // The same without them.
  "2765a846e1bb371d78d3b93b403dfb0f8d1ba1a9895edb5f608367abfe81194d", // The default persona of 0.19.
  "731f9a403cdc6a5c5c0e5c956a9238f54dae8b6e253bc29f9e47efb38eb6081a", // That of 0.22, as Windows's installer spells it.
]);

const hashOf = (persona: string): string => sha256(persona.replace(/\r\n?/g, "\n").trim());

/** Whether nobody has written this `SOUL.md`: it is a placeholder, or the default persona of 0.22. */
export function isStockPersona(text: string): boolean {
  return (
    isPlaceholderPersona(text) || hashOf(text) === "36c1f5a2e92cd1d018311eaf4c8f1e8886672eae78212e033c681d0e3d5d506f"
  );
}

/** Whether Hermes treats this `SOUL.md` as a placeholder, and overwrites it with its current default. */
export function isPlaceholderPersona(text: string): boolean {
  return placeholders.has(hashOf(text));
}
