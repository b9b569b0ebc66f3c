"""A job's plist as it was when launchd imported it."""

import os
import plistlib

import lab
from errors import Refusal


def _as_list(value):
    return value if isinstance(value, list) else [value]


class Definition:
    def __init__(self, path):
        self.path = path
        try:
            with open(path, "rb") as file:
                self.plist = plist = dict(plistlib.load(file))
        except Exception as error:  # plistlib raises whatever its parsers raise
            raise Refusal(5) from error
        self.label = self._typed("Label", str, "")
        if not self.label:
            raise Refusal(110)
        self.arguments = self._typed("ProgramArguments", list, None) or [plist.get("Program")]
        self.program = plist.get("Program", self.arguments[0])
        if not all(isinstance(word, str) for word in [self.program, *self.arguments]):
            raise Refusal(111)
        if not plist.get("Program", "/").startswith("/"):
            raise Refusal(111)
        variables = self._typed("EnvironmentVariables", dict, {})
        self.environment = {name: value for name, value in variables.items() if isinstance(value, str)}
        self.environment["XPC_SERVICE_NAME"] = self.label
        self.session_types = _as_list(plist.get("LimitLoadToSessionType", "Aqua"))
        self.throttle = self._typed("ThrottleInterval", int, 10)
        self.exit_timeout = self._typed("ExitTimeOut", int, 5)
        self.interval = self._typed("StartInterval", int, 0)
        self.calendar = [
            {key: value for key, value in entry.items() if type(value) is int}
            for entry in _as_list(plist.get("StartCalendarInterval", []))
            if isinstance(entry, dict)
        ]
        self.always_alive = self._typed("KeepAlive", bool, False)
        self.conditions = self._typed("KeepAlive", dict, {})
        self.runs_at_load = (
            self._typed("RunAtLoad", bool, False)
            or self.always_alive
            or bool(self.conditions.keys() & {"SuccessfulExit", "Crashed"})
        )

    def _typed(self, key, kind, default):
        """A value of the wrong type counts as missing."""
        return self.plist[key] if type(self.plist.get(key)) is kind else default

    def check_files(self, owners):
        if lab.owner(self.path) not in owners or os.stat(self.path).st_mode & 0o022:
            raise Refusal(122)
        if os.path.exists(self.program) and "user.com.apple.quarantine" in os.listxattr(self.program):
            raise Refusal(155)

    def path_condition_holds(self):
        return any(os.path.exists(path) == wanted for path, wanted in self.conditions.get("PathState", {}).items())

    def is_due(self, moment):
        return any(_matches(entry, moment) for entry in self.calendar)


def _matches(entry, moment):
    clock = {"Minute": moment.tm_min, "Hour": moment.tm_hour, "Month": moment.tm_mon}
    weekday = (moment.tm_wday + 1) % 7
    days = {"Day": [moment.tm_mday], "Weekday": [weekday, weekday or 7]}
    day_matches = [entry[key] in accepted for key, accepted in days.items() if key in entry]
    return all(entry.get(key, value) == value for key, value in clock.items()) and any(day_matches or [True])
