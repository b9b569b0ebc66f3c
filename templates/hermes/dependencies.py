"""Has Hermes's package manager, PM, build the venv that the real home will need once a change is made.

PM builds it in the release's folder, which is this program's Hermes home, so whatever is serving is not disturbed.
The request, on stdin, is made by components/hermes/host/dependencies.ts. Exit 75 means that trying again may help.
"""

import base64
import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

request = json.load(sys.stdin)
release, home = Path(request["release"]), Path(request["home"])
source = release / "src"
sys.path.insert(0, str(source))

import pm
from pm.environments import activate_dependencies, install_state_dir
from pm.package import InstallError
from pm.plugin_inputs import Members
from pm.workspace import ResolutionConflict, enabled_member_dirs

state = install_state_dir(source)
borrowed = home / "installs" / state.name
facts = state / "facts.json"
moves = [(Path(move["from"]), Path(move["to"])) for move in request["moves"]]
writes = {Path(path): content for path, content in request["writes"].items()}


def fail(message, code=1):
    print(message, file=sys.stderr)
    sys.exit(code)


def venv_in(selection):
    """What a facts.json says of its venv. Empty if there is nothing to read."""
    try:
        return json.loads(selection.read_text(encoding="utf-8-sig"))["packages"]["venv"]
    except (OSError, ValueError, KeyError, TypeError):
        return {}


def whole_selections():
    """The real home's first, so that nothing changes while it still fits."""
    kept = sorted(state.glob("environments/*/selection.json"), key=os.path.getmtime, reverse=True)
    paths = [borrowed / "facts.json", facts, *kept]
    return [path.read_bytes() for path in paths if Path(venv_in(path).get("environment", "/"), "pyvenv.cfg").is_file()]


def replace(path, content):
    draft = path.with_name(path.name + ".new")
    draft.write_bytes(content)
    draft.replace(path)


def lend_state():
    """The real home keeps only its choice of venv. The venvs stay in the release, and go when it does."""
    borrowed.mkdir(parents=True, exist_ok=True)
    for name in ("environments", "pm-runtime"):
        link, target = borrowed / name, state / name
        target.mkdir(exist_ok=True)
        if link.is_symlink():
            link.unlink()
        elif link.is_dir():
            # Hermes found the link gone and built its own, which may be in use. The link keeps their paths good.
            for entry in link.iterdir():
                if not (target / entry.name).exists():
                    shutil.move(entry, target)
            shutil.rmtree(link)
        link.symlink_to(target)
    declined = state / "declined-packages.json"
    if declined.exists() and not (borrowed / declined.name).exists():
        shutil.copy(declined, borrowed)


def place_now(path):
    """Where the thing is that the moves will bring to this path. None if they take it away."""
    for origin, destination in reversed(moves):
        if path.is_relative_to(destination):
            path = origin / path.relative_to(destination)
        elif path.is_relative_to(origin):
            return None
    return path if path.exists() else None


def foresee(path, future):
    """Shows under `future` what `path` will hold after the change, with links to whatever stays as it is."""
    inner = path.relative_to(home)
    copy, now = future / inner, place_now(path)
    written = {one.relative_to(path).parts[0] for one in writes if path in one.parents}
    if path in writes:
        if writes[path] is not None:
            copy.write_bytes(base64.b64decode(writes[path]))
    elif written or re.fullmatch(r"plugins|profiles(/[^./][^/]*(/plugins)?)?", str(inner)):
        copy.mkdir()
        present = os.listdir(now) if now and now.is_dir() else []
        arriving = [] if "plugins" in inner.parts[:-1] else [destination.name for _, destination in moves]
        for name in {*written, *present, *arriving, *(["plugins"] if inner.parent.name == "profiles" else [])}:
            foresee(path / name, future)
    elif now and now.is_file() and "plugins" in inner.parts:
        # PM hashes a plugin's files, and would hash a link as a link.
        shutil.copy(now, copy)
    elif now:
        copy.symlink_to(now)


def future_members(future):
    """The plugins with Python dependencies that will be enabled: where each will be, and where it is now."""
    # In a sandbox the folder itself is a mount, which is emptied and stays.
    shutil.rmtree(future, ignore_errors=True)
    future.mkdir(exist_ok=True)
    for name in ("config.yaml", "plugins", "profiles"):
        foresee(home / name, future)
    packages = future / "plugins" / request["packagesPlugin"]
    packages.unlink(missing_ok=True)
    packages.symlink_to(release / "packages")
    os.environ["HERMES_HOME"] = str(future)
    try:
        folders = enabled_member_dirs()
    finally:
        os.environ["HERMES_HOME"] = str(release)

    def final(folder):
        return home / folder.relative_to(future) if folder.is_relative_to(future) and folder != packages else folder

    return Members({final(folder): folder for folder in folders})


def wanted_extras():
    """The declared extras, and those that Hermes or its user added, as far as this release still has them."""
    if (borrowed / "facts.json").exists():
        earlier = [borrowed / "facts.json"]
    else:
        checkouts = [Path(request["current"], "src"), home / "hermes-agent"]
        earlier = [home / "installs" / install_state_dir(checkout).name / "facts.json" for checkout in checkouts]
    added = next((venv["extras"] for venv in map(venv_in, earlier) if "extras" in venv), [])
    offered = tomllib.loads((source / "pyproject.toml").read_text())["project"].get("optional-dependencies", {})
    return sorted({*request["extras"], *(extra for extra in added if extra in offered)})


def choose(selections, extras, members):
    for selection in selections:
        replace(facts, selection)
        if pm.venv_is_current(extras=extras, plugins=members) and not lack():
            return True
    return False


def build(selections, extras, members):
    # PM collects only venvs that are a day old, unused and not selected. The serving one stays, for a rollback.
    replace(facts, selections[0])
    subprocess.run([release / "hermes", "pm", "gc"], stdin=subprocess.DEVNULL, capture_output=True, check=False)
    # PM trusts its stamp, and would keep a venv from which a package was removed.
    unstamped = json.loads(selections[0])
    unstamped["packages"]["venv"]["stamp"] = "outdated"
    replace(facts, json.dumps(unstamped).encode())
    pm.sync_venv(extras, explicit=True, plugins=members)
    if problem := lack():
        fail(problem)


def keep_selection():
    """Each venv keeps the record that selects it, so that going back to it builds nothing."""
    replace(Path(venv_in(facts)["environment"]).with_name("selection.json"), facts.read_bytes())


def lack():
    """What the selected venv fails to provide, if anything."""
    python = Path(venv_in(facts)["environment"], "bin/python")
    checks = [(f"import {module}", f"the module {module}") for module in request["modules"]]
    checks += [(f"import importlib.metadata as m; m.version({name!r})", name) for name in request["packages"]]
    for program, what in checks:
        result = subprocess.run([python, "-I", "-c", program], capture_output=True, text=True, check=False)
        if result.returncode:
            return f"{result.stderr}the dependencies were installed, but {what} is missing or does not load"
    return None


def prepare(future):
    lend_state()
    if not whole_selections():
        pm.sync_venv(["all"], explicit=True, plugins=Members([]))
    selections = whole_selections()
    # PM reads configs with a package from the venv.
    replace(facts, selections[0])
    keep_selection()
    activate_dependencies(source)

    members, extras = future_members(future), wanted_extras()
    # A venv from before an extra was added is good enough for going back.
    if not (choose(selections, extras, members) or (request["goingBack"] and choose(selections, [], members))):
        build(selections, extras, members)
    keep_selection()

    if request["packages"]:
        link = home / "plugins" / request["packagesPlugin"]
        link.parent.mkdir(exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(Path(request["current"], "packages"))
    # The serving release's choice changes in the swap, which can be undone. Another's is needed sooner, to migrate.
    if Path(request["current"]).resolve() != release.resolve():
        replace(borrowed / "facts.json", facts.read_bytes())


try:
    prepare(release / "future-home")
except ResolutionConflict as error:
    fail(f"{error.cause}\nThese dependencies cannot be installed together. Check hermes.packages and the enabled plugins")
except InstallError as error:
    fail(f"{error.cause}\nThe dependencies could not be installed. {request['mirrorAdvice']}", 75)
except ValueError as error:
    fail(f"the enabled plugins could not be read: {error}")
finally:
    shutil.rmtree(release / "future-home", ignore_errors=True)
