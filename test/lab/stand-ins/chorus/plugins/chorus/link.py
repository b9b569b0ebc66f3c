"""The requests, error codes and log lines by which a gateway is known to be in touch with Chorus."""

import json
import logging
import os
import socket
import threading
import time
import urllib.parse
import urllib.request

log = logging.getLogger("hermes_plugins.chorus")


class Link:
    def __init__(self, env, cwd, on_error):
        self.env, self.cwd, self.on_error = env, os.path.realpath(cwd) if cwd else "", on_error

    def request(self, path, body=None):
        headers = {
            "Authorization": f"Bearer {self.env['CHORUS_API_KEY']}",
            "Accept": "application/json, text/event-stream",
            "Content-Type": "application/json",
        }
        data = body and json.dumps(body).encode()
        return urllib.request.urlopen(urllib.request.Request(self.env["CHORUS_URL"] + path, data, headers))

    def open(self, on_connected):
        if not os.path.isdir(self.cwd):
            return self.on_error("chorus_cwd_unset", "terminal.cwd is no folder", False)
        params = {"name": "chorus_checkin", "arguments": {}}
        try:
            self.request("/api/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}).close()
        except OSError:
            return self.on_error("chorus_checkin", "the check-in failed", True)
        on_connected()
        log.info("[Chorus] gateway platform connected (cwd=%s)", self.cwd)
        threading.Thread(target=self.listen, daemon=True).start()
        return True

    def listen(self):
        query = urllib.parse.urlencode({"clientType": "hermes", "host": socket.gethostname(), "cwd": self.cwd})
        while True:
            try:
                for line in self.request(f"/api/events/notifications?{query}"):
                    event = json.loads(line[5:]) if line.startswith(b"data:") else {}
                    if event.get("type") == "connection_registered":
                        log.info("[Chorus] registered connection %s", event["connectionUuid"])
                    elif event.get("type") == "connection_conflict":
                        return self.on_error("chorus_connection_conflict", "another client serves this folder", False)
            except OSError:
                pass
            log.info("[Chorus] SSE reconnecting in 1s")
            time.sleep(1)
