"""Downloads what pylock.toml files name, side by side: pip fetches one file at a time, and runs an sdist's build.

Usage: fetch-locked.py wheels|sdist FOLDER LOCK...
"""

import hashlib
import subprocess
import sys
import tomllib
from pathlib import Path
from urllib.parse import unquote

kind, folder, *locks = sys.argv[1:]
packages = [package for lock in locks for package in tomllib.loads(Path(lock).read_text())["packages"]]
# A lock for one platform lists only the wheels that suit it.
chosen = [package["wheels"][0] if kind == "wheels" else package["sdist"] for package in packages]
files = {Path(folder, unquote(file["url"].rpartition("/")[2])): file for file in chosen}

transfers = [word for path, file in files.items() for word in ("--output", path, file["url"])]
options = "--parallel --parallel-max 16 --fail --no-progress-meter --location --retry 3 --create-dirs".split()
subprocess.run(["curl", *options, *transfers], check=True)

for path, file in files.items():
    if hashlib.sha256(path.read_bytes()).hexdigest() != file["hashes"]["sha256"]:
        sys.exit(f"{path.name} does not have the SHA-256 that the index gives.")
