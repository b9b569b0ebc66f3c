"""A container: its own mounts, process ids and variables. Its Linux is the /usr of wherever the engine runs."""

import os
import signal
import sys

import linux

NEW_NETWORK = 0x40000000
SYSTEM = ["usr", "bin", "sbin", "lib", "lib64", "etc/ld.so.cache", "etc/ssl", "etc/hosts", "etc/alternatives"]
DEVICES = ["null", "zero", "random", "urandom"]
# As upstream's Dockerfile sets them.
IMAGE_ENV = {
    "PATH": "/opt/hermes/bin:/opt/hermes/.venv/bin:/opt/data/.local/bin:/usr/local/bin:/usr/bin:/bin",
    "HERMES_HOME": "/opt/data",
    "HERMES_WRITE_SAFE_ROOT": "/opt/data",
    "HERMES_DISABLE_LAZY_INSTALLS": "1",
    "PYTHONUNBUFFERED": "1",
    "PYTHONDONTWRITEBYTECODE": "1",
}
IMAGE_ENTRYPOINT = "/opt/hermes/docker/entrypoint-dispatch.sh"


def start(request, image, root, streams, neighbour, shares_network):
    """Returns the pid of the container's first process, as the engine sees it."""
    if neighbour:
        linux.call("setns", os.open(f"/proc/{neighbour}/ns/pid", os.O_RDONLY), 0)
    else:
        linux.call("unshare", linux.NEW_PIDS)
    if pid := os.fork():
        return pid
    try:
        os.setsid()
        for number, descriptor in enumerate(streams):
            os.dup2(descriptor, number)
        linux.call("unshare", linux.NEW_MOUNTS | (0 if shares_network else NEW_NETWORK))
        build_root(root, image, request["mount"])
        os.closerange(3, 256)
        become(*map(int, (request["user"] or "0:0").split(":")))
        os.chdir(request["workdir"] or "/opt/hermes")
        if request["init"] and not neighbour:
            fork_under_init()
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        program = request["entrypoint"] or IMAGE_ENTRYPOINT
        os.execvpe(program, [program, *request["operands"][1:]], {**IMAGE_ENV, **request["env"]})
    except OSError as error:
        print(f"docker: Error response from daemon: OCI runtime create failed: {error}", file=sys.stderr, flush=True)
    finally:
        os._exit(127)


def build_root(root, image, mounts):
    os.umask(0o022)
    linux.keep_mounts_private()
    linux.mount("tmpfs", root, "mode=755")

    def place(source, target, bind=linux.bind):
        os.makedirs(root + (target if os.path.isdir(source) else os.path.dirname(target)), exist_ok=True)
        if not os.path.isdir(source):
            open(root + target, "w").close()
        bind(source, root + target)

    for path in (f"/{name}" for name in SYSTEM):
        if os.path.exists(path):
            place(path, path, linux.bind_read_only)
    for name in DEVICES:
        place(f"/dev/{name}", f"/dev/{name}")
    place(image, "/opt/hermes", linux.bind_read_only)
    for folder in ("proc", "tmp", "dev/shm", "opt/data"):
        os.makedirs(f"{root}/{folder}")
    for folder in ("tmp", "dev/shm"):
        os.chmod(f"{root}/{folder}", 0o1777)
    linux.mount("proc", f"{root}/proc")
    os.symlink("/proc/self/fd", f"{root}/dev/fd")
    for path, text in {".dockerenv": "", "etc/passwd": "root:x:0:0::/root:/bin/sh\nhermes:x:10000:10000::/opt/data:/bin/sh\n"}.items():
        with open(f"{root}/{path}", "w") as file:
            file.write(text)
    for mount in sorted(mounts, key=lambda mount: mount["target"]):
        place(mount["real"], mount["target"], linux.bind_read_only if mount.get("readonly") == "true" else linux.bind)
    linux.switch_root(root)


def become(uid, gid):
    """A virtual machine's shared folders belong to whoever asks, which one mapped id imitates."""
    linux.become(uid, gid, 0)
    linux.die_with_parent()


def fork_under_init():
    """Returns in the child. The parent passes signals on, reaps orphans, and ends as the child does."""
    signal.pthread_sigmask(signal.SIG_SETMASK, signal.valid_signals())
    child = os.fork()
    if not child:
        signal.pthread_sigmask(signal.SIG_SETMASK, [])
        return
    while True:
        number = signal.sigwait(signal.valid_signals())
        if number != signal.SIGCHLD:
            os.kill(child, number)
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if ended[0] == child:
                os._exit(exit_code(ended[1]))


def exit_code(status):
    code = os.waitstatus_to_exitcode(status)
    return code if code >= 0 else 128 - code
