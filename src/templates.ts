import { readFileSync } from "node:fs";
import { join } from "node:path";
import Handlebars from "handlebars";
import { memoized } from "./cache.js";
import type { FileItem } from "./converge/declaration.js";
import { perlString, plistXml } from "./converge/managers/launchd/syntax.js";
import { unitString, unitText } from "./converge/managers/systemd-syntax.js";
import { sha256 } from "./hash.js";
import type { JsonMap } from "./json.js";
import { packageRoot } from "./package.js";
import { quote } from "./shell.js";

const handlebars = Handlebars.create();
// Automatic escaping is off, so each template must call the helper that escapes for its own syntax.
handlebars.registerHelper({ shellWord: quote, unitText, unitString, plistXml, perlString });

/** The text of a file in `templates/`. */
export const templateSource = memoized((name: string) => readFileSync(join(packageRoot, "templates", name), "utf8"));

const compile = memoized((name: string) => handlebars.compile(templateSource(`${name}.hbs`), { noEscape: true }));

export function renderTemplate(name: string, values: object): string {
  return compile(name)(values);
}

/** Declares a file by its template, values and hash, which keeps its text out of Pulumi's state. */
export function templateFile(mode: string, template: string, values: JsonMap): FileItem {
  return { mode, sha256: sha256(renderTemplate(template, values)), template, values };
}
