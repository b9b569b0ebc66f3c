"""Sets and removes scheduled jobs by id, under the lock that Hermes's scheduler takes.

The edits are on stdin. The arguments are the paths of the lock and the store, with no link in them.
"""

import fcntl
import json
import os
import sys
import time
from datetime import datetime, timezone

LOCK_WITHIN_SECONDS = 30
LARGEST_STORE = 16 << 20


def enter(path):
    """Changes to a file's folder, so that no link which the agent makes later can divert us. Returns the file's name."""
    folder, name = os.path.split(path)
    os.chdir(folder)
    # A Mac ignores case.
    if os.getcwd().lower() != folder.lower():
        sys.exit(f"{folder} has been replaced by a link")
    return name


def open_plain(name, mode, encoding="utf-8"):
    def opener(path, flags):
        return os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK, 0o600)

    if os.path.islink(name) or (os.path.exists(name) and not os.path.isfile(name)):
        sys.exit(f"{os.path.abspath(name)} is not a file")
    return open(name, mode, encoding=encoding, opener=opener)


def take(lock):
    deadline = time.monotonic() + LOCK_WITHIN_SECONDS
    while True:
        try:
            return fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() > deadline:
                sys.exit(f"{lock.name} stayed locked for {LOCK_WITHIN_SECONDS} s")
            time.sleep(0.1)


def load(path):
    if not os.path.exists(path):
        return {"jobs": []}
    with open_plain(path, "r", "utf-8-sig") as file:
        store = json.loads(file.read(LARGEST_STORE))
    return {"jobs": store} if isinstance(store, list) else store


def edited(job, edit):
    job = {key: value for key, value in {**job, **edit["set"]}.items() if key not in edit["unset"]}
    # A next run from before the job's latest run would make it run twice.
    if "lastRunAt" in edit and edit["lastRunAt"] != job.get("last_run_at"):
        job["next_run_at"] = None
    return job


def edit_all(jobs, edits, now):
    for job_id, edit in edits.items():
        copies = [index for index, job in enumerate(jobs) if job.get("id") == job_id]
        found = jobs[copies[0]] if copies else None
        if found is None and edit and "orAdd" in edit:
            found = {"id": job_id, "created_at": now, **edit["orAdd"]}
        jobs = [job for job in jobs if job.get("id") != job_id]
        if edit and found:
            jobs.insert(copies[0] if copies else len(jobs), edited(found, edit))
    return jobs


edits = json.load(sys.stdin.buffer)
lock_path, store_path = sys.argv[1:]
with open_plain(enter(lock_path), "a") as lock:
    take(lock)
    name = enter(store_path)
    now = datetime.now(timezone.utc).isoformat()
    store = load(name)
    jobs = edit_all(store.get("jobs", []), edits, now)
    if os.path.lexists(f"{name}.new"):
        os.unlink(f"{name}.new")
    with open_plain(f"{name}.new", "x") as file:
        json.dump({**store, "jobs": jobs, "updated_at": now}, file, indent=2)
        file.flush()
        os.fsync(file.fileno())
    os.replace(f"{name}.new", name)
