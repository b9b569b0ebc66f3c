"""Process 1. It answers launchctl on a socket, and the test that owns the Mac on stdin and stdout."""

import asyncio
import json
import os
import signal
import socket
import struct
import subprocess
import sys

import accounts
import lab
import sandboxes
import spawn
from launchctl import Call
from mac import Mac


def prepare_boot():
    os.umask(0o22)
    for folder in ("accounts", "apps", "assertions", "sessions", "unlocked"):
        os.makedirs(f"{lab.RUN}/{folder}")
    with open(f"{lab.RUN}/boot", "w") as file:
        identity = os.urandom(16).hex().upper()
        groups = [identity[start:end] for start, end in ((0, 8), (8, 12), (12, 16), (16, 20), (20, 32))]
        file.write(f"{lab.now():.6f} {'-'.join(groups)}\n")
    subprocess.run(
        [f"{lab.LINUX}/find", "/private/tmp", "/Volumes", "-mindepth", "1", "-delete"], stderr=subprocess.DEVNULL
    )


async def answer_launchctl(mac, reader, writer):
    credentials = writer.get_extra_info("socket").getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
    pid = struct.unpack("3i", credentials)[0]
    try:
        words = os.fsdecode(await reader.read()).split("\0")[:-1]
        call = Call(mac, accounts.uid_of(pid), lab.session(pid)[0], words[0])
        status, *outputs = await call.run(*words[1:])
        writer.write(os.fsencode("\0".join([str(status), *(text and text + "\n" for text in outputs)])))
    finally:
        writer.close()


def tell_owner(message):
    print(json.dumps(message), flush=True)


async def obey(mac, request):
    try:
        tell_owner({"id": request["id"], "result": await getattr(mac, request["action"])(*request["arguments"])})
    except Exception as error:
        tell_owner({"id": request["id"], "error": repr(error)})


async def main():
    loop = asyncio.get_running_loop()
    loop.add_signal_handler(signal.SIGCHLD, spawn.reap)
    mac = Mac(known_accounts)
    await asyncio.start_unix_server(lambda *streams: answer_launchctl(mac, *streams), f"{lab.RUN}/launchd")
    sandboxes.listen(loop)
    if not lab.setting("fileVault"):
        await mac.unlock_disk()
        if lab.setting("autoLogin"):
            await mac.login()
    tasks = [asyncio.create_task(mac.watch_clock_and_paths())]
    owner = asyncio.StreamReader()
    await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(owner), sys.stdin)
    tell_owner({"id": "boot"})
    async for line in owner:
        tasks.append(asyncio.create_task(obey(mac, json.loads(line))))
    # The owner has gone or pulled the plug. The kernel ends every other process with us.
    os._exit(0)


prepare_boot()
known_accounts = accounts.load()
asyncio.run(main())
