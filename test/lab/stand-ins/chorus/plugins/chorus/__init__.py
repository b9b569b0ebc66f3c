"""Makes the link a channel of real Hermes."""

import os

from gateway.config import Platform
from gateway.platforms.base import BasePlatformAdapter
from hermes_cli.config import load_config

from .link import Link


class Adapter(BasePlatformAdapter):
    async def connect(self, **_):
        def fail(code, message, retryable):
            self._set_fatal_error(code, message, retryable=retryable)

        return bool(Link(os.environ, load_config()["terminal"]["cwd"], fail).open(self._mark_connected))

    async def disconnect(self):
        self._mark_disconnected()

    async def send(self, *_, **__):
        raise NotImplementedError

    async def get_chat_info(self, _):
        raise NotImplementedError


def is_configured(*_):
    return bool(os.environ.get("CHORUS_URL") and os.environ.get("CHORUS_API_KEY"))


def register(ctx):
    ctx.register_platform(
        name="chorus",
        label="Chorus",
        adapter_factory=lambda config: Adapter(config, Platform("chorus")),
        check_fn=lambda: True,
        validate_config=is_configured,
        is_connected=is_configured,
    )
