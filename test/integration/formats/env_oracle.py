"""Loads each .env of a JSON list through Hermes's own loaders."""

import json
import os
import sys
from pathlib import Path

import hermes_cli.config  # noqa: F401 (without it the loader skips its clean-up)
from agent.secret_scope import load_env_file
from hermes_cli.env_loader import load_hermes_dotenv

path = Path(os.environ["HERMES_HOME"]) / ".env"
base = dict(os.environ)


def load(text):
    os.environ.clear()
    os.environ.update(base)
    path.write_bytes(text.encode())
    secondary = load_env_file(path)
    load_hermes_dotenv()
    return {
        "loaded": {name: value for name, value in os.environ.items() if name not in base},
        "secondary": secondary,
        "rewritten": path.read_bytes() != text.encode(),
    }


json.dump([load(text) for text in json.load(sys.stdin)], sys.stdout)
