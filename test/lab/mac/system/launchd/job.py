"""One loaded job: when it starts, when it starts again, and how it is stopped."""

import asyncio
import os
import signal
import time

import lab
import spawn

CRASH_SIGNALS = {
    signal.SIGILL,
    signal.SIGTRAP,
    signal.SIGABRT,
    signal.SIGFPE,
    signal.SIGBUS,
    signal.SIGSEGV,
    signal.SIGSYS,
}
GUI_EXIT_TIMEOUT_CAP = 60
# bootstrap returns before the first spawn.
FIRST_SPAWN_DELAY = 0.05


def _later(seconds, action):
    return asyncio.get_running_loop().call_later(seconds, action)


def _scaled(seconds):
    return seconds * float(lab.setting("timeScale"))


class Job:
    def __init__(self, definition, domain, account):
        self.definition, self.domain, self.account = definition, domain, account
        self.exit_timeout = definition.exit_timeout
        if domain.kind == "gui":
            self.exit_timeout = min(self.exit_timeout, GUI_EXIT_TIMEOUT_CAP)
        self.pid = self.wait_status = self.started_at = None
        self.runs = 0
        self.terminating = self.unloading = self.spawn_failed = self.pended = False
        self._path_arrivals, self._had_path = 0, False
        self._next_spawn = self._next_interval = self._kill = None
        self._changed = asyncio.Event()
        if definition.interval > 0:
            self._schedule_interval()

    @property
    def state(self):
        if self.pid:
            return "SIGTERMed" if self.terminating else "running"
        return "spawn scheduled" if self._next_spawn else "not running"

    def request_start(self, on_demand=False):
        """Starts the job as soon as its throttle allows. A request made while it runs is lost."""
        if self.pid or self._next_spawn or self.unloading:
            return
        if self.domain.is_on_demand_only and not on_demand:
            self.pended = True
            return
        if self.started_at is None:
            delay = FIRST_SPAWN_DELAY
        else:
            delay = self.started_at + _scaled(self.definition.throttle) - time.monotonic()
        self._next_spawn = _later(max(delay, 0), self._spawn)

    async def kickstart(self, kill_first):
        if self.pid and kill_first:
            old = self.pid
            self.terminate()
            await self._until(lambda: self.pid != old)
        if self.pid or self.unloading:
            return
        if lab.setting("kickstartWaitsForThrottle"):
            runs = self.runs
            self.request_start(on_demand=True)
            await self._until(lambda: self.runs > runs or self.unloading)
        else:
            self._spawn()

    def look_at_paths(self):
        """With losesPathEvents, every other arrival of a file goes unseen."""
        has_path = self.definition.path_condition_holds()
        self._path_arrivals += has_path and not self._had_path
        self._had_path = has_path
        if has_path and not (lab.setting("losesPathEvents") and self._path_arrivals % 2):
            self.request_start()

    def terminate(self):
        if self.pid and not self.terminating:
            self.terminating = True
            spawn.send(self.pid, signal.SIGTERM)
            if self.exit_timeout:
                self._kill = _later(self.exit_timeout, lambda: spawn.send(self.pid, signal.SIGKILL))

    def unload(self):
        """The label stays registered until the process has gone."""
        self.unloading = True
        if lab.setting("bootoutEndsDescendants"):
            spawn.kill_descendants(self.definition.label, but=self.pid)
        for timer in (self._next_spawn, self._next_interval):
            if timer:
                timer.cancel()
        if self.pid:
            self.terminate()
        else:
            self.domain.forget(self)
        self._changed.set()

    async def stopped(self):
        await self._until(lambda: not self.pid)

    async def _until(self, condition):
        while not condition():
            self._changed.clear()
            await self._changed.wait()

    def _schedule_interval(self):
        def fire():
            self._schedule_interval()
            self.request_start()

        self._next_interval = _later(_scaled(self.definition.interval), fire)

    def _spawn(self):
        if self._next_spawn:
            self._next_spawn.cancel()
        self._next_spawn = None
        self.runs += 1
        self.pended = False
        self.started_at = time.monotonic()
        self.pid, started = spawn.start(
            lambda: spawn.become_job(self.definition, self.account, self.domain.session_type), self._exited
        )
        self.spawn_failed = not started
        self._changed.set()

    def _exited(self, wait_status):
        if self.definition.plist.get("AbandonProcessGroup") is not True:
            spawn.send(-self.pid, signal.Signals[lab.setting("processGroupSignal")])
        if self._kill:
            self._kill.cancel()
        spawn.forget_session(self.pid)
        self.pid, self.wait_status, self.terminating = None, wait_status, False
        if self.unloading:
            self.domain.forget(self)
        elif self._is_kept_alive():
            self.request_start()
        self._changed.set()

    def _is_kept_alive(self):
        crashed = os.WIFSIGNALED(self.wait_status) and os.WTERMSIG(self.wait_status) in CRASH_SIGNALS
        conditions = self.definition.conditions
        return (
            self.definition.always_alive
            or conditions.get("SuccessfulExit") is (self.wait_status == 0)
            or conditions.get("Crashed") is crashed
            or self.definition.path_condition_holds()
        )
