"""Fills an empty state.db with old chats and one busy week, to about a given size. Prints the size in MB.

usage: grow-state.py DATABASE MEGABYTES NOW
"""

import os
import sqlite3
import sys

path, megabytes, now = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
DAY = 86400
# Short chats make many rows for a given size, and rows are what a reader pays for.
PROMPT, MESSAGE, MESSAGES, CHATS_IN_WEEK = "p" * 8000, "m" * 900, 6, 1000
BYTES_PER_CHAT = 16_000

db = sqlite3.connect(path)
db.execute("PRAGMA journal_mode = OFF")
db.execute("PRAGMA synchronous = OFF")
# The search index would only take room from the chats.
for (trigger,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'trigger'").fetchall():
    db.execute(f"DROP TRIGGER {trigger}")


def add_chat(at):
    session = f"{at:.0f}_{os.urandom(4).hex()}"
    db.execute(
        "INSERT INTO sessions (id, source, system_prompt, started_at, input_tokens) VALUES (?, 'cron', ?, ?, 1000)",
        (session, PROMPT, at),
    )
    db.executemany(
        "INSERT INTO messages (session_id, role, content, timestamp) VALUES (?, 'user', ?, ?)",
        [(session, MESSAGE, at + second) for second in range(MESSAGES)],
    )
    db.execute(
        "INSERT INTO session_model_usage (session_id, model, input_tokens, first_seen, last_seen) VALUES (?, 'mock', 1000, ?, ?)",
        (session, at, at + MESSAGES),
    )


older = megabytes * 1_000_000 // BYTES_PER_CHAT - CHATS_IN_WEEK
for chat in range(older):
    add_chat(now - 8 * DAY - (older - chat) * 600)
for chat in range(CHATS_IN_WEEK):
    add_chat(now - (CHATS_IN_WEEK - chat) * 500)
db.commit()
db.execute("PRAGMA journal_mode = WAL")
db.close()
print(os.path.getsize(path) // 1_000_000)
