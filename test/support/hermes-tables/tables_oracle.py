"""Prints the tables of a Hermes release with a package manager that src/hermes has its own copy of."""

import json
import sys

from gateway.config import PORT_BINDING_PLATFORM_VALUES, SHARED_LISTENER_MIRROR_PLATFORMS
from hermes_cli.auth import _PROVIDER_ALIASES
from hermes_cli.config import DEFAULT_CONFIG
from hermes_cli.config_providers import _API_MODE_ALIASES
from hermes_cli.providers import ALIASES, HERMES_OVERLAYS
from pm.extras import ANCHORS
from providers import list_providers

modes = {name: overlay.transport for name, overlay in HERMES_OVERLAYS.items()}
for profile in list_providers():
    for name in (profile.name, *profile.aliases):
        modes.setdefault(name, profile.api_mode)
for alias, name in {**ALIASES, **_PROVIDER_ALIASES}.items():
    modes.setdefault(alias, modes.get(name))


def keys_of(section, prefix=""):
    for key, value in section.items():
        yield f"{prefix}{key}"
        if isinstance(value, dict):
            yield from keys_of(value, f"{prefix}{key}.")


json.dump(
    {
        "modulesByExtra": {extra: [one] if isinstance(one, str) else one for extra, one in ANCHORS.items()},
        "modeByProvider": modes,
        "modeByAlias": _API_MODE_ALIASES,
        "listening": sorted(PORT_BINDING_PLATFORM_VALUES),
        "mirrored": sorted(SHARED_LISTENER_MIRROR_PLATFORMS),
        "keys": list(keys_of(DEFAULT_CONFIG)),
    },
    sys.stdout,
)
