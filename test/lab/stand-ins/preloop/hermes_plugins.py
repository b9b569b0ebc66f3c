"""Gives the tiny Hermes the commands that a profile's enabled plugins register."""

import argparse
import runpy
import sys
from pathlib import Path

from hermes_cli import config, main as tiny


class Context:
    def __init__(self, commands):
        self.commands = commands

    def register_hook(self, name, callback):
        pass

    def register_cli_command(self, name, help, setup_fn, handler_fn):
        parser = self.commands.add_parser(name, help=help)
        setup_fn(parser)
        parser.set_defaults(handler=handler_fn)


def main():
    if len(sys.argv) < 4 or sys.argv[3] in ("gateway", "config"):
        return tiny.main()
    import yaml

    home = Path(tiny.profile_home(sys.argv[2]))
    lists = yaml.safe_load((home / "config.yaml").read_text()).get("plugins", {})
    parser = argparse.ArgumentParser()
    context = Context(parser.add_subparsers(required=True))
    if config.environment(home).get("HERMES_SAFE_MODE") != "1":
        for name in set(lists.get("enabled", [])) - set(lists.get("disabled", [])):
            if (home / "plugins" / name / "plugin.yaml").exists():
                runpy.run_path(str(home / "plugins" / name / "__init__.py"))["register"](context)
    args = parser.parse_args(sys.argv[3:])
    args.handler(args)
