"""As much of Preloop's plugin as reads and checks the control block."""

from types import SimpleNamespace

import preloop  # noqa: F401 (the plugin must fail to load without this package)
import yaml


class HermesPreloopPlugin:
    def __init__(self, config_path):
        self.config_path = config_path

    def register(self, ctx):
        ctx.register_hook("pre_tool_call", lambda **event: None)

    def load_config(self):
        return SimpleNamespace(**yaml.safe_load(self.config_path.read_text())["preloop"]["control"])

    def verify(self):
        block = self.load_config()
        assert block.runtime == "hermes" and block.control_ws_url and block.bearer_token and block.runtime_principal_id
