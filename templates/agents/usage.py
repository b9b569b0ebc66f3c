"""Prints what each profile has used, from Hermes's state.db. Only numbers are printed, and never text from a database.

The argument is JSON: `since`, in Unix time, and `folders`, which lists the places where each profile may be.
"""

import json
import os
import sqlite3
import stat
import sys
import threading
import time
from collections import defaultdict
from contextlib import closing
from pathlib import Path

NEWEST_SCHEMA = 33
DAY = 86400
RETRY_SECONDS = 1.5
# SQLite locks this byte of a database for as long as it writes to the file.
PENDING_BYTE = 0x40000000
# A damaged page can yield any time at all.
LATEST = time.time() + DAY

COUNTERS = "api_call_count, input_tokens, output_tokens, cache_read_tokens, cache_write_tokens"
FIGURES = f"cost_status, {COUNTERS}, estimated_cost_usd"
LAST_MESSAGE = "(SELECT max(timestamp) FROM messages WHERE session_id = s.id AND timestamp <= :latest)"


class Unknown(Exception):
    """Its argument is one of the problems that usage.ts puts into words."""


class Use:
    """One profile's share of one database."""

    def __init__(self):
        self.last = None
        self.is_approximate = False
        self.days = defaultdict(lambda: [0] * 6)
        self.unpriced_days = set()

    def saw(self, moment):
        self.last = max(self.last or 0, moment)

    def add(self, day, share, amounts, is_priced):
        self.days[day] = [total + share * amount for total, amount in zip(self.days[day], amounts)]
        if not is_priced:
            self.unpriced_days.add(day)

    def as_json(self):
        days, sums = [], [0] * 5
        for day, (*counts, cost) in sorted(self.days.items()):
            # Rounding the running sums keeps the days adding up to the exact total.
            before, sums = sums, [total + count for total, count in zip(sums, counts)]
            whole = [round(now) - round(then) for now, then in zip(sums, before)]
            days.append({"day": day, "counts": whole, "cost": cost, "isPriced": day not in self.unpriced_days})
        return {"last": self.last, "isApproximate": self.is_approximate, "days": days}


def running_totals(db, since, tables):
    """Hermes keeps no record of single calls, only totals with the times of their first and last call."""
    times = {"since": since, "latest": LATEST}
    recent = "SELECT rowid FROM sessions WHERE started_at BETWEEN :since AND :latest"
    if "session_model_usage" in tables:
        yield from db.execute(
            f"""SELECT session_id, coalesce(first_seen, last_seen), last_seen, {FIGURES}
            FROM session_model_usage WHERE last_seen BETWEEN :since AND :latest""",
            times,
        )
        recent += " AND NOT EXISTS (SELECT 1 FROM session_model_usage WHERE session_id = sessions.id)"
    else:
        recent += f" UNION SELECT rowid FROM sessions s WHERE {LAST_MESSAGE} >= :since"
    yield from db.execute(
        f"""SELECT id, started_at, max(started_at, coalesce({LAST_MESSAGE}, 0)), {FIGURES}
        FROM sessions s WHERE rowid IN ({recent})""",
        times,
    )


def last_message(db, session):
    query = "SELECT max(timestamp) FROM messages WHERE session_id = ? AND timestamp <= ?"
    return db.execute(query, (session, LATEST)).fetchone()[0] or 0


def shares_by_day(db, session, first, last, since):
    """Divides a total between days as the session's messages fall. What came before `since` is left out."""
    if first >= since and first // DAY == last // DAY:
        return {int(last // DAY): 1}
    weights = defaultdict(int)
    for moment in first, last:
        weights[int(moment // DAY) if moment >= since else None] += 1
    for day, count in db.execute(
        f"""SELECT CASE WHEN timestamp >= ? THEN CAST(timestamp / {DAY} AS INTEGER) END, count(*)
        FROM messages WHERE session_id = ? AND timestamp > ? AND timestamp < ? GROUP BY 1""",
        (since, session, first, last),
    ):
        weights[day] += count
    total = sum(weights.values())
    return {day: weight / total for day, weight in weights.items() if day is not None}


class Owners:
    """Before 0.21, the default profile's database also has the chats of the profiles that share its process."""

    def __init__(self, db, profile, profiles):
        self.db, self.profile = db, profile
        self.others = set(profiles) - {profile} if profile == "default" else set()
        self.names_profiles = any(column[1] == "profile_name" for column in db.execute("PRAGMA table_info(sessions)"))

    def of(self, session):
        """None for a profile that is no longer declared."""
        if self.profile != "default":
            return self.profile
        key = str(self.column("session_key", session)).split(":")
        if len(key) > 2 and key[0] == "agent" and key[1] != "main":
            return key[1] if key[1] in self.others else None
        name = self.column("profile_name", session) if self.others and self.names_profiles else None
        return name if name in self.others else self.profile

    def column(self, name, session):
        return self.db.execute(f"SELECT max({name}) FROM sessions WHERE id = ?", (session,)).fetchone()[0]


def note_last_messages(db, owners, uses):
    """Finds when each owner was last active, even long ago, without reading every session."""
    times = {"latest": LATEST}
    newest = "SELECT session_id, timestamp FROM messages WHERE timestamp <= :latest ORDER BY id DESC LIMIT 1"
    for session, moment in db.execute(newest, times):
        if owners.of(session):
            uses[owners.of(session)].saw(moment)

    # A chat keeps its key from one session to the next, and the last to start is the one in use.
    of_chats = f"""SELECT max({LAST_MESSAGE}) FROM sessions s WHERE rowid IN (SELECT row FROM (
        SELECT rowid AS row, max(started_at) FROM sessions
        WHERE session_key >= :prefix || ':' AND session_key < :prefix || ';' GROUP BY session_key))"""
    keyless = f"SELECT id, {LAST_MESSAGE} FROM sessions s WHERE session_key IS NULL ORDER BY started_at DESC"
    for owner in (owners.others | {owners.profile}) - set(uses):
        is_own = owner == owners.profile
        moments = list(db.execute(of_chats, {**times, "prefix": f"agent:{'main' if is_own else owner}"}).fetchone())
        if is_own:
            moments.append(next((at for session, at in db.execute(keyless, times) if at and owners.of(session) == owner), None))
        for moment in filter(None, moments):
            uses[owner].saw(moment)


def summarise(db, profile, profiles, since):
    db.execute("BEGIN")
    tables = {name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
    if not tables >= {"schema_version", "sessions", "messages"}:
        raise Unknown("unfamiliar")
    if (db.execute("SELECT max(version) FROM schema_version").fetchone()[0] or 0) > NEWEST_SCHEMA:
        raise Unknown("newer")

    owners, uses = Owners(db, profile, profiles), defaultdict(Use)
    for session, first, last, status, *figures in running_totals(db, since, tables):
        amounts = [figure or 0 for figure in figures]
        if not all(0 <= amount < 1e14 for amount in amounts):
            raise Unknown("damaged")
        owner = owners.of(session)
        if owner is None or not any(amounts):
            continue
        # Hermes stores a cost that it does not know as 0. Side tasks, such as titles, have no status.
        is_priced = status in ("estimated", "actual", "included") or (status is None and amounts[-1] > 0)
        use = uses[owner]
        use.saw(max(last, last_message(db, session)))
        use.is_approximate |= first < since
        for day, share in shares_by_day(db, session, min(first, last), last, since).items():
            use.add(day, share, amounts, is_priced)
    note_last_messages(db, owners, uses)
    return {owner: use.as_json() for owner, use in uses.items()}


def files_of(path):
    """The size and identity of a database and its companions, by suffix. SQLite would follow a link, or wait on a pipe."""
    files = {}
    for suffix in "", "-wal", "-shm", "-journal":
        try:
            found = os.lstat(path + suffix)
        except FileNotFoundError:
            continue
        if not stat.S_ISREG(found.st_mode):
            raise Unknown("irregular")
        files[suffix] = (found.st_size, found.st_ino, found.st_mtime_ns)
    return files


def open_plain(path):
    return open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb", buffering=0)


def state_at_rest(path):
    """Something that differs after any write. It tests SQLite's lock, and does not take it."""
    files = files_of(path)
    with open_plain(path) as database:
        header = database.read(100)
        database.seek(PENDING_BYTE)
        try:
            os.lockf(database.fileno(), os.F_TEST, 1)
        except (BlockingIOError, PermissionError):
            raise Unknown("locked") from None
    if "-journal" in files:
        with open_plain(path + "-journal") as journal:
            if any(journal.read(8)):
                raise Unknown("unfinished")
    return files.get(""), files.get("-wal", (0,))[0], header


def query(path, options, *question):
    try:
        with closing(sqlite3.connect(f"{Path(path).as_uri()}?mode=ro{options}", uri=True, timeout=0.1)) as db:
            return summarise(db, *question)
    except sqlite3.Error as error:
        words = {"lock": "locked", "no such": "unfamiliar", "unable to open": "unreadable", "readonly": "unreadable"}
        problems = (problem for word, problem in words.items() if word in str(error))
        raise Unknown(next(problems, "damaged")) from None
    except (TypeError, ValueError, OverflowError):
        raise Unknown("damaged") from None


def read_once(path, *question):
    files = files_of(path)
    if "" not in files:
        return {}
    if files.get("-wal", (0,))[0] > 0:
        # The latest turns are only in the write-ahead log, whose readers hold up no writer.
        return query(path, "&readonly_shm=1" if "-shm" in files else "", *question)
    # An ordinary reader would now leave a log behind or, with a rollback journal, make Hermes wait. An immutable one
    # does neither, but what it finds counts only if nobody wrote meanwhile.
    before = state_at_rest(path)
    try:
        return query(path, "&immutable=1", *question)
    finally:
        if before[1] > 0 or state_at_rest(path) != before:
            raise Unknown("busy")


def read_profile(places, *question):
    folder = next((place for place in places if os.path.isdir(place)), None)
    if folder is None:
        return {"problem": "absent"}
    give_up_at = time.monotonic() + RETRY_SECONDS
    while True:
        try:
            return {"owners": read_once(f"{folder}/state.db", *question)}
        except Unknown as unknown:
            problem = unknown.args[0]
        except OSError:
            problem = "unreadable"
        if problem not in ("locked", "busy", "unfinished", "unreadable") or time.monotonic() > give_up_at:
            return {"problem": problem}
        time.sleep(0.05)


def main(since, folders):
    answers = {profile: {"problem": "slow"} for profile in folders}

    def read(profile):
        answers[profile] = read_profile(folders[profile], profile, list(folders), since)

    threads = [threading.Thread(target=read, args=(profile,), daemon=True) for profile in folders]
    deadline = time.monotonic() + min(5 + len(folders) / 4, 30)
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(max(0, deadline - time.monotonic()))
    print(json.dumps(dict(answers)), flush=True)
    # A thread may still be inside SQLite.
    os._exit(0)


main(**json.loads(sys.argv[1]))
