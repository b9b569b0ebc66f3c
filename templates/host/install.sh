# shellcheck shell=sh
# Builds one release in a folder of its own, beside whatever is serving.
# `extras` and `modules` are lists with commas; `identity` starts the marker that says the release is whole.
: "${fleet:?}" "${tools:?}" "${release:?}" "${version:?}" "${method:?}" "${identity:?}" "${megabytes:?}"
: "${extras:=}" "${modules:=}" "${browser:=}"
exec >&2
runtime=''

quoted() { printf "'%s'" "$(printf %s "$1" | sed "s/'/'\\\\''/g")"; }

prepare() {
  for folder in "$fleet"/releases/*; do
    [ -f "$folder/release" ] || [ "$folder" = "$(readlink "$fleet/current")" ] || rm -rf "$folder"
  done
  mkdir -p "$release"
  trap '[ -f "$release/release" ] || rm -rf "$release"' EXIT
  need_space "$fleet/releases" "$megabytes" "installing Hermes"
  cd "$release" || exit
  set_up_tools
  follow_package_mirror
  follow_git_mirror
}

from_pypi() {
  venv=$release/venv
  requirement=hermes-agent${extras:+[$extras]}==$version
  python=$(serving_python) || python=''
  if command -v uv >/dev/null; then
    # uv's search runs every python3 on the PATH, and Apple's would open a dialog.
    if [ -z "$python" ] && lacks_developer_tools; then
      python=$(python_on_path) || export UV_PYTHON_PREFERENCE=only-managed
    fi
    uv venv --quiet --no-project --python "${python:->=3.11,<3.14}" "$venv" ||
      retry_later "uv found no Python from 3.11 to 3.13"
    uv pip install --quiet --python "$venv/bin/python" "$requirement" || retry_later "uv could not install $requirement"
  else
    [ -n "$python" ] || python=$(python_on_path) || fail "the host has neither uv nor a Python from 3.11 to 3.13"
    "$python" -m venv "$venv" || fail "Python could not make a venv; on Debian, install python3-venv"
    "$venv/bin/python" -m pip install --quiet --disable-pip-version-check "$requirement" ||
      retry_later "pip could not install $requirement"
  fi
  inspect_venv
}

from_installer() {
  run_installer
  if [ -d src/pm ]; then
    build_products
    inspect_launcher
  else
    venv=$release/src/venv
    add_missing_extras
    inspect_venv
    if [ "$browser" = true ]; then
      build_browser
      runtime="export PATH=$(quoted "$tools/node/bin"):\"\$PATH\" PLAYWRIGHT_BROWSERS_PATH=$(quoted "$tools/browsers")"
    fi
  fi
  build_desktop
}

imports_work() { [ -z "$modules" ] || "$venv/bin/python" -I -c "import $modules"; }

# The installer gives up on every extra when one is unavailable, and never installs the chat SDKs.
add_missing_extras() {
  imports_work 2>/dev/null ||
    "$tools/bin/uv" pip install --quiet --no-config --python "$venv/bin/python" -e "${release}/src[$extras]" ||
    retry_later "the extras $extras could not be installed"
}

inspect_venv() {
  imports_work || fail "the release lacks a module that a declared channel needs"
  facts=$("$venv/bin/python" -I -c 'from importlib.metadata import version
from hermes_cli.config import DEFAULT_CONFIG
print(version("hermes-agent"), DEFAULT_CONFIG["_config_version"])') || fail "the release was installed, but does not load"
  entry=$venv/bin/hermes python=$venv/bin/python found=${facts% *} schema=${facts#* }
}

inspect_launcher() {
  entry=$release/src/.hermes/bin/hermes
  found=$("$entry" --version | sed -n '1s/.* v\([0-9][^ ]*\).*/\1/p')
  schema=$(cat src/hermes_cli/config*.py | sed -n 's/.*"_config_version": *\([0-9][0-9]*\).*/\1/p' | sed -n 1p)
  # The launcher picks its Python as it runs, so that Python's own console is asked.
  python=$(echo 'import sys; print("python=" + sys.executable)' | "$entry" --run-module code 2>/dev/null |
    sed -n 's/^[> ]*python=//p')
  runtime="export HERMES_RUNTIME_DIR=$(quoted "$tools/tools")"
}

prepare
if [ "$method" = pypi ]; then from_pypi; else from_installer; fi
[ "$found" = "$version" ] || fail "the release is Hermes ${found:-of no known version}, not the declared $version"

printf '#!/bin/sh\n%s\nexec %s "$@"\n' "$runtime" "$(quoted "$entry")" >hermes
chmod 700 hermes
[ -z "$python" ] || ln -s "$python" python
printf '%s\n' "$identity ${schema:-0} ${entry#"$release"/}" >release.new
flush_tree .
mv release.new release
