"""What belongs in a backup, and what makes a database sound."""

import errno
import fnmatch
import os
import re
import shutil
import sqlite3
import stat
import sys
from contextlib import closing

from paths import is_within, open_file

FORMAT = 1
DESCRIPTION = ".hermes-fleet-backup.json"
# Where `hermes import` expects the files that memory providers keep outside the Hermes home.
EXTERNAL = "_external"
EXTERNAL_PATHS = (".honcho", ".hindsight", ".openviking/ovcli.conf")
# `hermes import` knows a backup by any of these.
MARKERS = ("config.yaml", ".env", "state.db")
CHUNK = 1 << 20

REBUILT_ANYWHERE = {"__pycache__", "node_modules", ".cache", ".tox", ".nox", ".pytest_cache", ".mypy_cache", ".ruff_cache"}
# The rest are paths within one agent's folder: the home itself, or a profile's.
OTHER_COPIES = {"backups", "state-snapshots", "checkpoints"}
# A running browser keeps its databases locked, so they cannot be copied.
BROWSER_PROFILES = {"chrome-debug", "browser-profile", "browser-profiles", "browser_profiles", "bot-desktop/browser-profile"}
# These describe processes of one machine at one time. Here `*` does not match `/`.
PROCESS_RECORDS = """
    gateway.pid gateway.lock gateway.sock gateway_state.json gateway-starts.log gateway/restart_loop.json
    cron.pid cron/.*.lock cron/external-workers cron/ticker_heartbeat
    processes.json spawn-ledger.json runtime/active_sessions.json runtime/*.lock
    state/gateway.* state/*.heartbeat state/dashboard-compute-host.json
    .*.lock auth.lock *.db.*.lock kanban/.*.lock bot-desktop/*.pid bot-desktop/*.lock whatsapp/session/bridge.pid
    platforms/whatsapp/session/bridge.pid
    .drain_request.json .clean_shutdown .gateway-planned-stop.json .gateway-takeover.json
    .restart_notify.json .restart_pending.json .restart_failure_counts
    .hermes-update-in-progress .hermes-update-paused-gateways* .update-incomplete
    .update_pending*.json .update_prompt.json .update_response .update_exit_code .update_output.txt
""".split()
PROCESS_RECORD = re.compile("|".join(re.escape(pattern).replace(r"\*", "[^/]*") for pattern in PROCESS_RECORDS))
# When one of these is a link that leaves the home, the agent's data is at its other end.
AGENT_DATA = {"", *MARKERS, "auth.json", "SOUL.md", "kanban.db", "memories", "sessions", "skills", "cron", "profiles"}


class Problem(Exception):
    """Something that the operator can put right."""


def explain(error):
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return "the disk is full"
    return str(error)


def split_profile(name):
    """The profile that a path in the home belongs to, and the path within that profile's folder."""
    match = re.fullmatch(r"profiles/(?:\.off/)?([^./][^/]*)(?:/(.*))?", name, re.DOTALL)
    return (match[1], match[2] or "") if match else ("default", name)


def entry_name(name):
    """A zip's names are UTF-8. Each byte of a name that is not becomes U+FFFD, % and its hex, as does U+FFFD itself."""
    return re.sub("[\udc80-\udcff\ufffd]", lambda odd: "".join(f"\ufffd%{byte:02X}" for byte in os.fsencode(odd[0])), name)


def file_name(entry):
    name = os.fsdecode(re.sub(rb"\xef\xbf\xbd%([89A-F][0-9A-F])", lambda odd: bytes.fromhex(odd[1].decode()), entry.encode()))
    # A Mac's disk takes only UTF-8 names.
    return entry if sys.platform == "darwin" and re.search("[\udc80-\udcff]", name) else name


def belongs_to(name, profile):
    if profile == "default":
        return not is_within(name, "profiles")
    return profile is None or split_profile(name)[0] == profile


def is_of_one_machine(name, downloads):
    """A process record, a download, or something inside either."""
    profile, path = split_profile(name)
    steps = path.split("/")
    paths = ("/".join(steps[:count]) for count in range(1, min(len(steps), 4) + 1))
    return any(PROCESS_RECORD.fullmatch(one) or downloads.includes(profile, one) for one in paths)


def is_database(path):
    if not os.path.isfile(path):
        return False
    with open_file(os.path.realpath(path)) as file:
        start = file.read(16)
    # Hermes's own database is one even when its header has been overwritten.
    return start == b"SQLite format 3\0" or (os.path.basename(path) == "state.db" and start != b"")


def check_database(path, name):
    try:
        with closing(sqlite3.connect(path)) as database:
            (verdict,) = database.execute("PRAGMA integrity_check(1)").fetchone()
    except sqlite3.Error as error:
        verdict = str(error)
    if verdict != "ok":
        raise Problem(f"the database {name} is damaged: {' '.join(verdict.split())}")


def require_room(folder, size):
    """Stops short of filling the disk, which the agent is writing to as well."""
    disk = shutil.disk_usage(folder)
    if disk.free - size < min(disk.total // 20, 256 * CHUNK):
        raise Problem(f"the disk that holds {folder} is too full, with {disk.free // CHUNK} MB free")


class Listing:
    """One walk through a home. Each map is by the name that the archive uses."""

    def __init__(self, home, user_home, profile, exclude, downloads, bounds):
        if not bounds.allow_walk(home):
            raise Problem(f"{home} leads through a link to {os.path.realpath(home)}, where the agent may not write")
        self.declared_home = home
        self.home = os.path.realpath(home)
        self.bounds = bounds
        self.profile = profile
        self.exclude = exclude
        self.downloads = downloads
        self.files, self.folders, self.links = {}, {}, {}
        # What is left out, though it could not be downloaded or built again.
        self.unsaved = []
        self.add_children(self.home, "")
        if profile in (None, "default"):
            for path in EXTERNAL_PATHS:
                if bounds.allow_walk(os.path.join(user_home, path)):
                    self.add(os.path.realpath(os.path.join(user_home, path)), f"{EXTERNAL}/{path}")

    def add_children(self, folder, prefix):
        for child in sorted(os.listdir(folder)):
            if prefix or child not in (DESCRIPTION, EXTERNAL):
                self.add(os.path.join(folder, child), prefix + child)

    def add(self, path, name):
        try:
            if self.is_set_aside(name):
                self.unsaved.append(path)
            elif not self.is_left_out(path, name):
                self.add_by_type(path, name)
        except FileNotFoundError:
            pass  # The agent keeps working, and has just removed it.

    def add_by_type(self, path, name):
        mode = os.lstat(path).st_mode
        if stat.S_ISLNK(mode):
            self.add_link(path, name)
        elif stat.S_ISDIR(mode):
            self.folders[name] = path
            self.add_children(path, f"{name}/")
        elif stat.S_ISREG(mode):
            self.files[name] = path

    def add_link(self, path, name):
        target = os.path.realpath(path)
        if is_within(target, self.home):
            self.links[name] = os.path.relpath(target, os.path.dirname(os.path.join(self.home, name)))
        elif split_profile(name)[1] not in AGENT_DATA or not self.bounds.allow_walk(os.path.join(self.declared_home, name)):
            self.links[name] = target
        elif os.path.exists(target):
            self.add_by_type(target, name)
        else:
            raise Problem(f"{name} is a link to {target}, which is not there")

    def is_set_aside(self, name):
        is_excluded = any(fnmatch.fnmatchcase(name, pattern) for pattern in self.exclude)
        return is_excluded or split_profile(name)[1] in OTHER_COPIES | BROWSER_PROFILES

    def is_left_out(self, path, name):
        leads_to_profile = self.profile != "default" and name in ("profiles", "profiles/.off")
        database, _, sidecar = path.rpartition("-")
        return (
            not (leads_to_profile or belongs_to(name, self.profile))
            or is_of_one_machine(name, self.downloads)
            or os.path.basename(name) in REBUILT_ANYWHERE
            or (os.path.basename(name) in ("venv", ".venv") and os.path.exists(f"{path}/pyvenv.cfg"))
            # A database's snapshot already holds what these do.
            or (sidecar in ("wal", "shm", "journal") and is_database(database))
        )
