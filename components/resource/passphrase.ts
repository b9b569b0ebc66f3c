import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import * as pulumi from "@pulumi/pulumi";
import { parse } from "yaml";
import { findProject } from "../../src/project.js";

/** What Pulumi calls the organisation on every backend but its Cloud. */
const selfManaged = "organization";

/** Whether anyone could decrypt the stack's secrets. The variable is ours and empty under other providers too. */
export function hasEmptyPassphrase(): boolean {
  const { PULUMI_CONFIG_PASSPHRASE: passphrase, PULUMI_CONFIG_PASSPHRASE_FILE: file } = process.env;
  return (passphrase ?? (file && readFileSync(file, "utf8").trim())) === "" && usesPassphrase();
}

function usesPassphrase(): boolean {
  const read = (path: string): Partial<Record<string, string>> =>
    (existsSync(path) && (parse(readFileSync(path, "utf8")) as Record<string, string> | null)) || {};
  const root = findProject();
  const { stackConfigDir = "." } = read(join(root, "Pulumi.yaml"));
  const { secretsprovider, encryptionsalt } = read(resolve(root, stackConfigDir, `Pulumi.${pulumi.getStack()}.yaml`));
  if (secretsprovider && secretsprovider !== "default") return secretsprovider === "passphrase";
  return encryptionsalt !== undefined || pulumi.getOrganization() === selfManaged;
}
