"""Enforces a Seatbelt profile. seccomp stops a sandboxed process at each system call that matters, and asks `serve`."""

import ctypes
import errno
import fcntl
import ipaddress
import os
import select
import socket
import struct

import lab

SOCKET = f"{lab.RUN}/seatbelt"
SET_UID = {"/bin/ps", "/usr/bin/sudo"}
# What the simulation's own commands keep is the business of daemons on a real Mac.
UNJUDGED = (f"{lab.STATE}/", f"{lab.RUN}/", "/proc/")
HERE = -100

# Each call's number on x86-64 and on arm64, what it does, and which arguments are its paths: (folder, name).
CALLS = {
    "open": (2, None, "open", [(None, 0)]),
    "openat": (257, 56, "open", [(0, 1)]),
    "openat2": (437, 437, "missing", []),
    "io_uring_setup": (425, 425, "missing", []),
    "creat": (85, None, "write", [(None, 0)]),
    "access": (21, None, "access", [(None, 0)]),
    "faccessat": (269, 48, "access", [(0, 1)]),
    "faccessat2": (439, 439, "access", [(0, 1)]),
    "truncate": (76, 45, "write", [(None, 0)]),
    "chmod": (90, None, "write", [(None, 0)]),
    "fchmodat": (268, 53, "write", [(0, 1)]),
    "utimensat": (280, 88, "write", [(0, 1)]),
    "mkdir": (83, None, "create", [(None, 0)]),
    "mkdirat": (258, 34, "create", [(0, 1)]),
    "mknodat": (259, 33, "create", [(0, 1)]),
    "symlink": (88, None, "create", [(None, 1)]),
    "symlinkat": (266, 36, "create", [(1, 2)]),
    "rmdir": (84, None, "unlink", [(None, 0)]),
    "unlink": (87, None, "unlink", [(None, 0)]),
    "unlinkat": (263, 35, "unlink", [(0, 1)]),
    "rename": (82, None, "rename", [(None, 0), (None, 1)]),
    "renameat": (264, 38, "rename", [(0, 1), (2, 3)]),
    "renameat2": (316, 276, "rename", [(0, 1), (2, 3)]),
    "link": (86, None, "link", [(None, 0), (None, 1)]),
    "linkat": (265, 37, "link", [(0, 1), (2, 3)]),
    "execve": (59, 221, "execute", [(None, 0)]),
    "connect": (42, 203, "connect", []),
    "bind": (49, 200, "bind", []),
    "kill": (62, 129, "signal", []),
}
ON_ARM = os.uname().machine == "aarch64"
BY_NUMBER = {row[ON_ARM]: row[2:] for row in CALLS.values() if row[ON_ARM] is not None}
RECEIVE, SEND = 0xC0502100, 0xC0182101


def enter():
    """Puts this process in a sandbox, and returns the descriptor on which it asks. It fails within another."""
    load, jump_if_equal, answer, allow, ask = 0x20, 0x15, 0x06, 0x7FFF0000, 0x7FC00000
    jumps = [(jump_if_equal, len(BY_NUMBER) - index, 0, number) for index, number in enumerate(BY_NUMBER)]
    steps = [(load, 0, 0, 0), *jumps, (answer, 0, 0, allow), (answer, 0, 0, ask)]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    libc = ctypes.CDLL(None)
    libc.prctl(38, 1, 0, 0, 0)  # PR_SET_NO_NEW_PRIVS
    set_filter, new_listener = 1, 8
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    return libc.syscall(277 if ON_ARM else 317, set_filter, new_listener, program)


def serve(profile, listener):
    """Answers until the sandbox has no process left."""
    members, waiting = set(), select.poll()
    waiting.register(listener, select.POLLIN)
    while waiting.poll()[0][1] & select.POLLIN:
        request = bytearray(80)
        try:
            fcntl.ioctl(listener, RECEIVE, request)
        except OSError:
            continue
        identity, pid, _, number, _, _, *arguments = struct.unpack("QIIiIQ6Q", request)
        members.add(pid)
        try:
            error = Call(profile, members, pid, arguments).judge(*BY_NUMBER[number])
        except (OSError, OverflowError):
            error = 0  # A bad address or descriptor, which the kernel will refuse too.
        try:
            fcntl.ioctl(listener, SEND, struct.pack("QqiI", identity, 0, -error, 0 if error else 1))
        except OSError:
            continue


def _signed(number):
    return ctypes.c_int(number & 0xFFFFFFFF).value


class Call:
    def __init__(self, profile, members, pid, arguments):
        self.profile, self.members, self.pid, self.arguments = profile, members, pid, arguments

    def judge(self, kind, places):
        """0, or the error to fail with."""
        if kind == "missing":
            return errno.ENOSYS
        if any(self.arguments[name] == 0 for _, name in places):
            return 0
        self.flags = self.arguments[places[0][1] + 1] if places else 0
        return 0 if getattr(self, kind)(*(self._path(*place) for place in places)) else errno.EPERM

    def _memory(self, address, size):
        descriptor = os.open(f"/proc/{self.pid}/mem", os.O_RDONLY)
        try:
            return os.pread(descriptor, size, address)
        finally:
            os.close(descriptor)

    def _absolute(self, name, folder=HERE):
        if name.startswith("/"):
            return name
        return os.path.join(os.readlink(f"/proc/{self.pid}/{'cwd' if folder == HERE else f'fd/{folder}'}"), name)

    def _path(self, folder, name):
        """With the links in its folders resolved."""
        text = os.fsdecode(self._memory(self.arguments[name], 4096).partition(b"\0")[0])
        path = self._absolute(text, HERE if folder is None else _signed(self.arguments[folder]))
        if path.startswith(("/proc/", "/dev/")):
            return path
        above, last = os.path.split(path.rstrip("/") or "/")
        return os.path.normpath(os.path.join(os.path.realpath(above), last))

    def _follow(self, path):
        return os.path.realpath(path) if not path.startswith(("/proc/", "/dev/")) and os.path.islink(path) else path

    def _may(self, operation, path):
        return path.startswith(UNJUDGED) or self.profile.allows(operation, path)

    def open(self, path):
        path, access = path if self.flags & os.O_NOFOLLOW else self._follow(path), self.flags & os.O_ACCMODE
        if self.flags & os.O_PATH:
            return True
        if not os.path.lexists(path):
            return not self.flags & os.O_CREAT or self.create(path)
        may_read = access == os.O_WRONLY or self._may("file-read-data", path)
        return may_read and (access == os.O_RDONLY and not self.flags & os.O_TRUNC or self._may("file-write-data", path))

    def access(self, path):
        path, wanted = self._follow(path), {os.R_OK: "file-read-data", os.W_OK: "file-write-data"}
        return not os.path.exists(path) or all(self._may(name, path) for bit, name in wanted.items() if self.flags & bit)

    def write(self, path):
        return self._may("file-write-data", self._follow(path))

    # The kernel looks a path up before it asks the sandbox, so these report EEXIST and ENOENT as usual.
    def create(self, path):
        return os.path.lexists(path) or not os.path.isdir(os.path.dirname(path)) or self._may("file-write-create", path)

    def unlink(self, path):
        return not os.path.lexists(path) or self._may("file-write-unlink", path)

    def rename(self, old, new):
        return not os.path.lexists(old) or (self.unlink(old) and self.unlink(new) and self._may("file-write-create", new))

    def link(self, old, new):
        """A second name must not allow more than the first."""
        gains = (self._may(name, new) and not self._may(name, self._follow(old)) for name in ("file-write-data", "file-read-data"))
        return self.create(new) and not any(gains)

    def execute(self, path):
        # The simulation's commands are links to their code, and stand for files.
        while os.path.islink(path) and not os.readlink(path).startswith(("/System/Lab/", "/System/Linux/")):
            above, last = os.path.split(os.path.join(os.path.dirname(path), os.readlink(path)))
            if (following := os.path.join(os.path.realpath(above), last)) == path or not os.path.exists(following):
                return True
            path = following
        verdict = self.profile.decide("process-exec", path)
        return not os.path.exists(path) or verdict == "no-sandbox" or (verdict == "allow" and path not in SET_UID)

    def _address(self):
        data = self._memory(self.arguments[1], min(self.arguments[2] & 0xFFFFFFFF, 128))
        (family,) = struct.unpack_from("H", data)
        if family == socket.AF_UNIX:
            return os.path.realpath(self._absolute(os.fsdecode(data[2:].partition(b"\0")[0])))
        if family not in (socket.AF_INET, socket.AF_INET6):
            return None
        address = ipaddress.ip_address(data[4:8] if family == socket.AF_INET else data[8:24])
        return address.is_loopback or address.is_unspecified, int.from_bytes(data[2:4], "big")

    def connect(self):
        address = self._address()
        return address is None or str(address).startswith(UNJUDGED) or self.profile.allows("network-outbound", address)

    def bind(self):
        """A real Mac refuses `listen`, which comes next."""
        address = self._address()
        if isinstance(address, str):
            return self.create(address)
        return address is None or self.profile.allows("network-inbound", address)

    def signal(self):
        """A process group is not judged."""
        target = pid = _signed(self.arguments[0])
        while pid > 1 and pid not in self.members:
            with open(f"/proc/{pid}/stat") as file:
                pid = int(file.read().rpartition(")")[2].split()[1])
        return target <= 0 or self.profile.allows("signal", pid in self.members)
