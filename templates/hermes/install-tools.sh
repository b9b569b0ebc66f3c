# shellcheck shell=sh
# The surroundings of an install: which tools it finds, and where they fetch from.
: "${fleet:?}" "${system:?}"
tools=$fleet/tools
upstream=https://github.com/NousResearch/hermes-agent.git

block() {
  for name; do
    printf '#!/bin/sh\necho "%s is not available to this install" >&2\nexit 1\n' "$name" >"$tools/shims/$name"
    chmod 700 "$tools/shims/$name"
  done
}

lacks_developer_tools() { [ "$system" = darwin ] && ! [ -d "$(xcode-select -p 2>/dev/null)" ]; }

set_up_tools() {
  rm -rf "$tools/shims"
  mkdir -p "$tools/bin" "$tools/shims"
  # Upstream's installer uses passwordless sudo without asking. Root is for the admin login alone.
  block sudo
  # A Mac has these even without the developer tools, and each then opens a dialog.
  if lacks_developer_tools; then block cc clang git install_name_tool lipo make otool pip3 python3 xcrun; fi
  PATH=$tools/shims:$PATH:$HOME/.local/bin:$HOME/.cargo/bin:/opt/homebrew/bin:/usr/local/bin
  # Hermes writes to its home whenever it runs, so during the build it has a private one.
  export PATH HERMES_HOME="$tools" GIT_TERMINAL_PROMPT=0 PIP_NO_INPUT=1 NO_COLOR=1 UV_NO_PROGRESS=1
}

# A Mac ties the gateway's privacy grants to the path of its Python, so a new release keeps the one that is serving.
serving_python() {
  [ "$system" = darwin ] && _python=$(readlink -f "$fleet/current/python") &&
    "$_python" -I -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 14))' && printf '%s\n' "$_python"
} 2>/dev/null

python_on_path() { command -v python3.13 || command -v python3.12 || command -v python3.11; }

pip_setting() {
  cat /etc/pip.conf "$HOME/.pip/pip.conf" "$HOME/Library/Application Support/pip/pip.conf" \
    "${XDG_CONFIG_HOME:-$HOME/.config}/pip/pip.conf" "${PIP_CONFIG_FILE:-/dev/null}" 2>/dev/null |
    tr -d '\r' | awk -v name="^$1 *[=:] *" '
      /^[^ \t#;]/ { inside = sub(name, ""); if (inside) value = $0; next }
      inside && /^[ \t]+[^ \t#;]/ { value = value " " $0 }
      END { $0 = value; $1 = $1; print }'
}

# The installer turns uv's settings off, and uv never reads pip's. Either would bypass the host's mirror.
follow_package_mirror() {
  [ -z "${UV_CONFIG_FILE:-}${UV_DEFAULT_INDEX:-}${UV_INDEX_URL:-}${UV_FIND_LINKS:-}" ] || return 0
  for settings in "${XDG_CONFIG_HOME:-$HOME/.config}/uv/uv.toml" /etc/uv/uv.toml; do
    if [ -f "$settings" ]; then export UV_CONFIG_FILE="$settings" && return 0; fi
  done
  index=${PIP_INDEX_URL:-$(pip_setting 'index[-_]url')}
  more=${PIP_EXTRA_INDEX_URL:-$(pip_setting 'extra[-_]index[-_]url')}
  links=${PIP_FIND_LINKS:-$(pip_setting 'find[-_]links')}
  [ -z "$index" ] || export UV_DEFAULT_INDEX="$index"
  [ -z "$more" ] || export UV_EXTRA_INDEX_URL="$more"
  [ -z "$links" ] || { UV_FIND_LINKS=$(printf %s "$links" | tr -s ' ' ,) && export UV_FIND_LINKS; }
  case ${PIP_NO_INDEX:-$(pip_setting 'no[-_]index')} in 1 | [Tt]rue | yes | on) export UV_OFFLINE=1 ;; esac
}

# Older installers ignore HERMES_REPO_URL, so git itself is told.
follow_git_mirror() {
  [ -n "${HERMES_REPO_URL:-}" ] || return 0
  for address in "$upstream" git@github.com:NousResearch/hermes-agent.git; do
    : "${GIT_CONFIG_COUNT:=0}"
    export "GIT_CONFIG_KEY_$GIT_CONFIG_COUNT=url.$HERMES_REPO_URL.insteadOf" "GIT_CONFIG_VALUE_$GIT_CONFIG_COUNT=$address"
    export GIT_CONFIG_COUNT=$((GIT_CONFIG_COUNT + 1))
  done
}
