"""A stand-in for the `docker` command, after Docker's CLI reference. What it does not know, it refuses."""

import argparse
import csv
import json
import os
import select
import signal
import socket
import sys

PROXIED = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGUSR1, signal.SIGUSR2)
# The options of each command that take a value, those that take none, and whether it has operands.
COMMANDS = {
    "version": ("--format", "", False),
    "pull": ("", "--quiet", True),
    "image inspect": ("--format", "", True),
    "image ls": ("", "--quiet", False),
    "image rm": ("", "", True),
    "container inspect": ("--format", "", True),
    "container ls": ("--format --filter", "--quiet", False),
    "container rm": ("", "--force --volumes", True),
    "container stop": ("", "", True),
    "run": (
        "--name --label --env --mount --user --workdir --entrypoint --network --pid --pull "
        "--userns --log-driver --cap-drop --security-opt --shm-size",
        "--rm --interactive --init",
        True,
    ),
}
REPEATABLE = ("--filter", "--label", "--env", "--mount")


def parse(words):
    command = next((name for name in COMMANDS if name.split() == words[: name.count(" ") + 1]), None)
    if not command:
        sys.exit(f"docker: {' '.join(words[:2])} is not simulated")
    valued, flags, has_operands = COMMANDS[command]
    parser = argparse.ArgumentParser(f"docker {command}", allow_abbrev=False, add_help=False)
    for name in valued.split():
        parser.add_argument(name, **({"action": "append", "default": []} if name in REPEATABLE else {}))
    for name in flags.split():
        parser.add_argument(name, action="store_true")
    if has_operands:
        parser.add_argument("operands", nargs=argparse.REMAINDER if command == "run" else "+")
    return {"command": command, **vars(parser.parse_args(words[command.count(" ") + 1 :]))}


def resolve_here(request):
    """A name with no value takes the client's own, if it has one. A mount is one line of CSV."""
    given = [each.split("=", 1) if "=" in each else (each, os.environ.get(each)) for each in request["env"]]
    request["env"] = {name: value for name, value in given if value is not None}
    request["mount"] = [dict(field.split("=", 1) for field in next(csv.reader([line]))) for line in request["mount"]]
    for mount in request["mount"]:
        mount["real"] = os.path.realpath(mount["source"])


def connect():
    desktop = os.path.expanduser("~/.docker/run/docker.sock")
    path = desktop if os.path.isdir(os.path.dirname(desktop)) else "/var/run/docker.sock"
    engine = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    try:
        engine.connect(path)
    except PermissionError:
        sys.exit(f"permission denied while trying to connect to the Docker daemon socket at unix://{path}")
    except OSError:
        sys.exit(f"Cannot connect to the Docker daemon at unix://{path}. Is the docker daemon running?")
    return engine


def attach(engine, request):
    """The container never holds the client's own descriptors: the client copies, for as long as it lives."""
    (stdin, to_stdin), (from_stdout, stdout), (from_stderr, stderr) = os.pipe(), os.pipe(), os.pipe()
    socket.send_fds(engine, [json.dumps(request).encode()], [stdin, stdout, stderr, from_stdout, from_stderr])
    for descriptor in (stdin, stdout, stderr, *([] if request["interactive"] else [to_stdin])):
        os.close(descriptor)
    for number in PROXIED:
        signal.signal(number, lambda number, _: engine.send(b"%d" % number))
    routes = {from_stdout: 1, from_stderr: 2, **({0: to_stdin} if request["interactive"] else {})}
    while from_stdout in routes or from_stderr in routes:
        for source in select.select(routes, [], [])[0]:
            if data := os.read(source, 65536):
                os.write(routes[source], data)
            elif routes.pop(source) == to_stdin:
                os.close(to_stdin)


def main():
    request = parse(sys.argv[1:])
    engine = connect()
    if request["command"] == "run":
        resolve_here(request)
        attach(engine, request)
    else:
        engine.send(json.dumps(request).encode())
    answer = json.loads(engine.recv(1 << 16) or '{"error": "error waiting for container: EOF", "code": 125}')
    for text, stream in ((answer.get("output"), sys.stdout), (answer.get("error"), sys.stderr)):
        if text:
            print(text, file=stream)
    sys.exit(answer["code"])


main()
