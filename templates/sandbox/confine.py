"""Confines this process with the kernel's namespaces and Landlock, proves that from inside, and becomes a program.

    run REQUEST SERVICE PROGRAM...   SERVICE names the record that is left for `status`, or is - for none
    check REQUEST                    writes nothing, and prints why `run` would fail
    mend                             protects again what was replaced from outside since the recorded services started

REQUEST is JSON, made by components/sandbox/namespaces.ts. In a path, %t is the account's folder in /run/user.

    read, write, hide, scratch   paths that are read-only, writable, covered, or empty and private. The longest decides
    substitutes                  folders that show another folder in their place
    sift                         folders that keep only the entries that they have now, less the hidden ones
    folders, files               made if they are missing, since only what exists can be mounted on
    distrust                     paths that are refused if a link leads them to something protected
"""

import ctypes
import errno
import json
import os
import pwd
import sys

NEW_MOUNTS, NEW_USER, NEW_NETWORK = 0x20000, 0x10000000, 0x40000000
# These have the same number on every architecture, and no wrapper in older C libraries.
OPEN_TREE, MOVE_MOUNT, MOUNT_SETATTR, LANDLOCK_CREATE, LANDLOCK_RESTRICT = 428, 429, 442, 444, 446
AT_CWD, AT_NO_FOLLOW, AT_EMPTY_PATH, AT_RECURSIVE = -100, 0x100, 0x1000, 0x8000
CLONE_TREE, FROM_DESCRIPTOR, READ_ONLY, NO_PROPAGATION, NO_SETUID_OR_DEVICES = 1, 4, 1, 1 << 18, 6
NO_NEW_PRIVILEGES, SCOPE_SOCKETS_AND_SIGNALS, SIGPIPE, SIGXFSZ = 38, 3, 13, 25

START_UP_FILES = {
    "bash": [".bashrc", ".bash_profile", ".bash_logout", ".bash_aliases"],
    "zsh": [".zshenv", ".zprofile", ".zshrc", ".zlogin", ".zlogout"],
    "csh": [".cshrc", ".tcshrc", ".login"],
    "tcsh": [".cshrc", ".tcshrc", ".login"],
}
# A shell reads only the first of these that it finds.
SHADOWED = {".bash_profile": (".", [".bash_login", ".profile"]), ".tcshrc": ("source", [".cshrc"])}
SWITCHES = {
    "kernel.apparmor_restrict_unprivileged_userns": ("1", "0"),
    "kernel.unprivileged_userns_clone": ("0", "1"),
    "user.max_user_namespaces": ("0", "15000"),
}

libc = ctypes.CDLL(None, use_errno=True)
uid, gid = os.getuid(), os.getgid()
runtime = f"/run/user/{uid}"
records = f"{runtime}/hermes-fleet"


class PathError(Exception):
    pass


def call(what, function, *values):
    def convert(value):
        return os.fsencode(value) if isinstance(value, str) else ctypes.c_long(value) if isinstance(value, int) else value

    result = function(*map(convert, values))
    if result < 0:
        raise OSError(ctypes.get_errno(), f"{what}: {os.strerror(ctypes.get_errno())}")
    return result


def seal(descriptor, path, flags=0, propagation=0):
    settings = (ctypes.c_uint64 * 4)(READ_ONLY, 0, propagation, 0)
    call(f"making {path or 'a mount'} read-only", libc.syscall, MOUNT_SETATTR, descriptor, path, flags, settings, 32)


def clone(path):
    flags = CLONE_TREE | os.O_CLOEXEC | AT_RECURSIVE | AT_NO_FOLLOW
    return call(f"binding {path}", libc.syscall, OPEN_TREE, AT_CWD, path, flags)


def attach(tree, path, read_only=False):
    if read_only:
        seal(tree, "", AT_EMPTY_PATH | AT_RECURSIVE)
    call(f"mounting on {path}", libc.syscall, MOVE_MOUNT, tree, "", AT_CWD, path, FROM_DESCRIPTOR)
    os.close(tree)


def mount_empty(path):
    call(f"mounting on {path}", libc.mount, "tmpfs", path, "tmpfs", NO_SETUID_OR_DEVICES, "mode=700")


def cover(path):
    if os.path.isdir(path):
        mount_empty(path)
        seal(AT_CWD, path)
    else:
        attach(clone("/dev/null"), path, read_only=True)


def read_text(path):
    with open(path, encoding="utf-8", errors="surrogateescape") as file:
        return file.read()


def write_text(path, text, mode="w"):
    with open(path, mode, encoding="utf-8", errors="surrogateescape") as file:
        file.write(text)


def within(path, folder):
    return f"{path}/".startswith(folder.rstrip("/") + "/")


def expand(paths):
    """A part that is just * stands for every name in its folder."""
    for path in paths:
        folder, star, rest = (runtime + path[2:] if path.startswith("%t") else path).partition("/*/")
        if not star:
            yield folder
        elif os.path.isdir(folder):
            yield from expand(f"{folder}/{name}/{rest}" for name in os.listdir(folder) if os.path.isdir(f"{folder}/{name}"))


def resolve(path, passed):
    """Returns the real path, and adds each folder and link on the way to `passed`."""
    real, parts, links = "/", path.split("/"), 0
    while parts:
        step = os.path.normpath(os.path.join(real, parts.pop(0)))
        passed.add(step)
        if not os.path.islink(step):
            real = step
            continue
        if (links := links + 1) > 40:
            raise PathError(f"{path} is a loop of links")
        target = os.readlink(step)
        real, parts = "/" if target.startswith("/") else real, target.split("/") + parts
    return real


def refuse_bad_links(request):
    protected = {path: resolve(path, set()) for path in expand(request["read"] + request["hide"])}
    for path in expand(request["distrust"]):
        real = resolve(path, set())
        for other, other_real in protected.items():
            if (within(real, other_real) or within(other_real, real)) and not (within(path, other) or within(other, path)):
                raise PathError(f"{path} is a link that leads to {real}, which would undo the protection of {other}")
    for source in request["substitutes"].values():
        if os.path.islink(source):
            raise PathError(f"{source} must be a folder, and is a link")


def make_missing(request):
    folders, texts = [*expand(request["folders"]), *request["substitutes"].values()], dict.fromkeys(expand(request["files"]), "")
    if home := request.get("reserveStartUpFilesIn"):
        shell = os.path.basename(pwd.getpwuid(uid).pw_shell)
        folders += [f"{home}/.config/fish"] if shell == "fish" else []
        for name in [".profile", ".pam_environment", *START_UP_FILES.get(shell, [])]:
            verb, others = SHADOWED.get(name, ("", []))
            other = next((one for one in others if os.path.exists(f"{home}/{one}")), others[-1] if others else None)
            texts[f"{home}/{name}"] = f"# Made by hermes-fleet, so that the agent cannot.\n{verb} ~/{other}\n" if other else ""
    mask = os.umask(0o077)
    for path in [*folders, *texts]:
        try:
            if os.path.lexists(path):
                continue
            if path not in texts:
                os.makedirs(path)
                continue
            # Whole or not at all: an empty .bash_profile would switch .profile off.
            draft = f"{path}.{os.getpid()}"
            try:
                write_text(draft, texts[path], "x")
                os.link(draft, path)
            finally:
                os.unlink(draft)
        except OSError:
            # Another start has made it, or the account cannot, and then neither can the agent.
            continue
    os.umask(mask)


def ssh_settings(path="/etc/ssh/ssh_config", depth=0):
    """ssh refuses an included file that belongs to neither root nor the user, and in here root's are nobody's."""
    copies = {}
    for words in map(str.split, read_text(path).splitlines() if os.access(path, os.R_OK) and depth < 8 else []):
        for pattern in words[1:] if words and words[0].lower() == "include" else []:
            folder, name = os.path.split(os.path.join("/etc/ssh", pattern.strip('"')))
            start, star, end = name.partition("*")
            names = [one for one in os.listdir(folder) if one.startswith(start) and one.endswith(end)] if star and os.access(folder, os.R_OK) else [name]
            for file in (os.path.realpath(f"{folder}/{one}") for one in names):
                if os.path.isfile(file) and os.access(file, os.R_OK):
                    copies.update({file: read_text(file), **ssh_settings(file, depth + 1)})
    return copies


class View:
    """The file system as the program is to see it. It is planned from the real one, before anything is mounted."""

    def __init__(self, request):
        self.passed, self.rules, self.sources = set(), {}, {}
        self.fleet = resolve(request["fleet"], self.passed)
        own_python = [sys.base_prefix] if os.access(sys.base_prefix, os.W_OK) else []
        for access in ("scratch", "write", "read", "hide"):
            for path in expand(request.get(access, []) + (own_python if access == "read" else [])):
                passed = set()
                real = resolve(path, passed)
                if os.path.exists(real):
                    self.rules[real] = access
                if os.path.lexists(path):
                    self.passed |= passed
        # A folder that is not there now may hold something secret later.
        self.omitted = {resolve(path, set()) for path in expand(request["hide"])}
        self.proofs = [(access, path, identity(path)) for path, access in self.rules.items() if access in ("read", "hide")]
        for path, source in request["substitutes"].items():
            real = resolve(path, self.passed)
            if os.path.isdir(source):
                self.rules = {one: access for one, access in self.rules.items() if not within(one, real)}
                self.rules[real], self.sources[real] = "write", resolve(source, self.passed)
        self.proofs = [proof for proof in self.proofs if proof[1] in self.rules]
        self.pins = [path for path in self.passed if os.path.lexists(path) and is_ours(os.path.dirname(path))]
        self.links = {path: os.readlink(path) for path in self.passed if os.path.islink(path)}
        for folder in (resolve(path, set()) for path in expand(request["sift"])):
            if os.path.isdir(folder):
                self.sift(folder, "read" if "/" in self.rules else "write")
        self.texts = ssh_settings()
        if "hostsFile" in request:
            self.texts[os.path.realpath("/etc/hosts")] = request["hostsFile"]

    def sift(self, folder, access):
        """A mount on one entry goes when that is replaced from outside. An entry that is left out stays out."""
        self.rules[folder] = "hide" if access == "read" else "scratch"
        for path in (f"{folder}/{name}" for name in os.listdir(folder)):
            if os.path.islink(path):
                self.links[path] = os.readlink(path)
            elif path not in self.omitted:
                self.rules.setdefault(path, access)

    def build(self):
        whole = clone("/")
        if self.rules.pop("/", None):
            seal(AT_CWD, "/", AT_RECURSIVE, NO_PROPAGATION)
        # The real tree is kept at hand in a place that the rule for our folder then covers for good.
        mount_empty(self.fleet)
        handle = os.open(self.fleet, os.O_PATH)
        kept = f"/proc/self/fd/{handle}"
        os.mkdir(f"{kept}/root")
        attach(whole, f"{kept}/root")
        to_seal = []
        for path in sorted(self.rules, key=len):
            access, source = self.rules[path], f"{kept}/root{self.sources.get(path, path)}"
            is_needed = access != "hide" or any(within(one, path) and self.rules[one] != "hide" for one in self.rules)
            if not os.path.lexists(path):
                if not is_needed:
                    continue
                make_mount_point(path, os.path.isdir(source))
            if access in ("read", "write"):
                attach(clone(source), path, access == "read")
            elif os.path.isdir(path):
                mount_empty(path)
                to_seal += [path] if access == "hide" else []
            else:
                cover(path)
        for path, target in self.links.items():
            if not os.path.lexists(path) and os.access(os.path.dirname(path), os.W_OK):
                os.symlink(target, path)
        for path in to_seal:
            seal(AT_CWD, path)
        for number, (path, text) in enumerate(self.texts.items()):
            write_text(os.open(f"{kept}/{number}", os.O_CREAT | os.O_WRONLY, 0o600), text)
            attach(clone(f"{kept}/{number}"), path, read_only=True)
        # What is mounted on anywhere in a namespace cannot be renamed or removed. In the kept tree, that draws no
        # boundary which a rename of the program's own files would meet.
        for path in sorted(self.pins, key=len, reverse=True):
            pinned = f"{kept}/root{path}"
            if os.path.isdir(pinned) and not os.path.islink(pinned):
                mount_empty(pinned)
            else:
                attach(clone("/dev/null"), pinned)
        os.close(handle)

    def prove(self):
        for access, path, before in self.proofs:
            if os.access(path, os.W_OK) if access == "read" else identity(path) == before:
                raise OSError(errno.EPERM, f"the system did not protect {path}")


def is_ours(folder):
    return os.stat(folder).st_uid == uid


def identity(path):
    return os.stat(path)[1:3] if os.path.exists(path) else None


def make_mount_point(path, is_folder):
    os.makedirs(path if is_folder else os.path.dirname(path), exist_ok=True)
    if not is_folder:
        write_text(path, "", "x")


def enter_namespaces(more=0):
    if uid == 0:
        raise OSError(errno.EPERM, "the account is root. Remedy: give the agent an account of its own")
    call("making a user namespace", libc.unshare, NEW_USER | NEW_MOUNTS | more)
    for name, text in (("setgroups", "deny"), ("uid_map", f"{uid} {uid} 1"), ("gid_map", f"{gid} {gid} 1")):
        write_text(f"/proc/self/{name}", text)


def confine(request):
    """Returns the verdict, and what was proved."""
    refuse_bad_links(request)
    make_missing(request)
    folder, view = os.getcwd(), View(request)
    enter_namespaces()
    view.build()
    # The old working folder would still lead into the old tree.
    os.chdir(folder if os.path.isdir(folder) else "/")
    view.prove()
    call("giving up privileges", libc.prctl, NO_NEW_PRIVILEGES, 1, 0, 0, 0)
    try:
        scopes = (ctypes.c_uint64 * 3)(0, 0, SCOPE_SOCKETS_AND_SIGNALS)
        ruleset = call("Landlock", libc.syscall, LANDLOCK_CREATE, scopes, 24, 0)
        call("Landlock", libc.syscall, LANDLOCK_RESTRICT, ruleset, 0)
    except OSError:
        return "confined, but for signals", view.proofs
    return "confined", view.proofs


def explain(error):
    text = getattr(error, "strerror", None) or str(error)
    text += f": {error.filename}" if getattr(error, "filename", None) else ""
    if isinstance(error, PathError) or uid == 0:
        return text
    if getattr(error, "errno", None) == errno.ENOSYS:
        return f"{text}. Remedy: use Linux 5.12 or later"
    for name, (blocking, wanted) in switches.items():
        return f"{name} is {blocking}. Remedy: as root, put {name}={wanted} in /etc/sysctl.d, and run sysctl --system"
    return text


def blocking_switches():
    paths = {name: "/proc/sys/" + name.replace(".", "/") for name in SWITCHES}
    return {name: SWITCHES[name] for name, path in paths.items() if os.access(path, os.R_OK) and read_text(path).strip() == SWITCHES[name][0]}


def in_child(work):
    """Returns what went wrong, if anything. There is no way back out of a namespace, so it is tried in a child."""
    reader, writer = os.pipe()
    if (child := os.fork()) == 0:
        try:
            work()
        except Exception as error:
            os.write(writer, os.fsencode(explain(error)))
        finally:
            os._exit(0)
    os.close(writer)
    problem = read_text(reader)
    status = os.waitpid(child, 0)[1]
    return problem or (f"the attempt ended with status {status}" if status else "")


def format_record(pid, verdict, proofs):
    lines = [f"{pid} {verdict}", *(f"{access} {path}" for access, path, *_ in proofs)]
    return "".join(line.replace("\n", " ") + "\n" for line in lines)


def run(request, service, command):
    try:
        os.makedirs(records, 0o700, exist_ok=True)
        record = os.open(os.devnull if service == "-" else f"{records}/{service}", os.O_CREAT | os.O_WRONLY | os.O_TRUNC, 0o600)
    except OSError:
        record = os.open(os.devnull, os.O_WRONLY)
    if not request["mustConfine"] and (problem := in_child(lambda: confine(request))):
        verdict, proofs = problem, []
        if service != "-":
            print(f"hermes-fleet: running unconfined: {problem}", file=sys.stderr)
    else:
        try:
            verdict, proofs = confine(request)
        except (OSError, PathError) as error:
            sys.exit(f"hermes-fleet: the sandbox cannot be enforced: {explain(error)}")
        # With these, Hermes would look for systemd to start its jobs and kanban workers, and refuse the workers.
        for name in ("INVOCATION_ID", "DBUS_SESSION_BUS_ADDRESS"):
            os.environ.pop(name, None)
    write_text(record, format_record(os.getpid(), verdict, proofs))
    # Python ignores these, and a program would inherit that.
    for number in (SIGPIPE, SIGXFSZ):
        libc.signal(number, None)
    try:
        os.execvp(command[0], command)
    except OSError as error:
        sys.exit(f"{command[0]}: {error.strerror}")


def check(request):
    def attempt():
        enter_namespaces(NEW_NETWORK if "hostsFile" in request else 0)
        attach(clone("/usr"), "/usr", read_only=True)
        mount_empty("/usr")

    if problem := in_child(lambda: refuse_bad_links(request)):
        print(f"path: {problem}")
    elif problem := in_child(attempt):
        print(f"host: {problem}")


def mend(record):
    head, *lines = read_text(record).splitlines() or [""]
    pid, _, verdict = head.partition(" ")
    proofs = [(access, path, identity(path)) for access, path in (line.split(" ", 1) for line in lines)]
    try:
        namespaces = [os.open(f"/proc/{pid}/ns/{name}", os.O_RDONLY) for name in ("user", "mnt")]
    except (FileNotFoundError, ProcessLookupError, PermissionError):
        # The process has ended, or is ending. Its next start makes a new sandbox.
        return
    if not proofs or identity(namespaces[0]) == identity("/proc/self/ns/user"):
        return
    rewritten = os.open(record, os.O_WRONLY)
    for namespace in namespaces:
        call("entering the sandbox", libc.setns, namespace, 0)
    for number, (access, path, outside) in enumerate(proofs):
        if outside is None or not (os.access(path, os.W_OK) if access == "read" else identity(path) == outside):
            continue
        real = resolve(path, set())
        if os.path.islink(path):
            attach(clone(path), path, read_only=True)
        if access == "read":
            attach(clone(real), real, read_only=True)
        else:
            cover(real)
        proofs[number] = (access, real)
    os.truncate(rewritten, 0)
    write_text(rewritten, format_record(pid, verdict, proofs))


switches = blocking_switches()
if sys.argv[1] == "run":
    run(json.loads(sys.argv[2]), sys.argv[3], sys.argv[4:])
elif sys.argv[1] == "check":
    check(json.loads(sys.argv[2]))
else:
    for name in os.listdir(records) if os.path.isdir(records) else []:
        if problem := in_child(lambda name=name: mend(f"{records}/{name}")):
            sys.exit(f"the sandbox of {name} could not be mended: {problem}")
