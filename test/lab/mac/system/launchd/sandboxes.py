"""Stands for the kernel's part of Seatbelt: a process of ours for each sandbox, which may read its members' memory."""

import os
import signal
import socket

import lab


def listen(loop):
    server = socket.socket(socket.AF_UNIX)
    server.bind(f"{lab.RUN}/seatbelt")
    server.listen()
    loop.add_reader(server, _accept, server)


def _accept(server):
    with server.accept()[0] as client:
        if os.fork():
            return
        try:
            signal.set_wakeup_fd(-1)
            # launchd's other connections must end when it closes them.
            os.dup2(client.fileno(), 0)
            os.closerange(3, 1024)
            _enforce(socket.socket(fileno=0))
        finally:
            os._exit(0)


def _enforce(client):
    import sbpl
    import seatbelt

    _, listeners, _, _ = socket.recv_fds(client, 1, 1)
    for listener in listeners:
        seatbelt.serve(sbpl.Profile(os.fsdecode(client.makefile("rb").read())), listener)
