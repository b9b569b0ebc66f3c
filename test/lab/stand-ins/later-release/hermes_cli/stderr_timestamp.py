"""A stand-in for the wrapper in later releases' launchd jobs: --error-log FILE -- COMMAND..."""

import signal
import subprocess
import sys
from datetime import datetime

EXIT_BAD_CONFIG = 78

_, error_log, _, *command = sys.argv[1:]
child = subprocess.Popen(command, stderr=subprocess.PIPE)
for forwarded in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2):
    signal.signal(forwarded, lambda number, _: child.send_signal(number))

with open(error_log, "ab", buffering=0) as log:
    for line in child.stderr:
        log.write(f"{datetime.now():%Y-%m-%d %H:%M:%S} ".encode() + line)

code = child.wait()
# launchd restarts on any failure, so a gateway that cannot work has to look like a success.
sys.exit(0 if code == EXIT_BAD_CONFIG else code if code >= 0 else 128 - code)
