import { layoutOf, type Machine } from "../../../src/converge/index.js";
import { sh } from "../../../src/shell.js";

/** A sandbox that has not been entered this long after its job's start is not going to be. */
const enteredWithinSeconds = 20;

/**
 * Prints the same lines as the records on Linux, and `starting NAME PID` for a job that cannot be judged yet. Seatbelt
 * goes by paths and cannot be left, so what was proved at a job's start holds for as long as it runs.
 */
export const readSeatbeltRecords = (machine: Machine): string => sh`
  [ ! -x ${layoutOf(machine).current}/container ] || echo container
  now=''
  for run in "$fleet"/jobs/hermes-fleet-*.run; do
    launcher=\${run%.run} proved=''
    read -r pid began _ <"$run" || continue
    [ ! -f "$launcher.confined" ] || read -r proved <"$launcher.confined"
    if [ "$proved" = "$pid" ]; then
      printf 'sandbox %s %s confined\\n' "\${launcher##*/hermes-fleet-}" "$pid"
    elif [ $((\${now:=$(date +%s)} - began)) -lt ${enteredWithinSeconds} ]; then
      printf 'starting %s %s\\n' "\${launcher##*/hermes-fleet-}" "$pid"
    fi
  done`;
