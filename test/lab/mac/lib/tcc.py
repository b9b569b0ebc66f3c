"""The privacy databases."""

import os
import sqlite3
from contextlib import closing

import lab
import requirement
import signing

SYSTEM_SERVICES = {"SystemPolicyAllFiles", "ScreenCapture", "Accessibility", "PostEvent", "ListenEvent"}
USER_SERVICES = {"AppleEvents", "Microphone", "Camera", "SystemPolicyAppBundles"} | {
    f"SystemPolicy{name}Folder" for name in ("Desktop", "Documents", "Downloads")
}
DENIED, ALLOWED = 0, 2
SCHEMA = """CREATE TABLE IF NOT EXISTS access (
    service TEXT NOT NULL, client TEXT NOT NULL, client_type INTEGER NOT NULL, auth_value INTEGER NOT NULL,
    auth_reason INTEGER NOT NULL DEFAULT 4, auth_version INTEGER NOT NULL DEFAULT 1, csreq BLOB, policy_id INTEGER,
    indirect_object_identifier_type INTEGER, indirect_object_identifier TEXT NOT NULL DEFAULT 'UNUSED',
    indirect_object_code_identity BLOB, flags INTEGER DEFAULT 0,
    last_modified INTEGER NOT NULL DEFAULT (CAST(strftime('%s', 'now') AS INTEGER)),
    PRIMARY KEY (service, client, client_type, indirect_object_identifier))"""


def query(service, statement, *values):
    """Runs a statement on the database that holds `service`, which is its first parameter."""
    if service not in SYSTEM_SERVICES | USER_SERVICES:
        raise ValueError(f"there is no service {service}")
    path = f"{lab.STATE}/tcc/TCC.db" if service in SYSTEM_SERVICES else f"{lab.STATE}/tcc-user/TCC.db"
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("PRAGMA synchronous = OFF")
        database.execute(SCHEMA)
        return database.execute(statement, (f"kTCCService{service}", *values)).fetchall()


def _client(code):
    """An app is known by its bundle id, and anything else by its path, with links followed."""
    if code.bundle:
        return code.info["CFBundleIdentifier"], 0
    path = os.path.join(os.path.realpath(os.path.dirname(code.path)), code.name)
    # Links into /System stand for files that a Mac has in place.
    while os.path.islink(path) and not os.readlink(path).startswith("/System/"):
        target = os.path.join(os.path.dirname(path), os.readlink(path))
        path = os.path.join(os.path.realpath(os.path.dirname(target)), os.path.basename(target))
    return path, 1


def decide(service, client, allowed):
    code = signing.Code(client)
    signature = code.signature()
    blob = signature and requirement.as_blob(signing.designated_requirement(signature))
    statement = "REPLACE INTO access (service, client, client_type, auth_value, csreq) VALUES (?, ?, ?, ?, ?)"
    query(service, statement, *_client(code), ALLOWED if allowed else DENIED, blob)


def is_allowed(service, client):
    try:
        code = signing.Code(client)
        rows = query(
            service, "SELECT csreq FROM access WHERE service = ? AND client = ? AND auth_value = 2", _client(code)[0]
        )
        return any(not blob or requirement.is_met(requirement.from_blob(blob), code.verify()) for (blob,) in rows)
    except signing.CodeError:
        return False


def caller_has_full_disk_access():
    """A job answers for itself. Everything over SSH counts as sshd."""
    program = lab.session()[1]
    return is_allowed("SystemPolicyAllFiles", program) if program else bool(lab.setting("fullDiskAccess"))
