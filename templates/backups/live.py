"""What a restore keeps from the home that it replaces."""

import json
import os
import re
from pathlib import Path

from contents import BROWSER_PROFILES, split_profile
from downloads import Downloads
from paths import Bounds, inside, open_file, read_small

# The folders that may hold downloads, with or without a person's own files.
MIXED = {"bin", "bot-desktop", "cache", "installs", "models", "models/assets", "runtimes", "tools"}


def find_kept(home, releases, present, restored, profile=None):
    """The downloads and browser profiles that `restored` lacks, each as its path in `present` and in `restored`."""
    downloads = Downloads.of_home(home, releases)

    def kept_in(agent, old, new, prefix=""):
        for name in sorted(prefix + child for child in os.listdir(old / prefix)):
            # A link such as `cache` leads to downloads on another disk.
            is_kept = downloads.includes(agent, name) or name in BROWSER_PROFILES or (name in MIXED and (old / name).is_symlink())
            if is_kept and not os.path.lexists(new / name):
                yield str((old / name).relative_to(present)), str((new / name).relative_to(restored))
            elif name in MIXED and is_folder(old / name) and (is_folder(new / name) or not os.path.lexists(new / name)):
                yield from kept_in(agent, old, new, f"{name}/")

    old, new = agents_in(Path(present), not profile), agents_in(Path(restored), not profile)
    shared = [agent for agent in sorted(old) if agent in new and is_folder(old[agent])]
    return [pair for agent in shared for pair in kept_in(profile or agent, old[agent], new[agent])]


def keep_logins(present, restored, whole, declared=None, bounds=None):
    """A login that rotates its token works only in its newest copy. Returns the paths of those that were copied over."""
    restored_folders = agents_in(Path(restored), whole)
    kept = []
    for agent, folder in agents_in(Path(present), whole).items():
        source = os.path.join(declared or present, (folder / "auth.json").relative_to(present))
        login = read_small(source) if agent in restored_folders and Bounds(**bounds or {}).allow(source) else b""
        if holds_login(login) and not (restored_folders[agent] / "auth.json").is_symlink():
            with inside(restored_folders[agent]):
                Path("auth.json").unlink(missing_ok=True)
            with open_file(restored_folders[agent] / "auth.json", "xb") as target:
                target.write(login)
            kept.append(str(folder / "auth.json"))
    return kept


def agents_in(root, whole):
    folders = [*root.glob("profiles/[!.]*"), *root.glob("profiles/.off/*")] if whole else []
    real = [folder for folder in folders if is_folder(folder)]
    return {**{split_profile(str(folder.relative_to(root)))[0]: folder for folder in real}, "default": root}


def is_folder(path):
    return path.is_dir() and not path.is_symlink()


def holds_login(content):
    try:
        return bool(re.search(r'"refresh_token": "[^"]', json.dumps(json.loads(content))))
    except ValueError:
        return False
