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

export function asFleetError(error: unknown): FleetError {
  return error instanceof FleetError ? error : new FleetError(messageOf(error));
}

/** Adds a line to an error's message. A host that was unreachable is still reported as that. */
export function withDetail(error: unknown, detail: string): FleetError {
  const Failure = error instanceof UnreachableError ? UnreachableError : FleetError;
  return new Failure(`${messageOf(error)}\n  ${detail}`);
}

type ErrorClass<E> = new (...args: never[]) => E;

/** Returns the result of `work`, or the error that it throws if that is an `Expected`. Any other error is thrown. */
export function catching<E, Result>(Expected: ErrorClass<E>, work: () => Result): Result | E {
  try {
    return work();
  } catch (error) {
    if (error instanceof Expected) return error;
    throw error;
  }
}

export function catchingAsync<E, Result>(Expected: ErrorClass<E>, work: Promise<Result>): Promise<Result | E> {
  return work.catch((error: Error) => (error instanceof Expected ? error : Promise.reject(error)));
}
