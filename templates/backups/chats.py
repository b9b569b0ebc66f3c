"""Before 0.21, a shared gateway keeps the chats of every profile in the default profile's database."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

from paths import require_plain_sidecars


def shared_chats(database, profile):
    """The ids of the sessions there that belong to `profile`, or for `default` to any other, by their owner."""
    if not os.path.isfile(database):
        return {}
    require_plain_sidecars(os.path.realpath(database))
    try:
        with closing(sqlite3.connect(f"{Path(database).as_uri()}?mode=ro", uri=True, timeout=60)) as opened:
            rows = opened.execute("SELECT id, session_key FROM sessions WHERE session_key LIKE 'agent:%'").fetchall()
    except sqlite3.DatabaseError as error:
        # A damaged or foreign database has no chats to lose, and is often the reason for a restore.
        if "locked" in str(error) or "unable to open" in str(error):
            raise OSError(f"{database} could not be read: {error}") from None
        return {}
    found = {}
    for session, key in rows:
        owner = key.split(":")[1]
        if owner != "main" and profile in (owner, "default"):
            found.setdefault(owner, []).append(session)
    return found


def chat_owners(database, profile):
    return sorted(shared_chats(database, profile))
