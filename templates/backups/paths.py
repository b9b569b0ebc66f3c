"""Opens paths that the agent controls, where there may be a link, a pipe or a file of any size."""

import os
import stat
import unicodedata
from contextlib import contextmanager

SMALL = 4 << 20


class Bounds:
    """Where a link may lead. The arguments are those of `Bounds` in src/converge/bounds.ts."""

    def __init__(self, closed=(), writable=None):
        self.closed = closed
        self.writable = writable or {}

    def allow(self, path):
        """Takes a path under the names that the inventory uses."""
        real = os.path.realpath(path)
        if real == path:
            return True
        folder = max((one for one in self.writable if is_within(path, one)), key=len, default=None)
        if self.writable.get(folder) and not any(lies_in(real, one) for one in self.writable[folder]):
            return False
        return not any(lies_in(real, one) for one in self.closed if not is_within(path, one))

    def allow_walk(self, path):
        """A link to a folder must not lead to one that holds something closed, either."""
        holds_closed = os.path.islink(path) and any(lies_in(os.path.realpath(one), path) for one in self.closed)
        return self.allow(path) and not holds_closed


def is_within(path, folder):
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def lies_in(real, folder):
    """Compares files and not names, since a Mac ignores case and the folder may be a link itself."""
    while os.path.exists(folder):
        if os.path.exists(real) and os.path.samefile(real, folder):
            return True
        if real == "/":
            break
        real = os.path.dirname(real)
    return False


@contextmanager
def inside(real):
    """Works from within a folder whose path had no link in it, and fails if one has appeared since."""
    back = os.open(".", os.O_RDONLY)
    try:
        os.chdir(real)
        found, wanted = (unicodedata.normalize("NFC", one).casefold() for one in (os.getcwd(), os.fspath(real)))
        if found != wanted:
            raise OSError(f"{real} has been replaced by a link")
        yield
    finally:
        os.fchdir(back)
        os.close(back)


def open_file(real, mode="rb"):
    """Opens a plain file by a path with no link in it."""
    folder, name = os.path.split(real)
    with inside(folder):
        try:
            file = open(name, mode, opener=lambda path, flags: os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK, 0o600))
        except OSError as error:
            error.filename = os.fspath(real)
            raise
    if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
        file.close()
        raise OSError(f"{real} is not a file")
    return file


def read_small(path):
    """Empty for whatever cannot be read as a file."""
    try:
        with open_file(os.path.realpath(path)) as file:
            return file.read(SMALL)
    except OSError:
        return b""


def make_folder(real):
    if not os.path.isdir(real):
        parent, name = os.path.split(real)
        make_folder(parent)
        with inside(parent):
            os.mkdir(name)


def require_plain_sidecars(database):
    """SQLite opens these by name, and would wait for ever on a pipe."""
    for path in (f"{database}-{ending}" for ending in ("journal", "wal", "shm")):
        if os.path.islink(path) or (os.path.exists(path) and not os.path.isfile(path)):
            raise OSError(f"{path} is not a file")


class Holes:
    """A sparse file costs the agent nothing to make, and us hours to read."""

    LIMIT = 8 << 30

    def __init__(self):
        self.size = 0

    def count(self, path, status):
        # No disk's own compression comes near this ratio.
        if status.st_blocks * 512 * 100 < status.st_size:
            self.size += status.st_size
            if self.size > self.LIMIT:
                raise OSError(f"{path} is a sparse file, and such files come to more than the limit of 8 GB")
