"""What the stand-in's launcher runs: Hermes from this checkout, or any of its modules after --run-module."""

import runpy
import site
import sys
from pathlib import Path

checkout = Path(__file__).resolve().parent.parent
sys.path[0:0] = [str(checkout)]
site.addsitedir(str(checkout / ".hermes/packages"))

module = "hermes_cli.main"
if sys.argv[1:2] == ["--run-module"]:
    module = sys.argv[2]
    del sys.argv[1:3]
runpy.run_module(module, run_name="__main__", alter_sys=True)
