// The server's API key is made on the host, and never leaves it. Without one, any account or web page could call it.
import { scriptStep, type Change, type Layout, type Planning } from "../../../src/converge/index.js";
import { saltedHash } from "../../../src/secrets/hash.js";
import { sh } from "../../../src/shell.js";

export const keyPath = ({ root }: Layout): string => `${root}/local-model/key`;

/** The change to the key or to a sealed folder, which is not as the server last loaded it. */
export function changeTo(item: string, found: unknown, last: string | undefined): Change {
  return { kind: "localModel", item, action: found ? "change" : "add", cause: last ? "edited" : "pending" };
}

/** Returns what the manifest records of the key. */
export function planKey(last: string | undefined, { plan, observed, layout, salt }: Planning): string {
  const path = keyPath(layout);
  const found = observed.file(path);
  const key = found?.bytes.toString().trim() ?? "";
  const isSound = /^[0-9a-f]{64}$/.test(key) && found?.mode === "600";
  const hash = isSound ? saltedHash(salt, key) : "";
  if (isSound && (!last || last === hash)) return hash;
  plan.changedPaths.push(path);
  plan.changes.push(changeTo(path, found, last));
  const script = sh`
    mkdir -p ${layout.root}/local-model
    rm -f ${path}.new
    od -An -N32 -tx1 /dev/urandom | tr -d ' \\n' >${path}.new
    mv -f ${path}.new ${path}`;
  if (!isSound) plan.steps.stage.push({ makes: path, ...scriptStep("making the local model's key", script) });
  return hash;
}
