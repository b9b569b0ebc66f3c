"""Accounts. Each is a user namespace, for its uid, and a mount namespace, for what it may write."""

import os
from dataclasses import dataclass, field

import lab
import linux

SYSTEM_FOLDERS = ["/Library", "/bin", "/sbin", "/usr", "/opt", "/private/etc", "/private/var/db", "/private/var/log"]


@dataclass
class Account:
    name: str
    uid: int
    gid: int
    home: str
    shell: str
    namespaces: list = field(default_factory=list)

    def enter(self):
        for descriptor in self.namespaces:
            linux.call("setns", descriptor, 0)
        if self.uid != 0:
            linux.drop_capabilities()


def _read_only_folders(account):
    # root and the admin login, whose sudo keeps its mounts, are held back by file modes alone.
    if account.name != lab.setting("user"):
        return []
    applications = [] if lab.setting("administrator") else ["/Applications"]
    return [*SYSTEM_FOLDERS, *applications, "/Users/admin", "/private/var/root"]


def _make_namespaces(account):
    """A child makes them, and lives only until we hold them open."""
    (made, tell_made), (held, tell_held) = os.pipe(), os.pipe()
    child = os.fork()
    if child == 0:
        linux.become(account.uid, account.gid, linux.NEW_MOUNTS)
        linux.bind_read_only("/private/etc/master.passwd", "/private/etc/passwd")
        for folder in _read_only_folders(account):
            linux.bind_read_only(folder, folder)
        os.write(tell_made, b".")
        os.read(held, 1)
        os._exit(0)
    os.close(tell_made)
    if not os.read(made, 1):
        raise OSError(f"could not make the namespaces of {account.name}")
    for kind in ("user", "mnt"):
        descriptor = os.open(f"/proc/{child}/ns/{kind}", os.O_RDONLY)
        account.namespaces.append(descriptor)
        os.symlink(f"/proc/1/fd/{descriptor}", f"{lab.RUN}/accounts/{account.name}.{kind}")
    os.write(tell_held, b".")
    os.waitpid(child, 0)
    for descriptor in (made, held, tell_held):
        os.close(descriptor)


def load():
    with open("/private/etc/master.passwd") as file:
        rows = [line.rstrip("\n").split(":") for line in file]
    accounts = {name: Account(name, int(uid), int(gid), home, shell) for name, _, uid, gid, _, home, shell in rows}
    for account in accounts.values():
        _make_namespaces(account)
    return accounts


def uid_of(pid):
    with open(f"/proc/{pid}/uid_map") as file:
        return int(file.read().split()[0])
