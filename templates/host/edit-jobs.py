"""Sets and removes scheduled jobs by id, under the lock that Hermes's scheduler takes. The request is on stdin."""

import fcntl
import json
import os
import sys
import time
from datetime import datetime, timezone

LOCK_WITHIN_SECONDS = 30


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
    with open(path, encoding="utf-8-sig") as file:
        store = json.load(file)
    return {"jobs": store} if isinstance(store, list) else store


def defined(job, definition):
    """The job with a new definition and its own history. The scheduler works out a next run that is missing."""
    schedule = dict(definition["schedule"] or {})
    shown = schedule.get("expr") or schedule.get("run_at") or f"every {schedule.get('minutes')}m"
    if {**(job.get("schedule") or {}), "display": shown} != {**schedule, "display": shown}:
        job = {**job, "next_run_at": None}
    if job.get("enabled") != definition["enabled"]:
        job = {**job, "next_run_at": None, "state": "scheduled" if definition["enabled"] else "paused"}
    skill = next(iter(definition["skills"]), None)
    return {**job, **definition, "schedule": {**schedule, "display": shown}, "schedule_display": shown, "skill": skill}


def edit(jobs, edits, now):
    for job_id, definition in edits.items():
        copies = [index for index, job in enumerate(jobs) if job.get("id") == job_id]
        found = jobs[copies[0]] if copies else {"id": job_id, "created_at": now}
        jobs = [job for job in jobs if job.get("id") != job_id]
        if definition:
            jobs.insert(copies[0] if copies else len(jobs), defined(found, definition))
    return jobs


request = json.load(sys.stdin.buffer)
folder = next(filter(os.path.isdir, request["folders"]), None)
if folder is None and not any(request["edits"].values()):
    sys.exit()
cron = f"{folder or request['folders'][0]}/cron"
os.makedirs(cron, exist_ok=True)
with open(f"{cron}/.jobs.lock", "a") as lock:
    take(lock)
    path = os.path.realpath(f"{cron}/jobs.json")
    now = datetime.now(timezone.utc).isoformat()
    store = load(path)
    with open(f"{path}.new", "w", encoding="utf-8") as file:
        json.dump({**store, "jobs": edit(store.get("jobs", []), request["edits"], now), "updated_at": now}, file, indent=2)
        file.flush()
        os.fsync(file.fileno())
    os.replace(f"{path}.new", path)
