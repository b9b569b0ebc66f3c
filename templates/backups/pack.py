"""Writes a home into a zip that `hermes import` reads, and proves the result."""

import json
import os
import sqlite3
import time
import zipfile
import zlib
from contextlib import closing
from pathlib import Path

from contents import CHUNK, DESCRIPTION, EXTERNAL, FORMAT, MARKERS, Problem
from contents import belongs_to, check_database, entry_name, is_database, require_room, split_profile
from paths import Holes, is_within, open_file, require_plain_sidecars

LOCKED_DATABASE_SECONDS = 60
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError)


def pack(path, list_home, description):
    """Writes and verifies the archive, and returns how many files it holds. Its folder is used for snapshots."""
    first = list_home()
    require_agent(first)
    identities = identify(first)
    with zipfile.ZipFile(path, "x") as archive:
        sizes = add_files(archive, first.files)
        # A file that was renamed meanwhile would otherwise be missed under both of its names.
        last = list_home()
        sizes.update(add_files(archive, {name: file for name, file in last.files.items() if name not in sizes}))
        for name, folder in last.folders.items():
            add_folder(archive, folder, name)
        archive.writestr(DESCRIPTION, json.dumps({"format": FORMAT, **description, "links": last.links}, indent=2))
    if any(identities.get(name, now) != now for name, now in identify(last).items()):
        raise Problem("the home was replaced while it was being read")
    verify(path, sizes)
    return len(sizes)


def require_agent(listing):
    names = [name for name in listing.files if belongs_to(name, listing.profile) and not is_within(name, EXTERNAL)]
    if not any(split_profile(name)[1] in MARKERS for name in names):
        place = f"profile {listing.profile}" if listing.profile else listing.home
        raise Problem(f"{place} holds no agent: it has none of {', '.join(MARKERS)}")


def identify(listing):
    """The inode of each agent's folder, which a restore changes."""
    folders = {name: path for name, path in listing.folders.items() if split_profile(name)[1] == ""}
    return {name: os.stat(path).st_ino for name, path in {"": listing.home, **folders}.items()}


def add_files(archive, files):
    sizes, holes = {}, Holes()
    for name, path in files.items():
        try:
            sizes[name] = add_file(archive, path, name, holes)
        except FileNotFoundError:
            if os.path.lexists(path):
                raise
    return sizes


def add_file(archive, path, name, holes):
    scratch = os.path.dirname(archive.filename)
    entry = zipfile.ZipInfo.from_file(path, entry_name(name), strict_timestamps=False)
    entry.compress_type = zipfile.ZIP_DEFLATED
    with open_file(path) as source:
        holes.count(path, os.fstat(source.fileno()))
        if not is_database(path):
            return copy_into(archive, entry, source)
    with open(snapshot(path, name, scratch), "rb") as source:
        return copy_into(archive, entry, source)


def copy_into(archive, entry, source):
    """It stops soon after the size that the file had when it was opened, since the file may grow without end."""
    size, entry.file_size = 0, os.fstat(source.fileno()).st_size
    limit = entry.file_size
    with archive.open(entry, "w") as member:
        while size <= limit and (chunk := source.read(CHUNK)):
            require_room(os.path.dirname(archive.filename), len(chunk))
            size += member.write(chunk)
    return size


def add_folder(archive, path, name):
    try:
        archive.writestr(zipfile.ZipInfo.from_file(path, entry_name(name), strict_timestamps=False), b"")
    except FileNotFoundError:
        pass


def snapshot(path, name, scratch):
    """A consistent, checked copy of a database that may be in use."""
    require_plain_sidecars(path)
    copy = Path(scratch, "snapshot")
    copy.unlink(missing_ok=True)
    require_room(scratch, os.path.getsize(path))
    deadline = time.monotonic() + LOCKED_DATABASE_SECONDS

    def give_up_if_locked(status, _remaining, _total):
        if status != sqlite3.SQLITE_DONE and time.monotonic() > deadline:
            raise Problem(f"the database {name} stayed locked for {LOCKED_DATABASE_SECONDS} seconds")

    try:
        with closing(sqlite3.connect(f"{Path(path).as_uri()}?mode=ro", uri=True)) as source:
            with closing(sqlite3.connect(copy)) as target:
                source.backup(target, progress=give_up_if_locked)
    except sqlite3.Error as error:
        raise Problem(f"the database {name} could not be copied: {error}") from None
    check_database(copy, name)
    return copy


def verify(path, sizes):
    """Reads every file back. Its checksum was taken from the bytes that came out of the home."""
    try:
        with zipfile.ZipFile(path) as archive:
            found = {entry.filename: entry.file_size for entry in archive.infolist()}
            wrong = archive.testzip() or next((name for name, size in sizes.items() if found.get(entry_name(name)) != size), None)
    except DAMAGE as error:
        raise Problem(f"the new archive does not open: {error}") from None
    if wrong:
        raise Problem(f"the new archive does not hold {wrong} as the home does")
