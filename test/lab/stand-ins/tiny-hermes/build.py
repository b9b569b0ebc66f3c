"""Builds the wheels of a tiny stand-in for Hermes into the folder given as the argument."""

import base64
import hashlib
import sys
import zipfile
from pathlib import Path

RELEASES = {
    "0.19.900": {"CONFIG_VERSION": 33, "CRASHES": False},
    "0.19.901": {"CONFIG_VERSION": 33, "CRASHES": True},
    "0.19.902": {"CONFIG_VERSION": 34, "CRASHES": False},
}


def contents(version, info):
    here = Path(__file__).parent
    constants = {"__version__": version, **RELEASES[version]}
    return {
        **{f"hermes_cli/{path.name}": path.read_text() for path in sorted(here.glob("hermes_cli/*.py"))},
        "hermes_cli/__init__.py": "".join(f"{name} = {value!r}\n" for name, value in constants.items()),
        "aiohttp/__init__.py": '"""Empty: importing it is how one checks that the API server can run."""\n',
        f"{info}/METADATA": (
            f"Metadata-Version: 2.1\nName: hermes-agent\nVersion: {version}\n"
            "Provides-Extra: messaging\nProvides-Extra: mcp\n"
        ),
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/entry_points.txt": "[console_scripts]\nhermes = hermes_cli.main:main\n",
    }


def record_line(name, text):
    data = text.encode()
    digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
    return f"{name},sha256={digest},{len(data)}\n"


def build(version, folder):
    info = f"hermes_agent-{version}.dist-info"
    files = contents(version, info)
    files[f"{info}/RECORD"] = "".join(record_line(*file) for file in files.items()) + f"{info}/RECORD,,\n"
    with zipfile.ZipFile(folder / f"hermes_agent-{version}-py3-none-any.whl", "w") as wheel:
        for name, text in files.items():
            wheel.writestr(name, text)


for release in RELEASES:
    build(release, Path(sys.argv[1]))
