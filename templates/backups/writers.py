"""Ends the processes, such as a chat in a terminal, that would keep writing to a database after it is replaced."""

import glob
import os
import signal
import stat
import subprocess
import time
from contextlib import suppress

from contents import Problem, belongs_to
from paths import is_within

GRACE_SECONDS = 15


def stop_writers(home, profile=None):
    """Asks each to end, and never forces it. Returns a line about each."""
    writers = find_writers(home, profile)
    for pid in writers:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGTERM)
    deadline = time.monotonic() + GRACE_SECONDS
    while writers and (left := find_writers(home, profile)):
        if time.monotonic() > deadline:
            raise Problem(f"{describe(left)[0]}, and did not end when asked to")
        time.sleep(0.25)
    return describe(writers)


def describe(writers):
    return [f"process {pid} had {name} open" for pid, name in writers.items()]


def find_writers(home, profile):
    home = os.path.realpath(home)
    files = written_by_proc() if os.path.isdir("/proc/self/fd") else written_by_lsof()
    names = {(pid, os.path.relpath(path, home)) for pid, path in files if is_within(path, home) and path.endswith(".db")}
    return {pid: name for pid, name in sorted(names) if belongs_to(name, profile)}


def written_by_proc():
    for link in glob.glob("/proc/[0-9]*/fd/*"):
        with suppress(OSError):
            if os.lstat(link).st_mode & stat.S_IWUSR:
                yield int(link.split("/")[2]), os.readlink(link)


def written_by_lsof():
    # lsof exits 1 whenever some process could not be read, so only its output counts.
    listing = subprocess.run(["lsof", "-nPw", "-F", "pan", "-u", str(os.getuid())], stdout=subprocess.PIPE).stdout
    fields = {}
    for line in os.fsdecode(listing).split("\n"):
        fields[line[:1]] = line[1:]
        if line.startswith("n") and fields.get("a") in ("u", "w"):
            yield int(fields["p"]), fields["n"]
