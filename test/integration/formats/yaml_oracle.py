"""Loads YAML as Hermes does, and writes it as Hermes does. Reads one request, then the next, from a JSON list."""

import datetime
import io
import json
import math
import sys
import warnings

import ruamel.yaml
import yaml

warnings.simplefilter("ignore")


def plain(value):
    """What JSON cannot carry becomes {"python": type}."""
    if isinstance(value, dict):
        return {key if isinstance(key, str) else json.dumps(key): plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [plain(item) for item in value]
    if (
        isinstance(value, (datetime.date, bytes))
        or (isinstance(value, float) and not math.isfinite(value))
        or (isinstance(value, int) and abs(value) >= 2**53)
    ):
        return {"python": type(value).__name__.replace("datetime", "date")}
    return 0 if isinstance(value, float) and value == 0 else value


def with_ruamel(stream):
    reader = ruamel.yaml.YAML(typ="safe", pure=True)
    reader.version = (1, 1)
    return reader.load(stream)


LOADERS = {
    "pyyaml": yaml.safe_load,
    "libyaml": lambda stream: yaml.load(stream, yaml.CSafeLoader),
    "ruamel": with_ruamel,
}


def answer(request):
    if "dump" in request:
        return yaml.safe_dump(request["dump"], **request["options"])
    try:
        data = LOADERS[request["loader"]](io.StringIO(request["load"], newline=None))
    except Exception:
        return "refused"
    return {} if data is None else plain(data)


json.dump([answer(request) for request in json.load(sys.stdin)], sys.stdout)
