"""The tiny Hermes, with a gateway that runs the stand-in for Chorus's plugin where that is installed and enabled."""

import logging
import os
import re
import runpy
import threading

from hermes_cli import config, gateway
from hermes_cli.main import main  # noqa: F401 (the entry point)


class Gateway(gateway.Gateway):
    reporting = threading.RLock()

    def report(self, **changes):
        with self.reporting:
            super().report(**changes)

    def report_chorus(self, state, code=None, message=None):
        entry = {"state": state, "error_code": code, "error_message": message, "updated_at": gateway.now()}
        self.report(platforms={**self.state["platforms"], "chorus": entry})

    def connect(self):
        problem = super().connect()
        settings, env = config.read(f"{self.home}/config.yaml"), config.environment(self.home)
        plugin = f"{self.home}/plugins/chorus/link.py"
        is_enabled = re.search(r'(- |\[|, )"?chorus"?($|[],])', settings, re.M)
        if is_enabled and os.path.exists(plugin) and env.get("CHORUS_URL") and env.get("CHORUS_API_KEY"):
            layout = "%(asctime)s %(levelname)s %(name)s: %(message)s"
            logging.basicConfig(filename=f"{self.home}/logs/gateway.log", level=logging.INFO, format=layout)
            cwd = re.search(r"""^ +cwd: (["']?)(.*)\1$""", settings, re.M)

            def fail(code, message, retryable):
                self.report_chorus("retrying" if retryable else "fatal", code, message)

            runpy.run_path(plugin)["Link"](env, cwd and cwd[2], fail).open(lambda: self.report_chorus("connected"))
        return problem


gateway.Gateway = Gateway
