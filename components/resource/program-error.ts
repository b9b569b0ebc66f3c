import { RunError } from "@pulumi/pulumi";
import { printable } from "../../src/report/changes.js";

/** Ends the Pulumi program with a message for the operator, who has no use for our stack trace. */
export function programError(message: string): Error {
  const error = new RunError(printable(message));
  error.stack = error.message;
  return error;
}
