"""A launchd domain: its jobs, its overrides, and what it agrees to load."""

import glob
import os
import plistlib

import lab
from definition import Definition
from errors import Refusal
from job import Job

SESSION_TYPES = {"gui": "Aqua", "user": "Background", "system": "System"}


class Overrides:
    """Labels switched on or off. A user's two domains share one file, which outlives plists and reboots."""

    def __init__(self, uid):
        self._path = f"/private/var/db/com.apple.xpc.launchd/disabled{'' if uid is None else f'.{uid}'}.plist"

    def read(self):
        if not os.path.exists(self._path):
            return {}
        with open(self._path, "rb") as file:
            return plistlib.load(file)

    def set(self, label, disabled):
        overrides = self.read() | {label: disabled}
        with open(self._path, "wb") as file:
            plistlib.dump(overrides, file)


def _is_switched_off(label):
    """In Login Items, which launchctl can neither see nor change."""
    return os.path.exists(f"{lab.STATE}/login-items-off/{label}")


class Domain:
    def __init__(self, kind, account, accounts):
        self.kind, self.account, self._accounts = kind, account, accounts
        self.name = "system" if kind == "system" else f"{kind}/{account.uid}"
        self.session_type = SESSION_TYPES[kind]
        self.overrides = Overrides(None if kind == "system" else account.uid)
        self.jobs = {}
        self.tearing_down = False

    @property
    def is_on_demand_only(self):
        return self.kind == "gui" and bool(lab.setting("onDemandOnly"))

    def load(self, path, start=True):
        if self.tearing_down:
            raise Refusal(124)
        definition = Definition(path)
        may_be_own = self.kind != "system" and not path.startswith("/Library/")
        definition.check_files({"root", self.account.name} if may_be_own else {"root"})
        if self.kind != "system" and self.session_type not in definition.session_types:
            raise Refusal(134)
        if loaded := self.jobs.get(definition.label):
            raise Refusal(37 if loaded.unloading else 5)
        if self.overrides.read().get(definition.label, definition.plist.get("Disabled") is True):
            raise Refusal(119)
        if _is_switched_off(definition.label):
            raise Refusal(5)
        # An unknown UserName loads, and then fails to spawn.
        account = (
            self._accounts.get(definition.plist.get("UserName", "root")) if self.kind == "system" else self.account
        )
        job = self.jobs[definition.label] = Job(definition, self, account)
        if start and definition.runs_at_load:
            job.request_start()

    def load_folders(self, *folders):
        for folder in folders:
            for path in sorted(glob.glob(f"{folder}/*.plist")):
                try:
                    self.load(path)
                except Refusal:
                    pass  # At boot and login there is nobody to tell.

    def forget(self, job):
        if self.jobs.get(job.definition.label) is job:
            del self.jobs[job.definition.label]

    async def tear_down(self):
        self.tearing_down = True
        jobs = list(self.jobs.values())
        for job in jobs:
            job.unload()
        for job in jobs:
            await job.stopped()
        self.tearing_down = False
