"""Writes a state.db with real Hermes's own code. Standard input is JSON: `path`, and `turns` to record.

Each turn has `session` and `at`, and may have `key`, `profile`, `task`, and the arguments of Hermes's accounting.
"""

import json
import sys
import time
from pathlib import Path

from hermes_state import SessionDB

question = json.load(sys.stdin)
db = SessionDB(Path(question["path"]))
for turn in question["turns"]:
    session, at, task = turn.pop("session"), turn.pop("at"), turn.pop("task", None)
    time.time = lambda at=at: at - 1
    db.create_session(session, "telegram", session_key=turn.pop("key", None), profile_name=turn.pop("profile", None))
    if task:
        db.record_auxiliary_usage(session, task, **turn)
        continue
    db.append_message(session, "user", "a private question")
    time.time = lambda at=at: at
    db.update_token_counts(session, api_call_count=1, **turn)
    time.time = lambda at=at: at + 1
    db.append_message(session, "assistant", "a private answer")
db.close()
print("null")
