"""A stand-in for Docker Desktop's engine, after Docker's reference. Usage: engine.py FOLDER SOCKET SHARED_DISK

It plays a Mac's virtual machine, and runs outside that Mac until its standard input closes.
FOLDER/registry/DIGEST is what an image has in /opt/hermes. FOLDER/locked-keychain makes pulls fail as they do over
SSH, and FOLDER/no-host-networking makes --network host mean the virtual machine's own.
"""

import contextlib
import json
import os
import select
import shutil
import signal
import socket
import sys
import time
from pathlib import Path

import container
import linux

FOLDER, SOCKET = Path(sys.argv[1]), Path(sys.argv[2])
SHARED_DISK = sys.argv[3]
IMAGES, CONTAINERS = FOLDER / "images", FOLDER / "containers"
LOCKED = "error getting credentials - err: exit status 1, out: `keychain cannot be accessed because the current session does not allow user interaction.`"


class Refusal(Exception):
    pass


def digest_of(reference):
    return reference.partition("@sha256:")[2]


def require_image(reference):
    if not digest_of(reference) or not (IMAGES / digest_of(reference)).exists():
        raise Refusal(f"No such image: {reference}")
    return FOLDER / "registry" / digest_of(reference)


def running():
    records = []
    for path in CONTAINERS.iterdir():
        with contextlib.suppress(OSError, ValueError):
            records.append(json.loads(path.read_text()))
    return records


def find(name):
    for record in running():
        if name in (record["Id"], record["Name"]):
            return record
    raise Refusal(f"No such container: {name}")


def formatted(template, record):
    if not template:
        return json.dumps([record], indent=4)
    for key in template.removeprefix("{{.").removesuffix("}}").split("."):
        record = record[key]
    return record if isinstance(record, str) else json.dumps(record)


def version(format):
    return formatted(format, {"Server": {"Version": "28.0.0"}})


def pull(operands, quiet):
    [reference] = operands
    if (FOLDER / "locked-keychain").exists():
        raise Refusal(LOCKED)
    if not (FOLDER / "registry" / (digest_of(reference) or "tag")).exists():
        raise Refusal(f"manifest for {reference} not found: manifest unknown: manifest unknown")
    (IMAGES / digest_of(reference)).touch()
    return reference


def image_inspect(operands, format):
    return formatted(format, {"Id": f"sha256:{require_image(*operands).name}"})


def image_ls(quiet):
    return "\n".join(sorted(path.name[:12] for path in IMAGES.iterdir()))


def image_rm(operands):
    digest = require_image(*operands).name
    for record in running():
        if digest_of(record["Config"]["Image"]) == digest:
            raise Refusal(f"conflict: unable to remove repository reference - container {record['Id']} is using it")
    (IMAGES / digest).unlink()


def container_inspect(operands, format):
    return formatted(format, find(*operands))


def container_ls(filter, format, quiet):
    def matches(record, kind, value):
        return {
            "volume": any(value in (mount["Source"], mount["Destination"]) for mount in record["Mounts"]),
            "label": any(value in (label, label.partition("=")[0]) for label in record["Config"]["Labels"]),
        }[kind]

    chosen = [record for record in running() if all(matches(record, *each.split("=", 1)) for each in filter)]
    return "\n".join(formatted("{{.Id}}" if quiet else format, {**record, "Names": record["Name"]}) for record in chosen)


def end(record, number, seconds):
    with contextlib.suppress(ProcessLookupError):
        os.kill(record["State"]["Pid"], number)
    deadline = time.monotonic() + seconds
    while record in running() and time.monotonic() < deadline:
        time.sleep(0.02)
    return record not in running()


def container_stop(operands):
    record = find(*operands)
    end(record, signal.SIGTERM, 10) or end(record, signal.SIGKILL, 60)


def container_rm(operands, force, volumes):
    if not force:
        raise Refusal(f"cannot remove container {find(*operands)['Name']}: container is running")
    end(find(*operands), signal.SIGKILL, 60)


def run(request, client, descriptors):
    reference = request["operands"][0]
    if not request["rm"] or request["pull"] != "never":
        raise Refusal("a container without --rm and --pull never is not simulated")
    image = require_image(reference)
    for mount in request["mount"]:
        mount["real"] = SHARED_DISK + mount["real"]
        if not os.path.exists(mount["real"]):
            raise Refusal(f'invalid mount config for type "bind": bind source path does not exist: {mount["source"]}')
    neighbour = request["pid"] and find(request["pid"].removeprefix("container:"))["State"]["Pid"]
    identifier = os.urandom(6).hex()
    path = CONTAINERS / (request["name"] or identifier)
    try:
        path.touch(exist_ok=False)
    except FileExistsError:
        raise Refusal(f'Conflict. The container name "/{path.name}" is already in use.') from None
    try:
        shares_network = request["network"] == "host" and not (FOLDER / "no-host-networking").exists()
        pid = container.start(request, image.as_posix(), f"{FOLDER}/root", descriptors[:3], neighbour, shares_network)
        config = {
            "Image": reference,
            "Cmd": request["operands"][1:],
            "Env": [f"{name}={value}" for name, value in {**container.IMAGE_ENV, **request["env"]}.items()],
            "Labels": request["label"],
        }
        mounts = [{"Source": mount["source"], "Destination": mount["target"]} for mount in request["mount"]]
        state = {"Running": True, "Pid": pid}
        record = json.dumps({"Id": identifier, "Name": path.name, "State": state, "Config": config, "Mounts": mounts})
        path.write_text(record)
        return wait_for(pid, client, descriptors[3:])
    finally:
        path.unlink()


def wait_for(pid, client, outputs):
    """A container runs on when its client has gone. Only its standard input ends, and its output goes nowhere."""
    ended = os.pidfd_open(pid)
    watched = [client.fileno()]
    while ended not in (ready := select.select([ended, *watched], [], [])[0]):
        for descriptor in ready:
            data = os.read(descriptor, 65536)
            if descriptor == client.fileno() and data:
                os.kill(pid, int(data))
            elif descriptor == client.fileno():
                watched = outputs
    with contextlib.suppress(ProcessLookupError):
        os.killpg(pid, signal.SIGKILL)
    return container.exit_code(os.waitpid(pid, 0)[1])


def serve(client):
    message, descriptors, *_ = socket.recv_fds(client, 1 << 18, 5)
    request = json.loads(message)
    command = request.pop("command").replace(" ", "_")
    try:
        if command == "run":
            answer = {"code": run(request, client, descriptors)}
        else:
            answer = {"output": globals()[command](**request), "code": 0}
    except Refusal as refusal:
        answer = {"error": f"Error response from daemon: {refusal}", "code": 125 if command == "run" else 1}
    with contextlib.suppress(OSError):
        client.send(json.dumps(answer).encode())


def listen():
    server = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    os.chdir(SOCKET.parent)  # The whole path may be too long for a socket's address.
    SOCKET.unlink(missing_ok=True)
    server.bind(SOCKET.name)
    server.listen()
    SOCKET.chmod(0o660)
    return server


def main():
    shutil.rmtree(CONTAINERS, ignore_errors=True)
    for folder in (IMAGES, CONTAINERS, FOLDER / "root"):
        folder.mkdir(parents=True, exist_ok=True)
    linux.become(0, 0, 0)
    server = listen()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while server in select.select([server, sys.stdin], [], [])[0]:
        with server.accept()[0] as client:
            if not os.fork():
                server.close()
                linux.die_with_parent()
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                return serve(client)


main()
