"""A gateway that takes no turns, but keeps the files, signals and exit codes of Hermes 0.19."""

import fcntl
import json
import os
import signal
import socket
import sys
import time
from datetime import datetime, timezone

from hermes_cli import CRASHES, __version__, config

EXIT_CODES = {signal.SIGINT: 0, signal.SIGTERM: 1, signal.SIGUSR1: 75}
EXIT_BAD_CONFIG = 78
HEARTBEAT_SECONDS = 30


def now():
    return datetime.now(timezone.utc).isoformat()


def start_ticks(pid):
    """Field 22 of stat. Counting starts after the program's name, which may hold spaces."""
    return int(config.read(f"/proc/{pid}/stat").rpartition(")")[2].split()[19])


def read_object(path):
    try:
        return dict(json.loads(config.read(path)))
    except (ValueError, TypeError):
        return {}


class Gateway:
    def __init__(self, home):
        self.home = home
        self.started = time.time()
        self.last_heartbeat = 0
        self.listener = None
        self.identity = {"pid": os.getpid(), "kind": "hermes-gateway", "argv": sys.argv, "start_time": start_ticks("self")}
        self.state = {
            **self.identity,
            "gateway_state": "starting",
            "exit_reason": None,
            "restart_requested": False,
            "active_agents": 0,
            # As in Hermes, the platforms of an earlier run stay in the file.
            "platforms": read_object(f"{home}/gateway_state.json").get("platforms", {}),
        }

    def report(self, **changes):
        self.state.update(changes, updated_at=now())
        config.replace(f"{self.home}/gateway_state.json", json.dumps(self.state, separators=(",", ":")))

    def report_api_server(self, state, code=None, message=None):
        entry = {"state": state, "error_code": code, "error_message": message, "updated_at": now()}
        self.report(platforms={**self.state["platforms"], "api_server": entry})

    def connect(self):
        """Opens the API server's port if .env enables it. Returns why the gateway cannot go on, if it cannot."""
        env = config.environment(self.home)
        if not env.get("API_SERVER_KEY"):
            return None
        if len(env["API_SERVER_KEY"]) < 16:
            return self.report_api_server("retrying", message="failed to connect")
        port = int(env.get("API_SERVER_PORT") or 8642)
        try:
            self.listener = socket.create_server((env.get("API_SERVER_HOST") or "127.0.0.1", port))
        except OSError:
            problem = f"Port {port} already in use."
            self.report_api_server("fatal", "api_server_port_in_use", problem)
            return f"api_server: {problem}"
        return self.report_api_server("connected")

    def drain_requested(self):
        path = f"{self.home}/.drain_request.json"
        this_boot = f"{config.read('/proc/sys/kernel/random/boot_id').strip()}:{start_ticks(1)}"
        return os.path.exists(path) and (read_object(path).get("epoch") or this_boot) == this_boot

    def beat(self):
        if time.time() - self.last_heartbeat >= HEARTBEAT_SECONDS:
            self.last_heartbeat = time.time()
            beat = {"pid": os.getpid(), "updated_at": now(), "monotonic": time.monotonic(), "start_time": self.started}
            config.replace(f"{self.home}/state/gateway.heartbeat", json.dumps(beat))

    def serve(self):
        """Runs until a stop signal, and returns it. A marker that is already there takes hold only after a moment."""
        self.report(gateway_state="running")
        self.beat()
        while not (received := signal.sigtimedwait(EXIT_CODES, 0.5)):
            self.beat()
            wanted = "draining" if self.drain_requested() else "running"
            if wanted != self.state["gateway_state"]:
                self.report(gateway_state=wanted)
        return received.si_signo

    def run(self):
        self.report()
        if problem := self.connect():
            print(f"ERROR gateway.run: {problem}", file=sys.stderr)
            self.report(gateway_state="startup_failed", exit_reason=problem)
            return EXIT_BAD_CONFIG
        stop = self.serve()
        if self.listener:
            self.report_api_server("disconnected")
        # After a SIGTERM that it did not plan, Hermes leaves "running" in the file.
        self.report(
            gateway_state="running" if stop == signal.SIGTERM else "stopped",
            restart_requested=stop == signal.SIGUSR1,
        )
        return EXIT_CODES[stop]


def run(home):
    if CRASHES:
        raise RuntimeError(f"the gateway of Hermes {__version__} cannot start")
    signal.pthread_sigmask(signal.SIG_BLOCK, EXIT_CODES)
    for folder in ("logs", "state"):
        os.makedirs(f"{home}/{folder}", mode=0o700, exist_ok=True)

    with open(f"{home}/gateway.lock", "a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            sys.exit("Gateway already running.")
        gateway = Gateway(home)
        config.replace(f"{home}/gateway.pid", json.dumps(gateway.identity))
        try:
            return gateway.run()
        finally:
            os.remove(f"{home}/gateway.pid")
