import { setFlagsFromString } from "node:v8";

/** Below this many hosts, V8's optimizing compiler costs more CPU time than its code saves: up to a fifth of a run's. */
const worthwhileFrom = 100;

/** Only for commands that plan hosts. Encrypting an archive needs the compiler, whatever the fleet's size. */
export function skipOptimizerFor(hosts: readonly unknown[]): void {
  if (hosts.length < worthwhileFrom) setFlagsFromString("--no-opt");
}
