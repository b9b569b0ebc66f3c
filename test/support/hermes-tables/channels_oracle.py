"""Asks Hermes's own gateway loader which channels each of a JSON list of settings enables."""

import importlib.metadata
import importlib.util
import json
import os
import socket
import sys
from pathlib import Path


def refuse(*args, **kwargs):
    raise OSError("this script must stay offline")


socket.socket.connect = socket.getaddrinfo = refuse
os.environ["HERMES_DISABLE_LAZY_INSTALLS"] = "1"

from gateway.config import Platform, load_gateway_config
from gateway.platform_registry import platform_registry
from hermes_cli.config import _EXTRA_ENV_KEYS, OPTIONAL_ENV_VARS
from hermes_cli.plugins import discover_plugins

discover_plugins()
plugins = platform_registry.plugin_entries()

# These checks install an SDK or look for a program. The question here is what Hermes does once that is present.
for plugin in plugins:
    if plugin.name in {"dingtalk", "feishu", "google_chat", "matrix", "photon", "raft", "teams", "wecom_callback"}:
        plugin.check_fn = lambda: True

path = Path(os.environ["HERMES_HOME"]) / "config.yaml"
base = dict(os.environ)


def enabled(settings):
    os.environ.clear()
    os.environ.update({**base, **settings.get("env", {})})
    path.write_text(json.dumps(settings.get("config", {})))
    platforms = load_gateway_config().platforms
    return sorted(platform.value for platform, config in platforms.items() if config.enabled)


question = json.load(sys.stdin)
others = (set(OPTIONAL_ENV_VARS) | _EXTRA_ENV_KEYS) - set(question["keys"])
json.dump(
    {
        "names": sorted(({platform.value for platform in Platform} | {plugin.name for plugin in plugins}) - {"local"}),
        "extras": importlib.metadata.metadata("hermes-agent").get_all("Provides-Extra"),
        "modules": [module for module in question["modules"] if importlib.util.find_spec(module)],
        "enabled": [enabled(settings) for settings in question["settings"]],
        "enabledByOthers": enabled({"env": dict.fromkeys(others, "1")}),
    },
    sys.stdout,
)
