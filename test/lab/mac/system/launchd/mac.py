"""The running Mac: its domains, its console, its clock and Remote Login."""

import asyncio
import os
import plistlib
import signal
import socket
import time

import lab
import spawn
from domain import Domain

RESTART_STATUS = 129
SHUTDOWN_PATIENCE = 20


class Mac:
    def __init__(self, accounts):
        self.accounts = accounts
        self.user = accounts[lab.setting("user")]
        self.domains = {}
        self._apps = []
        self._minute = None
        self._set_console("root")

    async def unlock_disk(self):
        """Under FileVault none of this happens until someone has typed a password."""
        if "system" in self.domains:
            return
        self._add_domain("system", self.accounts["root"]).load_folders("/Library/LaunchDaemons")
        for account in self.accounts.values():
            if account.uid:
                self._add_domain("user", account)
        listener = socket.create_server(("127.0.0.1", int(lab.setting("port"))), backlog=128)
        asyncio.get_running_loop().add_reader(listener, self._accept_ssh, listener)

    async def login(self):
        await self.unlock_disk()
        if f"gui/{self.user.uid}" not in self.domains:
            self._set_console(self.user.name)
            folders = ("/Library/LaunchAgents", f"{self.user.home}/Library/LaunchAgents")
            self._add_domain("gui", self.user).load_folders(*folders)

    async def logout(self):
        if domain := self.domains.get(f"gui/{self.user.uid}"):
            await self.remove_domain(domain)

    async def remove_domain(self, domain):
        await domain.tear_down()
        if domain.kind == "gui":
            self.domains.pop(domain.name, None)
            self._set_console("root")
            while self._apps:
                spawn.send(self._apps.pop(), signal.SIGKILL)

    def begin_shutdown(self, restart):
        self._shutdown = asyncio.create_task(self.shut_down(restart))

    async def shut_down(self, restart=False):
        endings = [asyncio.create_task(domain.tear_down()) for domain in self.domains.values()]
        if endings:
            await asyncio.wait(endings, timeout=SHUTDOWN_PATIENCE)
        os._exit(RESTART_STATUS if restart else 0)

    async def unload_everywhere(self, label):
        for job in self._jobs():
            if job.definition.label == label:
                job.unload()
                await job.stopped()

    async def open_app(self, bundle):
        """Linux cannot run Mach-O, so an idle process takes the app's name and command line."""
        if f"gui/{self.user.uid}" not in self.domains:
            raise RuntimeError("nobody is logged in at the console")
        with open(f"{bundle}/Contents/Info.plist", "rb") as file:
            executable = f"{bundle}/Contents/MacOS/{plistlib.load(file)['CFBundleExecutable']}"
        os.symlink(bundle, f"{lab.STATE}/opened-apps/{os.urandom(4).hex()}")
        alias = f"{lab.RUN}/apps/{os.path.basename(executable)}"
        if not os.path.lexists(alias):
            os.symlink(f"{lab.LINUX}/cat", alias)

        def become_app():
            self.user.enter()
            never_written, write_end = os.pipe()
            os.dup2(never_written, 0)
            os.set_inheritable(write_end, True)
            os.execve(alias, [executable], {})

        self._apps.append(spawn.start(become_app)[0])
        return self._apps[-1]

    async def calendar_time(self, seconds):
        self._minute = int(lab.now() // 60)
        for job in self._jobs():
            if job.definition.is_due(time.localtime(seconds)):
                job.request_start(on_demand=True)

    async def watch_clock_and_paths(self):
        while True:
            await asyncio.sleep(0.25)
            jobs = self._jobs()
            for job in jobs:
                job.look_at_paths()
            if not any(job.definition.calendar for job in jobs):
                self._minute = None
            elif self._minute is None:
                self._minute = int(lab.now() // 60)
            elif self._minute != int(lab.now() // 60):
                await self.calendar_time(lab.now())

    def _jobs(self):
        return [job for domain in self.domains.values() for job in domain.jobs.values()]

    def _add_domain(self, kind, account):
        domain = Domain(kind, account, self.accounts)
        self.domains[domain.name] = domain
        return domain

    def _set_console(self, name):
        os.setxattr("/dev/console", lab.OWNER_ATTRIBUTE, name.encode())

    def _accept_ssh(self, listener):
        def become_sshd():
            for descriptor in (0, 1):
                os.dup2(connection.fileno(), descriptor)
            sshd = "/System/Linux/sbin/sshd"
            os.execve(sshd, [sshd, "-i", "-f", "/etc/ssh/sshd_config", "-E", "/var/log/sshd.log"], {})

        with listener.accept()[0] as connection:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            spawn.start(become_sshd)
