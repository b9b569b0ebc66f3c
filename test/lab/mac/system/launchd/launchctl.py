"""launchctl's verbs. The command itself only carries its arguments here and the answer back."""

import inspect
import os
import re
import signal

import lab
import printing
import spawn
from definition import Definition
from domain import Overrides
from errors import TEXTS, Refusal

USAGE = 64
FAILURE_PREFIXES = {
    "bootstrap": "Bootstrap failed",
    "bootout": "Boot-out failed",
    "print": "Could not print domain",
    "kickstart": "Could not kickstart service",
    "enable": "Could not enable service",
    "disable": "Could not disable service",
}


class Call:
    """One run of launchctl. Each `do_` method is a verb, and returns what to print."""

    def __init__(self, mac, uid, session_type, folder):
        self.mac, self.uid, self.session_type, self.folder = mac, uid, session_type, folder
        self.flags, self.warnings = set(), []

    async def run(self, verb="help", *words):
        """Returns the exit status, stdout and stderr."""
        self.flags = {word for word in words if re.fullmatch(r"-[a-z]+|--wait", word)}
        operands = [word for word in words if word not in self.flags]
        action = getattr(self, "do_" + verb.replace("-", "_"), None)
        if not action:
            return 1, "", f"Unrecognized subcommand: {verb}"
        try:
            inspect.signature(action).bind(*operands)
        except TypeError:
            return USAGE, "", f"Usage: launchctl {verb} <target>"
        try:
            return 0, await action(*operands) or "", "\n".join(self.warnings)
        except Refusal as refusal:
            return refusal.code, "", refusal.message or f"{FAILURE_PREFIXES.get(verb, 'Failed')}: {refusal}"

    def _has(self, letter):
        return any(letter in flag for flag in self.flags if not flag.startswith("--"))

    def _parse(self, target, changing):
        match = re.fullmatch(r"(?:system|(gui|user)/(\d+))(?:/(.*))?", target)
        if not match:
            raise Refusal(USAGE, "Unrecognized target specifier.")
        kind, uid, label = match[1] or "system", match[2] and int(match[2]), match[3]
        if changing and self.uid not in (0, uid):
            raise Refusal(1)
        return kind, uid, label

    def _domain(self, target, changing=True):
        kind, uid, label = self._parse(target, changing)
        if domain := self.mac.domains.get(kind if uid is None else f"{kind}/{uid}"):
            return domain, label
        if f"user/{uid}" in self.mac.domains and (changing or lab.setting("printWithoutLogin") == "125"):
            raise Refusal(125)
        raise Refusal(112, f"Bad request.\nCould not find domain for {_describe(kind, uid)}")

    def _job(self, target, changing=True):
        domain, label = self._domain(target, changing)
        if not label:
            raise Refusal(USAGE, "Unrecognized target specifier.")
        if label not in domain.jobs:
            where = _describe(domain.kind, domain.account.uid)
            raise Refusal(113, f'Bad request.\nCould not find service "{label}" in domain for {where}')
        return domain.jobs[label]

    def _legacy_domain(self):
        """The old verbs name no domain. They take the console's, if it is the caller's."""
        names = ["system"] if self.uid == 0 else [f"gui/{self.uid}", f"user/{self.uid}"]
        return next(self.mac.domains[name] for name in names if name in self.mac.domains)

    def _path(self, path):
        return os.path.realpath(os.path.join(self.folder, path))

    def _as_bootstrap_reports(self, refusal, path):
        vague = {
            1: True,
            37: lab.setting("bootstrapWhileStopping") == "5",
            119: self.uid != 0 and lab.setting("bootstrapWhenDisabled") == "5",
            122: self.uid != 0 and lab.setting("hidesLoadErrors"),
            134: self.uid != 0 and lab.setting("hidesLoadErrors"),
            125: lab.setting("bootstrapWithoutLogin") == "5",
        }
        if refusal.code == 5 or vague.get(refusal.code):
            advice = "\nTry re-running the command as root for richer errors." if self.uid else ""
            return Refusal(5, f"Bootstrap failed: {Refusal(5)}{advice}")
        if refusal.code in (119, 122, 134):
            return Refusal(refusal.code, f"{path}: {TEXTS[refusal.code]}\nBootstrap failed: {refusal}")
        return refusal

    async def do_bootstrap(self, target, first_path, *more_paths):
        for path in map(self._path, (first_path, *more_paths)):
            try:
                self._domain(target)[0].load(path, start=not lab.setting("bootstrapLeavesJobWaiting"))
            except Refusal as refusal:
                raise self._as_bootstrap_reports(refusal, path) from None

    async def do_bootout(self, target, path=None):
        if "--wait" in self.flags and lab.macos_major() < 26:
            raise Refusal(USAGE, "Unrecognized target specifier.")
        domain, label = self._domain(target)
        if path is not None:
            label = Definition(self._path(path)).label
        if not label:
            return await self.mac.remove_domain(domain)
        job = domain.jobs.get(label)
        if not job:
            raise Refusal(3)
        was_stopping = job.unloading
        job.unload()
        if "--wait" in self.flags:
            await job.stopped()
        elif was_stopping or (job.pid and lab.setting("bootoutWhileRunning") == "36"):
            raise Refusal(36)

    async def do_kickstart(self, target):
        job = self._job(target)
        if job.unloading:
            raise Refusal(37)
        await job.kickstart(kill_first=self._has("k"))
        return str(job.pid) if self._has("p") else None

    async def do_kill(self, name, target):
        names = {str(each.value): each for each in signal.Signals} | {each.name[3:]: each for each in signal.Signals}
        number = names.get(name.upper().removeprefix("SIG"))
        if not number:
            raise Refusal(USAGE, "Usage: launchctl kill <signal-number|signal-name> <service-target>")
        job = self._job(target)
        if not job.pid:
            raise Refusal(3, "No process to signal.")
        spawn.send(job.pid, number)

    def _overrides(self, target, changing):
        _, uid, label = self._parse(target, changing)
        if lab.setting("overridesNeedLogin"):
            self._domain(target, changing)
        if changing and not label:
            raise Refusal(USAGE, "Unrecognized target specifier.")
        return Overrides(uid), label

    async def do_enable(self, target):
        overrides, label = self._overrides(target, changing=True)
        overrides.set(label, disabled=False)

    async def do_disable(self, target):
        overrides, label = self._overrides(target, changing=True)
        overrides.set(label, disabled=True)
        domain = self.mac.domains.get(target.removesuffix(f"/{label}"))
        if lab.setting("disableStopsJob") and domain and label in domain.jobs:
            domain.jobs[label].unload()

    async def do_print_disabled(self, target):
        return printing.disabled(self._overrides(target, changing=False)[0])

    async def do_print(self, target):
        domain, label = self._domain(target, changing=False)
        return printing.service(self._job(target, changing=False)) if label else printing.domain(domain)

    async def do_list(self, label=None):
        jobs = self._legacy_domain().jobs
        if label is None:
            return printing.table(jobs)
        if label not in jobs:
            raise Refusal(113, f'Could not find service "{label}" in domain for port')
        return printing.legacy_service(jobs[label])

    async def do_load(self, path):
        domain, path = self._legacy_domain(), self._path(path)
        try:
            if self._has("w"):
                domain.overrides.set(Definition(path).label, disabled=False)
            domain.load(path)
        except Refusal:
            self.warnings.append(f"Load failed: {Refusal(5)}")

    async def do_unload(self, path):
        domain = self._legacy_domain()
        try:
            label = Definition(self._path(path)).label
            if self._has("w"):
                domain.overrides.set(label, disabled=True)
            await self.do_bootout(f"{domain.name}/{label}")
        except Refusal:
            self.warnings.append(f"Unload failed: {Refusal(5)}")

    async def do_managername(self):
        return self.session_type

    async def do_manageruid(self):
        return str(self.uid)

    async def do_error(self, code):
        return f"{code}: {TEXTS.get(int(code)) or os.strerror(int(code))}"

    async def do_reboot(self, kind="system"):
        if self.uid != 0:
            raise Refusal(1)
        self.mac.begin_shutdown(restart=kind != "halt")


def _describe(kind, uid):
    return {"system": "system", "gui": f"user gui: {uid}", "user": f"uid: {uid}"}[kind]
