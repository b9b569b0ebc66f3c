import type * as pulumi from "@pulumi/pulumi";
import * as z from "zod";
import { inputsFrom, type Args } from "../resource/from-args.js";
import { Scope } from "../resource/scope.js";
import { itemName } from "../service/render.js";
import { accountShape, checkAccount, machineOf } from "../spec/account.js";
import { hostPath } from "../spec/fields.js";
import { targetOf } from "../spec/target.js";
import { checkFiles } from "./check.js";
import { renderFiles } from "./render.js";
import { filesSchema } from "./schema.js";

const schema = z
  .strictObject({
    ...accountShape,
    name: itemName.optional().describe("What the host knows this set of files by. It defaults to the resource's name."),
    hermesHome: hostPath.default("~/.hermes").describe("Hermes's data, where no file may go."),
    files: filesSchema,
  })
  .superRefine((spec, context) => {
    checkAccount(spec, context);
    checkFiles({ ...spec, hermes: { home: spec.hermesHome } }, context);
  });

export type FilesArgs = Args<z.input<typeof schema> & { sshConfig?: string }>;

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
  constructor(name: string, args: FilesArgs, opts?: pulumi.CustomResourceOptions) {
    const inputs = inputsFrom(name, { name, ...args }, schema, (spec, sshConfig) => {
      const machine = machineOf(spec);
      const items = renderFiles(spec.files, { machine });
      return targetOf(name, spec, { scope: `files-${spec.name}`, machine, ...items }, sshConfig);
    });
    super("Files", name, inputs, opts);
  }
}
