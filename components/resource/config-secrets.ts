import { readFileSync } from "node:fs";
import * as pulumi from "@pulumi/pulumi";
import { sourcesIn } from "../../src/converge/secrets.js";
import { programError } from "./program-error.js";

/** The stack's config secrets that a declaration refers to, by key. One that is not set is left out. */
export function configSecretsOf(declared: object): Record<string, pulumi.Output<string>> {
  const keys = sourcesIn(declared).flatMap((source) => ("pulumi" in source ? [source.pulumi] : []));
  return Object.fromEntries(
    keys.flatMap((key) => {
      const [name = "", namespace] = key.split(":").reverse();
      const value = new pulumi.Config(namespace).getSecret(name);
      if (value && hasEmptyPassphrase()) {
        throw programError(
          `The secret ${key} comes from Pulumi config, but the passphrase is empty, so anyone could decrypt it.\n` +
            "  Next: give the stack a passphrase with `pulumi stack change-secrets-provider passphrase`, or take the secret from env, file or command.",
        );
      }
      return value ? [[key, value]] : [];
    }),
  );
}

function hasEmptyPassphrase(): boolean {
  const { PULUMI_CONFIG_PASSPHRASE: passphrase, PULUMI_CONFIG_PASSPHRASE_FILE: file } = process.env;
  return (passphrase ?? (file && readFileSync(file, "utf8").trim())) === "";
}
