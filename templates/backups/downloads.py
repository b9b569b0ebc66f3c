"""What Hermes has downloaded or built in a home. No archive needs it, and a restore keeps the live copy."""

import glob
import json
import os
import re

from paths import read_small

# Paths within one agent's folder: the home itself, or a profile's.
IN_ANY_AGENT = {
    "hermes-agent",
    "node",
    "bin/uv",
    "bin/uvx",
    "bin/tirith",
    "cache/uv",
    "cache/partials",
    "cache/mcp-npx",
    "cache/whisper.cpp",
    "runtimes/llamacpp",
}
# PM keeps one folder of dependencies for each checkout, and lists its tools in a file beside them.
DEPENDENCIES = r"installs/[0-9a-f]{16}"
TOOL_LIST = "tools/facts.json"
TOOL_SCRATCH = r"tools/(\.(staging|previous|displaced)-[^/]+|fetch-[0-9a-f]{64})"
MODEL_CATALOG = "hermes_cli/local_runtime/catalog.json"


class Downloads:
    """A person may keep files in `tools` or `models` too, so only what Hermes's own records name there counts."""

    def __init__(self, tool_list, home, releases):
        self.tools = tools_in(tool_list)
        checkouts = [os.path.join(home, "hermes-agent"), *glob.glob(f"{glob.escape(releases)}/*/src")]
        catalogs = b"".join(read_small(os.path.join(checkout, MODEL_CATALOG)) for checkout in checkouts)
        self.models = {name.decode() for name in re.findall(rb'([\w.+-]+\.gguf)"', catalogs)}

    @classmethod
    def of_home(cls, home, releases):
        return cls(read_small(os.path.join(home, TOOL_LIST)), home, releases)

    def includes(self, profile, path):
        """Whether this path within a profile's folder is itself a download."""
        if path in IN_ANY_AGENT:
            return True
        folder, name = os.path.split(path)
        return profile == "default" and bool(
            re.fullmatch(DEPENDENCIES, path)
            or (self.tools and (path in self.tools or re.fullmatch(TOOL_SCRATCH, path)))
            or (folder in ("models", "models/assets") and name in self.models)
        )


def tools_in(tool_list):
    try:
        entries = [fact["entry"] for fact in json.loads(tool_list)["packages"].values() if "entry" in fact]
    except (ValueError, TypeError, KeyError, AttributeError):
        return set()
    return {TOOL_LIST, "tools/.install.lock", *(f"tools/{entry}" for entry in entries)} if entries else set()
