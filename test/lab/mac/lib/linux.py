"""The few Linux system calls that Python's library lacks."""

import ctypes
import os
import struct

NEW_MOUNTS, NEW_HOSTNAME, NEW_USERS, NEW_PIDS = 0x20000, 0x4000000, 0x10000000, 0x20000000
_BIND, _RECURSIVE, _PRIVATE = 0x1000, 0x4000, 0x40000
_libc = ctypes.CDLL(None, use_errno=True)


def call(name, *arguments):
    encoded = [os.fsencode(each) if isinstance(each, str) else each for each in arguments]
    if getattr(_libc, name)(*encoded) == -1:
        error = ctypes.get_errno()
        raise OSError(error, f"{name}{arguments}: {os.strerror(error)}")


def become(uid, gid, namespaces):
    """Enters new namespaces, in which the caller has these ids, and every capability until it execs."""
    maps = {"setgroups": "deny", "uid_map": f"{uid} {os.getuid()} 1", "gid_map": f"{gid} {os.getgid()} 1"}
    call("unshare", NEW_USERS | namespaces)
    for name, text in maps.items():
        with open(f"/proc/self/{name}", "w") as file:
            file.write(text)


def mount(kind, target, options=None):
    call("mount", kind, target, kind, ctypes.c_ulong(0), options)


def bind(source, target):
    call("mount", source, target, None, ctypes.c_ulong(_BIND | _RECURSIVE), None)


def bind_read_only(source, target):
    bind(source, target)
    mount_setattr, here, with_submounts, read_only = 442, -100, 0x8000, struct.pack("4Q", 1, 0, 0, 0)
    call("syscall", mount_setattr, here, target, with_submounts, read_only, ctypes.c_size_t(len(read_only)))


def keep_mounts_private():
    call("mount", None, "/", None, ctypes.c_ulong(_PRIVATE | _RECURSIVE), None)


def switch_root(folder):
    os.chdir(folder)
    call("pivot_root", ".", ".")
    call("umount2", ".", 2)  # MNT_DETACH
    os.chdir("/")


def drop_capabilities():
    call("capset", struct.pack("Ii", 0x20080522, 0), bytes(24))


def die_with_parent():
    call("prctl", 1, 9)  # PR_SET_PDEATHSIG, SIGKILL
