"""Powers a Mac on: gives its disk folder namespaces of its own, and starts launchd there as process 1.

Usage: boot.py DISK HOSTNAME BINDS, where BINDS is JSON that maps paths on the Mac to paths on this machine.
"""

import json
import os
import socket
import sys

sys.path.insert(0, os.path.join(os.path.dirname(__file__), "../lib"))
import linux

# launchd and sshd run as this id. Every account, root too, is a user namespace nested in theirs.
SERVICE_ID = 75


def mount_disk(disk, binds):
    linux.keep_mounts_private()
    linux.bind(disk, disk)
    for target, source in binds.items():
        linux.bind_read_only(source, disk + target)
    linux.mount("proc", f"{disk}/proc")
    # A Mac has no Linux boot id, and tests that run as root must not reach the kernel's switches.
    linux.bind_read_only(f"{disk}/private/var/empty", f"{disk}/proc/sys")
    if os.path.exists(f"{disk}/proc/sysrq-trigger"):
        linux.bind_read_only("/dev/null", f"{disk}/proc/sysrq-trigger")
    linux.mount("devpts", f"{disk}/dev/pts", "newinstance,ptmxmode=0666")
    for emptied_at_boot in ("/dev/shm", "/private/var/run"):
        linux.mount("tmpfs", disk + emptied_at_boot, "mode=0755")
    linux.switch_root(disk)


def main(disk, hostname, binds):
    linux.become(SERVICE_ID, SERVICE_ID, linux.NEW_MOUNTS | linux.NEW_PIDS | linux.NEW_HOSTNAME)
    launchd = os.fork()
    if launchd:
        sys.exit(os.waitstatus_to_exitcode(os.waitpid(launchd, 0)[1]))
    linux.die_with_parent()
    socket.sethostname(hostname)
    mount_disk(disk, json.loads(binds))
    python = "/System/Linux/bin/python3"
    os.execve(
        python, [python, "-BS", "/System/Lab/system/launchd"], {"PYTHONPATH": "/System/Lab/lib", "PYTHONUTF8": "1"}
    )


main(*sys.argv[1:])
