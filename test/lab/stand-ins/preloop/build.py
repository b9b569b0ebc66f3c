"""Builds wheels into the folder given as the argument: the tiny Hermes with plugins added, and Preloop's two packages."""

import sys
import zipfile
from pathlib import Path

here = Path(__file__).parent
out = Path(sys.argv[1])


def wheel(name, version, files, metadata=""):
    info = f"{name}-{version}.dist-info"
    files = {path.format(info=info): text for path, text in files.items()}
    files[f"{info}/METADATA"] = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{metadata}"
    files[f"{info}/WHEEL"] = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*files, f"{info}/RECORD"])
    with zipfile.ZipFile(out / f"{name}-{version}-py3-none-any.whl", "w") as archive:
        for path, text in files.items():
            archive.writestr(path, text)


for version in ("0.19.910", "0.19.911"):
    hermes = {
        **{f"hermes_cli/{path.name}": path.read_text() for path in here.parent.glob("tiny-hermes/hermes_cli/*.py")},
        "hermes_cli/__init__.py": f"__version__ = {version!r}\nCONFIG_VERSION = 33\nCRASHES = False\n",
        "hermes_cli/plugins.py": (here / "hermes_plugins.py").read_text(),
        "aiohttp/__init__.py": "",
        "mcp/__init__.py": "",
        "{info}/entry_points.txt": "[console_scripts]\nhermes = hermes_cli.plugins:main\n",
    }
    wheel("hermes_agent", version, hermes, "Requires-Dist: PyYAML\nProvides-Extra: messaging\nProvides-Extra: mcp\n")

wheel("preloop", "0.17.1", {"preloop/__init__.py": ""}, "Requires-Dist: the-whole-server\n")
for version, text in {"0.3.1": (here / "plugin.py").read_text(), "0.3.900": "import a_missing_module\n"}.items():
    wheel("preloop_hermes_plugin", version, {"preloop_hermes_plugin/__init__.py": text}, "Requires-Dist: preloop\n")
