"""What the stand-ins for both servers share: JSON over HTTP, and a model that takes a moment to load."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


class Model:
    """Says ok to everything. Weights that end in `garbled` load, and then fail every request, as random ones do."""

    def __init__(self, weights):
        self.garbled = Path(weights).read_bytes().endswith(b"garbled")
        self.loaded = threading.Event()
        threading.Timer(1.5, self.loaded.set).start()

    def complete(self):
        if self.garbled:
            return 500, {"error": {"message": "invalid UTF-8"}}
        choice = {"index": 0, "message": {"role": "assistant", "content": "ok"}, "finish_reason": "length"}
        return 200, {"choices": [choice], "usage": {"completion_tokens": 1}}


def serve(args, answer, keys=None):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            request = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
            status, body = answer(f"{self.command} {self.path}", request) or (404, {"error": "Not Found"})
            is_open = not keys or self.path in ("/health", "/v1/models")
            if not is_open and self.headers.get("Authorization", "").removeprefix("Bearer ") not in keys:
                status, body = 401, {"error": {"message": "Invalid API Key"}}
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        do_POST = do_GET

    ThreadingHTTPServer((args.host, args.port), Handler).serve_forever()
