import { readFileSync } from "node:fs";
import { join } from "node:path";
import Handlebars from "handlebars";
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

const compiled = new Map<string, HandlebarsTemplateDelegate>();
const sources = new Map<string, string>();

/** The text of a file in `templates/`. */
export function templateSource(name: string): string {
  const source = sources.get(name) ?? readFileSync(join(packageRoot, "templates", name), "utf8");
  sources.set(name, source);
  return source;
}

export function renderTemplate(name: string, values: object): string {
  const template = compiled.get(name) ?? handlebars.compile(templateSource(`${name}.hbs`), { noEscape: true });
  compiled.set(name, template);
  return template(values);
}

/** Declares a file by its template, values and hash, which keeps its text out of Pulumi's state. */
export function templateFile(mode: string, template: string, values: JsonMap): FileItem {
  return { mode, sha256: sha256(renderTemplate(template, values)), template, values };
}
