# shellcheck shell=sh
# Backups need only Python's standard library, so any Python will do when the release's own is broken or absent.
: "${fleet:?}" "${hermes_home:?}"

find_python() {
  for python in "$fleet"/current/python "$fleet"/releases/*/python \
    "$hermes_home"/hermes-agent/venv/bin/python "${fleet%/*}"/.local/share/uv/python/*/bin/python3 \
    /opt/homebrew/bin/python3 /usr/local/bin/python3 "$(command -v python3)"; do
    [ -x "$python" ] || continue
    # On a Mac without the developer tools, this one opens a dialog.
    if [ "$python" = /usr/bin/python3 ] && [ -x /usr/bin/xcode-select ]; then
      [ -d "$(/usr/bin/xcode-select -p 2>/dev/null)" ] || continue
    fi
    if "$python" -I -S -c 'import sqlite3, sys, zlib; sys.exit(sys.version_info < (3, 8))' 2>/dev/null; then return; fi
  done
  echo "no Python 3.8 or later was found" >&2
  return 1
}
