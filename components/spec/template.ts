// Handlebars for an operator's own templates. They see their variables, and nothing else.
import Handlebars from "handlebars";
import { memoized } from "../../src/cache.js";
import { largestFile } from "../../src/converge/limits.js";
import { FleetError } from "../../src/errors.js";
import { isMap, type JsonMap } from "../../src/json.js";
import { quote } from "../../src/shell.js";
import { didYouMean } from "../../src/wording.js";

export class TemplateError extends FleetError {
  constructor(
    readonly line: number,
    problem: string,
  ) {
    super(problem);
  }
}

const blocks = ["if", "unless", "each", "with"];
const mostLevels = 16;
const mostSteps = 100_000;

type Path = hbs.AST.PathExpression;

function refuse({ loc }: Pick<hbs.AST.Node, "loc">, problem: string): never {
  throw new TemplateError(loc.start.line, problem);
}

/** Refuses all but variables, four blocks and `quote`, and sends each variable through a helper that checks it. */
function restrict({ body }: hbs.AST.Program, level = 0): void {
  for (const node of body) {
    if (node.type === "ContentStatement" || node.type === "CommentStatement") continue;
    if (node.type !== "MustacheStatement" && node.type !== "BlockStatement") {
      refuse(node, "a template cannot include another file");
    }
    const statement = node as hbs.AST.BlockStatement;
    const { path, params, hash, program, inverse } = statement;
    const isBlock = node.type === "BlockStatement";
    const isCall = isBlock || params.length > 0;
    if (hash || (isCall && (params.length !== 1 || !(isBlock ? blocks : ["quote"]).includes(path.original)))) {
      refuse(node, "a template can use only {{NAME}}, {{quote NAME}}, #if, #unless, #each and #with");
    }
    if (level === mostLevels) refuse(node, `blocks are nested more than ${mostLevels} levels deep`);
    const variable = checked((params[0] ?? path) as Path, isBlock ? "known" : "text");
    Object.assign(statement, isCall ? { params: [variable] } : variable, { type: node.type });
    for (const inner of [program, inverse]) if (inner) restrict(inner, level + 1);
  }
}

function checked(variable: Path, helper: string): object {
  const { type, parts, original, loc } = variable;
  if ((type as string) !== "PathExpression") refuse(variable, "only a variable's name can stand here");
  if (parts.some((part) => part in Object.prototype || part === "prototype"))
    refuse(variable, `${original} is no variable`);
  const path = { type, data: false, depth: 0, parts: [helper], original: helper, loc };
  const name = { type: "StringLiteral", value: original, original, loc };
  return { type: "SubExpression", path, params: [variable, name], loc };
}

const handlebars = Handlebars.create();

const compile = memoized((text: string) => {
  let program: hbs.AST.Program;
  try {
    program = handlebars.parseWithoutProcessing(text);
  } catch (error) {
    const { message, lineNumber } = error as Error & { lineNumber?: number };
    const line = lineNumber ?? Number(/on line (\d+)/.exec(message)?.[1] ?? 1);
    throw new TemplateError(
      line,
      "a {{ or a block here is not closed as Handlebars expects; write \\{{ for plain text",
    );
  }
  restrict(program);
  return handlebars.compile(program, { noEscape: true });
});

/** Throws a `TemplateError`. What a variable holds is never read as a template. `names` are those to suggest. */
export function fillTemplate(text: string, vars: JsonMap, names = Object.keys(vars)): string {
  let [steps, size] = [0, 0];
  const known = (value: unknown, name: string, at: hbs.AST.Node): unknown => {
    if (value === undefined) refuse(at, `"${name}" is not among vars${didYouMean(name, names)}`);
    steps += 1 + (value && typeof value === "object" ? Object.keys(value).length : 0);
    if (steps * (1 + text.length / 1000) > 100 * mostSteps || steps > mostSteps)
      refuse(at, "the template repeats too much");
    return value;
  };
  const asText = (value: unknown, name: string, at: hbs.AST.Node): string => {
    known(value, name, at);
    if (isMap(value) || Array.isArray(value)) refuse(at, `"${name}" is a list or a map; use #each, or name a part`);
    if ((size += String(value).length) > largestFile) refuse(at, "the result is larger than the limit of 4 MB");
    return String(value);
  };
  const closed = { allowProtoMethodsByDefault: false, allowProtoPropertiesByDefault: false };
  return compile(text)(vars, { ...closed, helpers: { known, text: asText, quote: (value: string) => quote(value) } });
}
