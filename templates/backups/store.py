"""The folder of archives. An archive counts once it has a record beside it, and only then are older ones removed."""

import fcntl
import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from contents import CHUNK, Listing, Problem, explain
from downloads import Downloads
from pack import pack
from paths import Bounds, Holes

TIMED_OUT = 124


def take(home, userHome, folder, manifest, releases, keep, exclude, reason, profile=None, version=None, spare=None, bounds=None):
    folder = Path(folder)
    if not os.path.isdir(home):
        raise Problem(f"{home} is not there")
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / ".lock", "a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        taken_at, name = free_name(folder, reason, profile)
        host = read_json(manifest).get("owner", {}).get("name")
        facts = {"takenAt": taken_at, "reason": reason, "profile": profile, "host": host, "home": home, "version": version}
        scratch = folder / ".unfinished"
        shutil.rmtree(scratch, ignore_errors=True)
        try:
            scratch.mkdir()
            draft = scratch / name
            downloads = Downloads.of_home(home, releases)
            list_home = partial(Listing, home, userHome, profile, exclude, downloads, Bounds(**bounds or {}))
            files = pack(str(draft), list_home, {**facts, "userHome": userHome})
            sequence = 1 + max((sequence_of(path) for path in folder.glob("hermes-*.zip.json")), default=0)
            content = {"files": files, "bytes": draft.stat().st_size, "sha256": hash_of(draft)}
            record = {"name": name, "sequence": sequence, **facts, **content}
            flush(draft)
            # The record goes first: without its archive it counts for nothing, and the next run removes it.
            write_json(folder / f"{name}.json", record)
            draft.rename(folder / name)
            flush(folder)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
        prune(folder, record, keep, spare)
    return record


def free_name(folder, reason, profile):
    while True:
        now = int(time.time())
        words = ["hermes", time.strftime("%Y%m%dT%H%M%SZ", time.gmtime(now)), reason, profile]
        name = "-".join(filter(None, words)) + ".zip"
        if not (folder / name).exists():
            return now, name
        time.sleep(0.2)


def sequence_of(path):
    """Archives are put in order by a count, since a clock can be wrong. Those from before the count come first."""
    sequence = read_json(path).get("sequence")
    return sequence if isinstance(sequence, int) else 0


def prune(folder, newest, keep, spare):
    """Each reason has its own count, so that a day of updates does not push out last week."""
    earlier = []
    for path in sorted(folder.glob("hermes-*.zip.json"), key=lambda one: (sequence_of(one), one), reverse=True):
        record, archive = read_json(path), path.with_suffix("")
        if not archive.exists():
            path.unlink()
        elif archive.name != newest["name"] and all(record.get(key) == newest[key] for key in ("reason", "profile", "home")):
            earlier.append((archive, path))
    for archive, path in earlier[keep - 1 :]:
        if archive.name != spare:
            archive.unlink()
            path.unlink()


def list_rest(home, userHome, releases, exclude, others, into, bounds=None, **_):
    """Writes down, for tar, all that an erasure would delete and a backup lacks. Returns the number of paths."""
    downloads, holes = Downloads.of_home(home, releases), Holes()
    paths = Listing(home, userHome, None, exclude, downloads, Bounds(**bounds or {})).unsaved if os.path.isdir(home) else []
    paths += [path for path in others if os.path.lexists(path)]
    for path in paths:
        walk = [] if os.path.islink(path) else os.walk(path)
        for file in (path, *(os.path.join(folder, name) for folder, _, names in walk for name in names)):
            holes.count(file, os.lstat(file))
    Path(into).write_bytes(b"".join(os.fsencode(path.lstrip("/")) + b"\0" for path in paths))
    return len(paths)


def scheduled(ship=None, shipSeconds=None, **settings):
    """What the timer runs. Nobody is watching, so each outcome is left where `status` reads it."""
    folder = Path(settings["folder"])
    folder.mkdir(parents=True, exist_ok=True)
    record = noting(folder / "last-run.json", lambda: take(reason="scheduled", **settings))
    if ship:
        ship_and_tidy(folder, lambda: send(ship, str(folder / record["name"]), shipSeconds))
    return record


def ship_and_tidy(folder, work):
    try:
        noting(folder / "last-shipment.json", work)
    finally:
        # The encrypted copy, if one was made.
        shutil.rmtree(folder / ".shipping", ignore_errors=True)


def noting(path, work):
    try:
        result = work()
    except Exception as error:
        write_json(path, {"workedAt": read_json(path).get("workedAt"), "problem": explain(error)})
        raise
    write_json(path, {"workedAt": int(time.time())})
    return result


def send(command, archive, seconds):
    words = [word.replace("{archive}", archive) for word in command]
    with tempfile.TemporaryFile() as output:
        try:
            code = subprocess.call(words, stdin=subprocess.DEVNULL, stdout=output, stderr=output, timeout=seconds)
        except subprocess.TimeoutExpired:
            code = None
        output.seek(max(0, output.tell() - 4096))
        require_sent(words[0], code, output.read(), seconds)


def shipped(folder, program, seconds):
    """Records a shipment that the host made. Its exit code and its last output come on standard input."""
    code, _, output = sys.stdin.buffer.read().partition(b"\n")
    code = None if int(code) == TIMED_OUT else int(code)
    ship_and_tidy(Path(folder), lambda: require_sent(program, code, output, seconds))


def require_sent(program, code, output, seconds):
    if code is None:
        raise Problem(f"{program} did not finish within {seconds} seconds")
    if code != 0:
        last_line = output.decode(errors="replace").strip().rpartition("\n")[2]
        raise Problem(f"{program} exited with {code}: {last_line}")


def hash_of(path):
    digest = hashlib.sha256()
    with open(path, "rb") as file:
        while chunk := file.read(CHUNK):
            digest.update(chunk)
    return digest.hexdigest()


def read_json(path):
    try:
        return dict(json.loads(Path(path).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def write_json(path, data):
    draft = path.with_name(f".{path.name}.new")
    try:
        draft.write_text(json.dumps(data) + "\n")
        flush(draft)
        draft.rename(path)
    finally:
        draft.unlink(missing_ok=True)


def flush(path):
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
