"""Moves this process to a network of its own, with one way through for each allowed host, and becomes a program.

    network.py ROUTES LISTENS PROGRAM...

ROUTES is JSON: for each way out, the address and port inside, and the real HOST:PORT. LISTENS has ADDRESS:PORT for each
way in, with commas, or is - for none. Each way is a socket on one side, served by systemd-socket-proxyd on the other.
Nothing is filtered: what has no way does not exist in there, and neither does DNS.
"""

import ctypes
import fcntl
import json
import os
import socket
import struct
import sys

NEW_USER, NEW_NETWORK = 0x10000000, 0x40000000
SET_FLAGS, SET_ADDRESS, SET_MASK, UP = 0x8914, 0x8916, 0x891C, 0x41
FORWARDERS = [f"{prefix}/lib/systemd/systemd-socket-proxyd" for prefix in ("/usr", "", "/run/current-system/systemd")]


def listen(address, port):
    try:
        return socket.create_server((address, port), family=socket.AF_INET6 if ":" in address else socket.AF_INET)
    except OSError as error:
        raise OSError(error.errno, f"listening on port {port} of {address}: {os.strerror(error.errno)}") from None


def become(command, descriptors, group, environment):
    """`descriptors` maps the numbers that the command is to have to ours."""
    os.setpgid(0, group)
    nothing = os.open(os.devnull, os.O_RDWR)
    quiet = (0, 1) if "JOURNAL_STREAM" in os.environ else (0, 1, 2)
    for number, ours in {**dict.fromkeys(quiet, nothing), **descriptors}.items():
        os.dup2(ours, number)
        os.set_inheritable(number, True)
    os.execve(command[0], command, environment)


def forward(listener, destination, group):
    if os.fork() == 0:
        try:
            environment = {"LISTEN_PID": str(os.getpid()), "LISTEN_FDS": "1"}
            become([forwarder, "--connections-max=1024", destination], {3: listener}, group, environment)
        finally:
            os._exit(1)


def keep(channel, lifeline, destinations):
    """Stays on the real network. It starts the ways out, and ends every way once the program has closed the lifeline."""
    os.setpgid(0, 0)
    for destination in destinations:
        _, listeners, _, _ = socket.recv_fds(channel, 1, 1)
        for listener in listeners:
            os.set_inheritable(listener, False)
            forward(listener, destination, os.getpid())
            os.close(listener)
    become(["/bin/sh", "-c", "read -r _; kill -s KILL 0"], {0: lifeline}, 0, {})


def isolate(addresses):
    uid, gid = os.getuid(), os.getgid()
    if ctypes.CDLL(None, use_errno=True).unshare(NEW_USER | NEW_NETWORK) < 0:
        raise OSError(ctypes.get_errno(), f"making a network namespace: {os.strerror(ctypes.get_errno())}")
    for name, text in (("setgroups", "deny"), ("uid_map", f"{uid} {uid} 1"), ("gid_map", f"{gid} {gid} 1")):
        with open(f"/proc/self/{name}", "w") as file:
            file.write(text)
    with socket.socket() as control:
        fcntl.ioctl(control, SET_FLAGS, struct.pack("16sH22x", b"lo", UP))
        for number, address in enumerate(one for one in addresses if ":" not in one and not one.startswith("127.")):
            for setting, value in ((SET_ADDRESS, address), (SET_MASK, "255.255.255.255")):
                request = struct.pack("16sH2x4s16x", f"lo:{number}".encode(), socket.AF_INET, socket.inet_aton(value))
                fcntl.ioctl(control, setting, request)


def main(routes, listens, command):
    entrances = []
    for address, _, port in (one.rpartition(":") for one in listens):
        listener = listen(address, int(port))
        bound = listener.getsockname()[0]
        entrances.append((listener, {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(bound, bound), port))
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    lifeline, held = os.pipe()
    if (keeper := os.fork()) == 0:
        try:
            ours.close()
            keep(theirs, lifeline, [destination for _, _, destination in routes])
        finally:
            os._exit(1)
    if os.getpgid(keeper) != keeper:
        os.setpgid(keeper, keeper)

    isolate({address for address, _, _ in routes} | {address for _, address, _ in entrances})
    for address, port, _ in routes:
        with listen(address, port) as listener:
            socket.send_fds(ours, [b"."], [listener.fileno()])
    for listener, address, port in entrances:
        forward(listener.fileno(), f"{address}:{port}", keeper)
    os.set_inheritable(held, True)
    os.execv(command[0], command)


forwarder = next(filter(os.path.exists, FORWARDERS), None)
if not forwarder:
    sys.exit("hermes-fleet: sandbox.network needs systemd-socket-proxyd, which comes with systemd")
try:
    main(json.loads(sys.argv[1]), [one for one in sys.argv[2].split(",") if one != "-"], sys.argv[3:])
except OSError as error:
    sys.exit(f"hermes-fleet: the sandbox's network cannot be made: {error.strerror}")
