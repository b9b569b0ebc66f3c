/** A failure that the operator can act on. It is shown without a stack trace, and its fields reach JSON output. */
export class FleetError extends Error {
  constructor(
    readonly problem: string,
    readonly next?: string,
    options?: ErrorOptions,
  ) {
    super(next ? `${problem}\n  Next: ${next}` : problem, options);
  }
}

/** The host did not answer, or stopped answering. Its state is unknown, so it must not count as clean or removed. */
export class UnreachableError extends FleetError {}

/** A command on a host that still answers ran past its deadline. */
export class DeadlineError extends FleetError {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
