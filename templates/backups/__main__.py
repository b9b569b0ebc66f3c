"""Takes and unpacks backups of a Hermes home. Usage: FOLDER COMMAND JSON. It answers with one JSON object."""

import json
import os
import signal
import sys

from chats import shared_chats
from contents import Problem, explain
from live import find_kept, keep_logins
from store import list_rest, scheduled, shipped, take
from unpack import unpack
from writers import stop_writers

COMMANDS = {
    "take": take,
    "scheduled": scheduled,
    "shipped": shipped,
    "unpack": unpack,
    "stop-writers": stop_writers,
    "keep-logins": keep_logins,
    "find-kept": find_kept,
    "list-rest": list_rest,
    "shared-chats": shared_chats,
}


def main(command, arguments):
    os.umask(0o077)
    # As an exception, so that half-written files are removed on the way out.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    try:
        print(json.dumps({"result": COMMANDS[command](**json.loads(arguments))}))
    except (Problem, OSError) as error:
        print(json.dumps({"problem": explain(error)}))
        # A service manager reads the exit code. The controller reads the answer.
        sys.exit(1 if command in ("scheduled", "shipped") else 0)


main(*sys.argv[1:])
