import { Host, type Controller, type Target } from "../converge/index.js";
import { UnreachableError } from "../errors.js";
import { inspect, redactingErrors } from "./inspect.js";

/** Connects to a host whose identity is checked and whose redactor knows its secrets. Its errors are redacted. */
export async function reach(target: Target, controller: Controller): Promise<Host> {
  try {
    return await inspected(target, controller);
  } catch (error) {
    if (error instanceof UnreachableError) throw error;
    // A host too broken to plan for is one that an operator must get into. Its keys alone still give its secrets.
    const { name, login, machine, keys } = target;
    return inspected({ name, login, machine, keys, scope: "keys-only" }, controller);
  }
}

async function inspected(target: Target, controller: Controller): Promise<Host> {
  const host = await Host.connect(target, controller);
  await redactingErrors(host, inspect(host));
  return host;
}
