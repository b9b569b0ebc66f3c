# shellcheck shell=sh
# Builds one release in a folder of its own, beside whatever is serving.
# `extras` and `modules` are lists with commas, and `packages` has a requirement on each line.
# `identity` starts the marker that says the release is whole.
: "${fleet:?}" "${system:?}" "${tools:?}" "${release:?}" "${version:?}" "${method:?}" "${identity:?}" "${megabytes:?}"
: "${extras:=}" "${modules:=}" "${packages:=}" "${browser:=}"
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
  printf '%s\n' "$packages" >packages.txt
}

# uv and pip fail alike when the index is down and when it lacks a package, so both are tried again.
not_installed() { retry_later "$1 could not be installed${packages:+ together with hermes.packages: $(paste -s -d ' ' packages.txt)}"; }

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
    uv pip install --quiet --python "$venv/bin/python" "$requirement" -r packages.txt || not_installed "$requirement"
  else
    [ -n "$python" ] || python=$(python_on_path) || fail "the host has neither uv nor a Python from 3.11 to 3.13"
    "$python" -m venv "$venv" || fail "Python could not make a venv; on Debian, install python3-venv"
    "$venv/bin/python" -m pip install --quiet --disable-pip-version-check "$requirement" -r packages.txt ||
      not_installed "$requirement"
  fi
  inspect_venv
}

from_installer() {
  check_out
  if [ -d src/pm ]; then
    with_package_manager
  else
    build_venv
    venv=$release/src/venv
    add_missing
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
add_missing() {
  if [ -z "$packages" ] && imports_work 2>/dev/null; then return; fi
  "$tools/bin/uv" pip install --quiet --no-config --python "$venv/bin/python" \
    -e "${release}/src${extras:+[$extras]}" -r packages.txt || not_installed "hermes-agent${extras:+[$extras]}"
}

inspect_venv() {
  imports_work || fail "the release lacks a module that a declared channel needs"
  facts=$("$venv/bin/python" -I -c 'from importlib.metadata import version
from hermes_cli.config import DEFAULT_CONFIG
print(version("hermes-agent"), DEFAULT_CONFIG["_config_version"])') || fail "the release was installed, but does not load"
  entry=$venv/bin/hermes python=$venv/bin/python found=${facts% *} schema=${facts#* }
}

# describe_database FILE: Hermes makes an empty one in the build's private home, which shows what this release expects.
describe_database() {
  rm -f "$1" "$1"-*
  in_private_home ./hermes sessions prune --yes </dev/null >/dev/null && [ -f "$1" ] &&
    "$python" -I -c 'import sqlite3, sys
ask = sqlite3.connect(sys.argv[1]).execute
tables = [name for name, in ask("SELECT name FROM sqlite_master WHERE type = ? ORDER BY name", ["table"])]
print(ask("SELECT max(version) FROM schema_version").fetchone()[0], ",".join(tables))' "$1"
}

prepare
if [ "$method" = pypi ]; then from_pypi; else from_installer; fi
[ "$found" = "$version" ] || fail "the release is Hermes ${found:-of no known version}, not the declared $version"
case $schema in "" | 0 | *[!0-9]*) fail "the release does not tell the schema number of its config" ;; esac

# A confined Hermes cannot write its release, and would compile its code anew at every start.
if [ "$system" = linux ] && [ -n "${venv:-}" ]; then
  "$python" -I -m compileall -qq -x '/(\.git|node_modules|tests|website)/' "${venv%/venv}" || true
fi

printf '#!/bin/sh\n%s\nexec %s "$@"\n' "$runtime" "$(quoted "$entry")" >hermes
chmod 700 hermes
ln -s "$python" python
describe_database "$HERMES_HOME/state.db" >database 2>/dev/null || rm database
printf '%s\n' "$identity $schema ${entry#"$release"/}" >release.new
flush_tree .
mv release.new release
