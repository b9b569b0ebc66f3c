"""The layouts of launchctl's print, print-disabled and list."""

import os
import signal

import lab
from spawn import DEFAULT_PATH

SYSEXITS = {getattr(os, name): name for name in dir(os) if name.startswith("EX_") and name != "EX_OK"}


def _block(title, lines):
    return [f"{title} = {{", *(f"\t{line}" if line else "" for line in lines), "}"]


def _pairs(values):
    return [f"{name} => {value}" for name, value in values.items()]


def _last_exit(job):
    if job.wait_status is None:
        return ["last exit code = (never exited)"]
    code = os.waitstatus_to_exitcode(job.wait_status)
    if code >= 0:
        return [f"last exit code = {code}" + (f": {SYSEXITS[code]}" if code in SYSEXITS else "")]
    if lab.setting("printsExitReason"):
        return ["last exit reason = OS_REASON_SIGNAL"]
    return [f"last terminating signal = {signal.strsignal(-code)}: {-code}"]


def _triggers(definition):
    lines = []
    for number, entry in enumerate(definition.calendar):
        descriptor = _block("descriptor", [f'"{key}" => {value}' for key, value in entry.items()])
        fields = ["keepalive = 0", f"service = {definition.label}", "stream = com.apple.launchd.calendarinterval"]
        lines += [f"{definition.label}.{268435456 + number} => {{", *(f"\t{line}" for line in fields + descriptor), "}"]
    return [*_block("event triggers", lines), ""] if lines else []


def service(job):
    definition, domain = job.definition, job.domain

    def optional(title, key):
        return [f"{title} = {definition.plist[key]}"] if key in definition.plist else []

    added = {"OSLogRateLimit": "64"} if lab.setting("addsVariables") else {}
    lines = [
        f"active count = {1 if job.pid else 0}",
        f"path = {definition.path}",
        f"type = {'LaunchDaemon' if domain.kind == 'system' else 'LaunchAgent'}",
        f"state = {job.state}",
        "",
        f"program = {definition.program}",
        *_block("arguments", definition.arguments),
        "",
        *optional("working directory", "WorkingDirectory"),
        *optional("stdout path", "StandardOutPath"),
        *optional("stderr path", "StandardErrorPath"),
        *_block("default environment", _pairs({"PATH": DEFAULT_PATH})),
        "",
        *_block("environment", _pairs(added | definition.environment)),
        "",
        f"domain = {domain.name}" + (" [100012]" if domain.kind == "gui" else ""),
        *(optional("username", "UserName") if domain.kind == "system" else []),
        f"minimum runtime = {definition.throttle}",
        f"exit timeout = {job.exit_timeout}",
        f"runs = {job.runs}",
        *([f"pid = {job.pid}", "immediate reason = speculative"] if job.pid else []),
        *(["pended nondemand spawn = speculative"] if job.pended else []),
        *_last_exit(job),
        "",
        *_triggers(definition),
        *_block("resource coalition", ["state = active"]),
        *([f"run interval = {definition.interval} seconds"] if definition.interval else []),
        *(["job state = spawn failed"] if job.spawn_failed else []),
    ]
    return "\n".join(_block(f"{domain.name}/{definition.label}", lines))


def _last_status(job):
    return os.waitstatus_to_exitcode(job.wait_status or 0)


def _overrides(overrides):
    words = ("false", "true") if lab.setting("printsDisabledAsBoolean") else ("enabled", "disabled")
    return _block("disabled services", [f'"{label}" => {words[off]}' for label, off in overrides.read().items()])


def disabled(overrides):
    return "\n" + "\n".join(f"\t{line}" for line in _overrides(overrides))


def domain(domain):
    services = [f"{job.pid or 0:8} {_last_status(job):6} \t{label}" for label, job in domain.jobs.items()]
    mode = f"on-demand count = {int(domain.is_on_demand_only)}"
    lines = [f"type = {domain.kind}", mode, f"session = {domain.session_type}", "", *_block("services", services), ""]
    return "\n".join(_block(domain.name, lines + _overrides(domain.overrides)))


def table(jobs):
    return "\n".join(
        ["PID\tStatus\tLabel", *(f"{job.pid or '-'}\t{_last_status(job)}\t{label}" for label, job in jobs.items())]
    )


def legacy_service(job):
    fields = {
        "LimitLoadToSessionType": f'"{job.domain.session_type}"',
        "Label": f'"{job.definition.label}"',
        "LastExitStatus": job.wait_status or 0,
        **({"PID": job.pid} if job.pid else {}),
        "Program": f'"{job.definition.program}"',
    }
    return "\n".join(["{", *(f'\t"{key}" = {value};' for key, value in fields.items()), "};"])
