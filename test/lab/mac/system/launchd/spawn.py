"""Starting processes, and learning that they ended."""

import os
import resource
import signal
from contextlib import suppress
from pathlib import Path

import lab

DEFAULT_PATH = "/usr/bin:/bin:/usr/sbin:/sbin"
CANNOT_SPAWN = 78
_on_exit = {}


def start(become_program, on_exit=None):
    """Runs `become_program` in a child with a session of its own. Returns its pid, and whether it reached exec."""
    failed, tell_failed = os.pipe()
    pid = os.fork()
    if pid == 0:
        try:
            signal.set_wakeup_fd(-1)
            for number in (signal.SIGPIPE, signal.SIGXFSZ, signal.SIGINT):
                signal.signal(number, signal.SIG_DFL)
            os.setsid()
            for descriptor in (0, 1, 2):
                _redirect(descriptor, "/dev/null", os.O_RDWR)
            become_program()
        finally:
            os.write(tell_failed, b".")
            os._exit(CANNOT_SPAWN)
    os.close(tell_failed)
    with open(failed, "rb") as pipe:
        started = not pipe.read()
    if on_exit:
        _on_exit[pid] = on_exit
    return pid, started


def reap():
    """As process 1 we inherit every orphan, too."""
    try:
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            _on_exit.pop(ended[0], lambda status: None)(ended[1])
    except ChildProcessError:
        pass


def send(pid, number):
    try:
        os.kill(pid, number)
    except ProcessLookupError:
        pass


def kill_descendants(label, but):
    """They are known by the variable that they inherited, since one that detached has launchd for its parent."""
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if f"XPC_SERVICE_NAME={label}".encode() in (process / "environ").read_bytes().split(b"\0"):
                if int(process.name) != but:
                    send(int(process.name), signal.SIGKILL)


def forget_session(pid):
    """Its number may come round again, for an SSH command."""
    Path(f"{lab.RUN}/sessions/{pid}").unlink(missing_ok=True)


def _redirect(descriptor, path, flags):
    os.dup2(os.open(path, flags, 0o644), descriptor)


def _limit_open_files(plist):
    ceiling = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    hard = min(plist.get("HardResourceLimits", {}).get("NumberOfFiles", ceiling), ceiling)
    soft = min(plist.get("SoftResourceLimits", {}).get("NumberOfFiles", 256), hard)
    resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))


def _find_program(definition):
    if "Program" in definition.plist or "/" in definition.program:
        return definition.program
    candidates = (f"{folder}/{definition.program}" for folder in DEFAULT_PATH.split(":"))
    return next(path for path in candidates if os.path.exists(path))


def become_job(definition, account, session_type):
    plist = definition.plist
    with open(f"{lab.RUN}/sessions/{os.getpid()}", "w") as file:
        file.write(f"{session_type}\n{definition.program}")
    account.enter()
    umask = plist.get("Umask", 0o22)
    os.umask(int(umask, 8) if isinstance(umask, str) else umask)
    os.chdir(plist.get("WorkingDirectory", "/"))
    _redirect(0, plist.get("StandardInPath", "/dev/null"), os.O_RDONLY)
    for descriptor, key in ((1, "StandardOutPath"), (2, "StandardErrorPath")):
        if key in plist:
            if lab.setting("createsLogFolders"):
                os.makedirs(os.path.dirname(plist[key]), exist_ok=True)
            _redirect(descriptor, plist[key], os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    environment = {"PATH": DEFAULT_PATH, "USER": account.name, "LOGNAME": account.name, "SHELL": account.shell}
    if lab.setting("jobsGetHome"):
        environment |= {"HOME": account.home, "TMPDIR": f"/var/folders/{account.name}/T/"}
    _limit_open_files(plist)
    os.execve(_find_program(definition), definition.arguments, environment | definition.environment)
