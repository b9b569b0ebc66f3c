// What the components use of Pulumi's SDK. Its index also loads the TypeScript compiler, which takes half a second.
// These are the SDK's own modules, so a program that imports the index shares them.
import settings from "@pulumi/pulumi/runtime/settings.js";
import invokes from "@pulumi/pulumi/runtime/invoke.js";

export { Config } from "@pulumi/pulumi/config.js";
export { RunError } from "@pulumi/pulumi/errors.js";
export * as log from "@pulumi/pulumi/log/index.js";
export { getProject, getStack } from "@pulumi/pulumi/metadata.js";
export { all, interpolate, isSecret, Output, output, secret, unsecret } from "@pulumi/pulumi/output.js";
export { ComponentResource, CustomResource, mergeOptions } from "@pulumi/pulumi/resource.js";

export const runtime = { ...settings, ...invokes };
