import type * as z from "zod";

/** Reports a validation error at a key's path. It returns, so a check can report several. */
export type Refuse = (path: PropertyKey[], message: string) => void;
export type Check<Spec> = (spec: Spec, refuse: Refuse) => void;

/** Turns checks into a callback for zod's `superRefine`. */
export function runChecks<Spec>(...checks: Check<NoInfer<Spec>>[]): (spec: Spec, context: z.RefinementCtx) => void {
  return (spec, context) => {
    for (const check of checks) check(spec, (path, message) => context.addIssue({ code: "custom", path, message }));
  };
}

/** A `refuse` whose paths are relative to the key at `prefix`. */
export function under(refuse: Refuse, ...prefix: string[]): Refuse {
  return (path, message) => refuse([...prefix, ...path], message);
}
