import { posix } from "node:path";
import { renderedExtras } from "../../../components/extras/host/rendered.js";
import { withProfiles } from "../../../components/profiles/host/rendered.js";
import { contentOf } from "../../../components/spec/host/files.js";
import type { Declaration, OwnedKeys } from "../../converge/declaration.js";
import { describeIssued, isIssuedRef } from "../../converge/issued.js";
import { layoutOf } from "../../converge/layout.js";
import { formatOf } from "../../formats/index.js";
import type { Json } from "../../json.js";
import { describeSource, isSecretRef } from "../../secrets/reference.js";

/** A declaration as files, by absolute path. Shared files show our keys alone, and secrets show only their source. */
export function renderedFiles(declaration: Declaration, root?: string): Map<string, string | Buffer> {
  const { files = {}, keys = {}, services = {}, release, machine } = declaration;
  const rendered = new Map<string, string | Buffer>(renderedExtras(declaration, root));
  for (const [path, file] of Object.entries(files)) rendered.set(path, contentOf(file));
  for (const { path, definition } of Object.values(services)) rendered.set(path, definition);
  for (const [path, owned] of Object.entries(keys)) {
    const values = Object.entries(owned).map(([key, value]) => [key, shown(value)] as const);
    if (values.length > 0) rendered.set(path, formatOf(path).parse(Buffer.alloc(0)).edit(new Map(values)));
  }
  if (release)
    rendered.set(posix.join(layoutOf(machine).root, "release.json"), `${JSON.stringify(release, null, 2)}\n`);
  return withProfiles(rendered, declaration, root);
}

function shown(value: OwnedKeys[string]): Json {
  if (isIssuedRef(value)) return describeIssued(value);
  return isSecretRef(value) ? `(secret from ${describeSource(value.secret)})` : value;
}
