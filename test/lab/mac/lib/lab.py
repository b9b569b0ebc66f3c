"""What the simulated Mac's Python programs share: its settings, sessions, owners and dialogs."""

import os
import shlex
import sys
import time

STATE = "/private/var/lab"
RUN = "/private/var/run/lab"
LINUX = "/System/Linux/bin"
OWNER_ATTRIBUTE = "user.lab.owner"


def setting(name):
    """Read afresh each time, since a test may change it. False is the empty string."""
    with open(f"{STATE}/settings", encoding="utf8") as file:
        return next(shlex.split(line)[0].partition("=")[2] for line in file if line.startswith(f"{name}="))


def macos_major():
    return int(setting("macosVersion").split(".")[0])


def now():
    return time.time() + int(setting("clockOffset"))


def session(pid=0):
    """(Aqua, Background or System; the job's program, or None over SSH)."""
    try:
        with open(f"{RUN}/sessions/{os.getsid(pid)}", encoding="utf8") as file:
            return tuple(file.read().split("\n", 1))
    except FileNotFoundError:
        return "Background", None


def console_user():
    return owner("/dev/console")


def owner(path):
    """All files have one real owner, so ownership is what chown recorded, or else follows from the place."""
    try:
        return os.getxattr(path, OWNER_ATTRIBUTE).decode().split(":")[0]
    except OSError:
        parts = os.path.realpath(path).split("/")
        return parts[2] if parts[1] == "Users" and len(parts) > 2 else "root"


def open_dialog(tool, text):
    with open(f"{STATE}/dialogs", "a", encoding="utf8") as file:
        file.write(f"{tool}: {text}\n")


def fail(status, message):
    print(message, file=sys.stderr)
    sys.exit(status)


def not_simulated(what):
    fail(70, f"simulated Mac: {what} is not simulated")
