"""Builds and checks an agent's folder from an archive, beside the one in use. It writes nowhere but `into`."""

import json
import os
import shutil
import stat
import time
import zipfile

from chats import chat_owners
from contents import CHUNK, DESCRIPTION, EXTERNAL, FORMAT, MARKERS, Problem
from contents import belongs_to, check_database, file_name, is_database, is_of_one_machine, require_room
from contents import split_profile
from downloads import TOOL_LIST, Downloads
from pack import DAMAGE
from paths import inside, is_within, make_folder, open_file
from store import hash_of


def unpack(archive, into, present, releases, profile=None, sha256=None):
    """Fills `into`/restored; `into` has no link in it. `present` is the folder that it will replace, which is only read."""
    require_same_disk(into, present)
    if sha256 and hash_of(archive) != sha256:
        raise Problem("its SHA-256 is not the one that was recorded, so it is damaged")
    try:
        with zipfile.ZipFile(archive) as opened:
            description = describe(opened, profile)
            named = dict(named_entries(opened))
            # An archive from an earlier hermes-fleet holds downloads too.
            downloads = Downloads(opened.read(named[TOOL_LIST]) if TOOL_LIST in named else b"", present, releases)
            entries = {name: entry for name, entry in named.items() if is_wanted(name, profile, downloads)}
            require_agent(entries, profile)
            require_room(into, sum(entry.file_size for entry in entries.values()))
            if profile and "state.db" in named:
                require_no_shared_chats(extract(opened, named["state.db"], os.path.join(into, "shared.db")), profile)
            files = [extract(opened, entry, place_of(name, into, profile)) for name, entry in entries.items()]
    except (*DAMAGE, NotImplementedError) as error:
        raise Problem(f"it is cut short, damaged or not a zip archive ({error})") from None
    restored = os.path.join(into, "restored")
    for path in filter(is_database, files):
        check_database(path, os.path.relpath(path, restored))
    links = {name: to for name, to in description.pop("links", {}).items() if is_wanted(safe(name), profile, downloads)}
    return {
        **description,
        "files": sum(not entry.is_dir() for entry in entries.values()),
        "hasExternal": any(is_within(name, EXTERNAL) for name in entries),
        "linksLeftOut": make_links({place_of(name, into, profile): to for name, to in links.items()}, restored, present),
    }


def require_no_shared_chats(database, profile):
    """With the default profile, the chats of the others would come back too, and with any other, its own would not."""
    owners = chat_owners(database, profile)
    os.unlink(database)
    if owners:
        chats = f"chats of {', '.join(owners)} in the default profile's state.db"
        raise Problem(f"it keeps {chats}, so restore it whole, without --profile")


def require_same_disk(into, present):
    """Across disks a move is a copy and a deletion, which a crash can leave half done."""
    parent = os.path.dirname(present)
    while not os.path.exists(parent):
        parent = os.path.dirname(parent)
    if os.path.ismount(present) or os.stat(parent).st_dev != os.stat(into).st_dev:
        raise Problem(f"{present} is on a disk of its own, so it cannot be replaced by a rename")


def describe(archive, profile):
    """Empty for an archive that `hermes backup` made."""
    if DESCRIPTION not in archive.namelist():
        return {}
    try:
        description = dict(json.loads(archive.read(DESCRIPTION)))
        is_newer = description["format"] > FORMAT
        description["links"] = {name: os.fspath(target) for name, target in dict(description["links"]).items()}
    except (ValueError, TypeError, KeyError):
        raise Problem(f"its {DESCRIPTION} is damaged") from None
    if is_newer:
        raise Problem("it was written by a newer hermes-fleet")
    if description.get("profile") not in (None, profile):
        raise Problem(f"it holds only the profile {description['profile']}, which --profile must name")
    return description


def named_entries(archive):
    entries = [entry for entry in archive.infolist() if not is_within(entry.filename, "__MACOSX")]
    names = [safe(file_name(entry.filename)) for entry in entries]
    # Someone who zips the folder by hand gets its name in front of every path.
    for wrapper in (".hermes", "hermes"):
        if all(is_within(name, wrapper) for name in names):
            names = [name[len(wrapper) + 1 :] for name in names]
    for name, entry in zip(names, entries):
        if entry.flag_bits & 1:
            raise Problem("it is protected by a zip password")
        if stat.S_ISLNK(entry.external_attr >> 16):
            raise Problem(f"its entry {name} is a link, which could lead out of the home")
        yield name, entry


def safe(name):
    parts = [part for part in name.split("/") if part not in ("", ".")]
    if name.startswith("/") or ".." in parts:
        raise Problem(f"its entry {name} would be written outside the home")
    return "/".join(parts)


def is_wanted(name, profile, downloads):
    return name not in ("", DESCRIPTION) and belongs_to(name, profile) and not is_of_one_machine(name, downloads)


def require_agent(entries, profile):
    if not any(split_profile(name)[1] in MARKERS for name in entries):
        kind = f"holds no profile {profile}" if profile else "is not a backup of Hermes"
        raise Problem(f"it {kind}: it has none of {', '.join(MARKERS)}")


def place_of(name, into, profile):
    if is_within(name, EXTERNAL):
        return os.path.join(into, name)
    return os.path.join(into, "restored", name if profile in (None, "default") else split_profile(name)[1])


def extract(archive, entry, path):
    path = os.path.normpath(path)
    make_folder(path if entry.is_dir() else os.path.dirname(path))
    if entry.is_dir():
        return path
    try:
        with archive.open(entry) as source, open_file(path, "xb") as target:
            shutil.copyfileobj(source, target, CHUNK)
            target.flush()
            os.chmod(target.fileno(), (entry.external_attr >> 16) & 0o755 | 0o600)
            modified = time.mktime((*entry.date_time, 0, 0, -1))
            os.utime(target.fileno(), (modified, modified))
    except FileExistsError:
        raise Problem(f"{entry.filename} would overwrite another of its files on this disk") from None
    return path


def make_links(links, restored, present):
    """Links come last, so nothing is written through one. One that leaves the folder is made only if it is there now."""
    left_out = []
    for path, target in links.items():
        parent = os.path.realpath(os.path.dirname(path))
        name = os.path.relpath(os.path.join(parent, os.path.basename(path)), restored)
        current = os.path.join(present, name)
        # With its steps upward all at the front, a target leads where it seems to, whatever links are made later.
        target = os.path.normpath(target)
        stays_inside = not os.path.isabs(target) and is_within(os.path.normpath(os.path.join(parent, target)), restored)
        leads_to = os.path.realpath(os.path.join(os.path.dirname(current), target))
        is_there_now = os.path.islink(current) and os.path.realpath(current) == leads_to
        if is_within(parent, restored) and os.path.isdir(parent) and (stays_inside or is_there_now):
            with inside(parent):
                os.symlink(target, os.path.basename(path))
        else:
            left_out.append(f"{name} -> {target}")
    return left_out
