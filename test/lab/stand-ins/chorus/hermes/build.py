"""Builds the tiny Hermes again, as the version given and able to run Chorus's stand-in, into the folder given."""

import runpy
import sys
import tempfile
from pathlib import Path

here = Path(__file__).parent
version, folder = sys.argv[1:]
with tempfile.TemporaryDirectory() as unwanted:
    sys.argv[1:] = [unwanted]
    tiny = runpy.run_path(str(here / "../../tiny-hermes/build.py"))["build"].__globals__
plain = tiny["contents"]


def contents(version, info):
    return {
        **plain(version, info),
        "hermes_cli/with_chorus.py": (here / "with_chorus.py").read_text(),
        "mcp/__init__.py": "",
        f"{info}/entry_points.txt": "[console_scripts]\nhermes = hermes_cli.with_chorus:main\n",
    }


tiny["RELEASES"][version] = tiny["RELEASES"]["0.19.900"]
tiny["contents"] = contents
tiny["build"](version, Path(folder))
