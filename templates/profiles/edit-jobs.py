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
    jobs = edit_all(store.get("jobs", []), request["edits"], now)
    with open(f"{path}.new", "w", encoding="utf-8") as file:
        json.dump({**store, "jobs": jobs, "updated_at": now}, file, indent=2)
        file.flush()
        os.fsync(file.fileno())
    os.replace(f"{path}.new", path)
