import type * as pulumi from "@pulumi/pulumi";
import type { FilesArgs } from "../resource/args.generated.js";
import { argsSchema, fromArgs } from "../resource/from-args.js";
import type { OrHost } from "../resource/host.js";
import { Scope } from "../resource/scope.js";
import { itemName } from "../service/render.js";
import { expand, hostPath } from "../spec/fields.js";
import { checkFiles } from "./check.js";
import { renderFiles } from "./render.js";
import { filesSchema } from "./schema.js";

const shape = {
  name: itemName.optional().describe("What the host knows this set of files by. It defaults to the resource's name."),
  hermesHome: hostPath.default("~/.hermes").describe("Hermes's data, where no file may go."),
  files: filesSchema,
};
const schema = argsSchema(shape, (spec, refuse) => checkFiles({ ...spec, hermes: { home: spec.hermesHome } }, refuse));

/**
 * Whole files on a host, from text, secrets or files of the project.
 * @example
 * new Files("relay", {
 *   ssh: "agent@box1",
 *   platform: "linux-x64",
 *   files: { "~/.config/relay/token": { content: config.requireSecret("relayToken") } },
 * });
 */
export class Files extends Scope {
  /** @internal */
  static readonly schema = schema;
  /** The absolute path of each file, by its key in `files`. */
  readonly paths: pulumi.Output<Record<string, string>>;

  constructor(name: string, args: OrHost<FilesArgs>, opts?: pulumi.CustomResourceOptions) {
    const rendered = fromArgs(name, { name, ...args }, schema, (spec, machine) => {
      const items = renderFiles(spec.files, { machine });
      return { scope: `files-${spec.name}`, ...items };
    });
    super("Files", name, rendered, opts);
    this.paths = this.once(rendered).apply(({ spec, host }) =>
      Object.fromEntries(Object.keys(spec.files).map((path) => [path, expand(path, host.machine.home)])),
    );
  }
}
