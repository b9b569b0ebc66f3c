"""A stand-in for llama-server: its flags, its 503 while loading, and the context that it reports."""

import argparse
import sys
from pathlib import Path

from answering import Model, serve

CACHE_TYPES = "f32 f16 bf16 q8_0 q4_0 q4_1 iq4_nl q5_0 q5_1".split()

parser = argparse.ArgumentParser(allow_abbrev=False)
parser.add_argument("--version", action="version", version="version: 9222")
parser.add_argument("-m", "--model", required=True)
parser.add_argument("-a", "--alias")
parser.add_argument("-c", "--ctx-size", type=int, default=4096)
parser.add_argument("-np", "--parallel", type=int, default=4)
parser.add_argument("-ctk", "--cache-type-k", choices=CACHE_TYPES, default="f16")
parser.add_argument("-ctv", "--cache-type-v", choices=CACHE_TYPES, default="f16")
parser.add_argument("-fa", "--flash-attn", choices=["on", "off", "auto"], default="auto")
parser.add_argument("--cache-ram", type=int, default=8192)
parser.add_argument("--no-webui", action="store_true")
parser.add_argument("--no-slots", action="store_true")
parser.add_argument("--api-key-file")
parser.add_argument("--host", default="127.0.0.1")
parser.add_argument("--port", type=int, default=8080)
args = parser.parse_args()
if "q" in args.cache_type_v and args.flash_attn != "on":
    sys.exit("V cache quantization requires flash_attn")
model = Model(args.model)


def answer(route, _request):
    if not model.loaded.is_set():
        return 503, {"error": {"message": "Loading model", "type": "unavailable_error"}}
    return {
        "GET /health": (200, {"status": "ok"}),
        "GET /v1/models": (200, {"data": [{"id": args.alias, "meta": {"n_ctx": args.ctx_size // args.parallel}}]}),
        "POST /v1/chat/completions": model.complete(),
    }.get(route)


serve(args, answer, Path(args.api_key_file).read_text().split() if args.api_key_file else None)
