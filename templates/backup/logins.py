"""A login that rotates its token works only in its newest copy, so a restore must not rewind it."""

import json
import re
import shutil
from pathlib import Path

from contents import split_profile


def keep_logins(present, restored, whole):
    """Copies each agent's live auth.json into its restored folder, and returns the paths of those it kept."""
    restored_folders = agents_in(Path(restored), whole)
    kept = []
    for agent, folder in agents_in(Path(present), whole).items():
        if agent in restored_folders and holds_login(folder / "auth.json"):
            target = restored_folders[agent] / "auth.json"
            if not target.is_symlink():
                shutil.copyfile(folder / "auth.json", target)
                kept.append(str(folder / "auth.json"))
    return kept


def agents_in(root, whole):
    folders = [*root.glob("profiles/[!.]*"), *root.glob("profiles/.off/*")] if whole else []
    real = [folder for folder in folders if folder.is_dir() and not folder.is_symlink()]
    return {**{split_profile(str(folder.relative_to(root)))[0]: folder for folder in real}, "default": root}


def holds_login(path):
    try:
        return bool(re.search(r'"refresh_token": "[^"]', json.dumps(json.loads(path.read_bytes()))))
    except (OSError, ValueError):
        return False
