# shellcheck shell=sh
# Backups need only Python's standard library, so any Python will do when the release's own is broken or absent.
: "${fleet:?}" "${hermes_home:?}"

is_fit() { "$python" -I -S -c 'import sqlite3, sys, zlib; sys.exit(sys.version_info < (3, 8))' 2>/dev/null </dev/null; }

# While Hermes is in a container its image's Python comes first: SQLite's locks do not cross into a Mac's virtual machine.
find_python() {
  python=$fleet/current/image-python
  if [ -x "$python" ] && is_fit || find_host_python; then return; fi
  for python in "$fleet"/releases/*/image-python; do
    if [ -x "$python" ] && is_fit; then return; fi
  done
  echo "no Python 3.8 or later was found" >&2
  return 1
}

find_host_python() {
  # Those that the agent can replace come last.
  for python in "$fleet"/current/python "$fleet"/releases/*/python "$fleet"/tools/tools/python-*/bin/python3 \
    /usr/bin/python3 /usr/local/bin/python3 /opt/homebrew/bin/python3 "$(command -v python3)" \
    "${fleet%/*}"/.local/share/uv/python/*/bin/python3 "$hermes_home"/tools/python-*/bin/python3 \
    "$hermes_home"/hermes-agent/venv/bin/python; do
    [ -x "$python" ] || continue
    # On a Mac without the developer tools, this one opens a dialog.
    if [ "$python" = /usr/bin/python3 ] && [ -x /usr/bin/xcode-select ]; then
      [ -d "$(/usr/bin/xcode-select -p 2>/dev/null)" ] || continue
    fi
    if is_fit; then return; fi
  done
  return 1
}

# share_folders ARCHIVES PROGRAM: what the image's Python must see besides the account's home.
share_folders() {
  case $python in */image-python) ;; *) return 0 ;; esac
  mkdir -p "$1" || :
  _real=$(cd -P "$hermes_home" 2>/dev/null && pwd -P) || _real=$hermes_home
  HERMES_FLEET_FOLDERS=$(printf '%s\n' "$hermes_home" "$_real.restores" "$@")
  export HERMES_FLEET_FOLDERS
}
