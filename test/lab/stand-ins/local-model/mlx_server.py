"""A stand-in for mlx_lm.server: its flags, a /health that is always ok, and a request that chooses the model."""

import argparse
from pathlib import Path

from answering import Model, serve


def main():
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("--model", required=True)
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=8080)
    parser.add_argument("--max-tokens", type=int, default=512)
    parser.add_argument("--temp", type=float, default=0)
    parser.add_argument("--prompt-cache-size", type=int, default=10)
    parser.add_argument("--prompt-cache-bytes")
    parser.add_argument("--allowed-origins", default="*")
    args = parser.parse_args()
    model = Model(min(Path(args.model).glob("*.safetensors")))

    def answer(route, request):
        if route == "GET /health":
            return 200, {"status": "ok"}
        if route == "POST /v1/chat/completions" and request.get("model") in ("default_model", args.model):
            model.loaded.wait()
            return model.complete()
        return None

    serve(args, answer)
