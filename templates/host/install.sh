# shellcheck shell=sh
# Builds one release in a folder of its own, beside whatever is serving. Exit 75 means that trying again may help.
# `extras` and `modules` are lists with commas; `identity` starts the marker that says the release is whole.
: "${fleet:?}" "${release:?}" "${version:?}" "${method:?}" "${identity:?}"
: "${commit:=}" "${installer:=}" "${installer_sha256:=}" "${extras:=}" "${modules:=}"
exec >&2
tools=$fleet/tools
PATH=$tools/shims:$PATH:$HOME/.local/bin:$HOME/.cargo/bin:/opt/homebrew/bin:/usr/local/bin
# Hermes writes to its home whenever it runs, so during the build it has a private one.
export PATH HERMES_HOME="$tools" GIT_TERMINAL_PROMPT=0 PIP_NO_INPUT=1 NO_COLOR=1 UV_NO_PROGRESS=1

retry_later() {
  printf '%s\n' "$*"
  exit 75
}

need() { command -v "$1" >/dev/null || fail "$1 is not installed, and $2 needs it"; }

quoted() { printf "'%s'" "$(printf %s "$1" | sed "s/'/'\\\\''/g")"; }

prepare() {
  for folder in "$fleet"/releases/*; do
    [ -f "$folder/release" ] || [ "$folder" = "$(readlink "$fleet/current")" ] || rm -rf "$folder"
  done
  mkdir -p "$release" "$tools/bin" "$tools/shims"
  trap '[ -f "$release/release" ] || rm -rf "$release"' EXIT
  cd "$release" || exit
  # Upstream's installer uses passwordless sudo without asking. Root is for the admin login alone.
  printf '#!/bin/sh\nexit 1\n' >"$tools/shims/sudo"
  chmod 700 "$tools/shims/sudo"
}

pip_setting() {
  cat /etc/pip.conf "$HOME/.pip/pip.conf" "$HOME/Library/Application Support/pip/pip.conf" \
    "${XDG_CONFIG_HOME:-$HOME/.config}/pip/pip.conf" "${PIP_CONFIG_FILE:-/dev/null}" 2>/dev/null |
    tr -d '\r' | sed -n "s/^$1 *[=:] *//p" | tail -n 1
}

# The installer turns uv's settings off, and uv never reads pip's. Either would bypass the host's mirror.
follow_mirrors() {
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

from_pypi() {
  venv=$release/venv
  requirement=hermes-agent${extras:+[$extras]}==$version
  if command -v uv >/dev/null; then
    uv venv --quiet --no-project --python '>=3.11,<3.14' "$venv" || retry_later "uv found no Python from 3.11 to 3.13"
    uv pip install --quiet --python "$venv/bin/python" "$requirement" || retry_later "uv could not install $requirement"
  else
    python=$(command -v python3.13 || command -v python3.12 || command -v python3.11) ||
      fail "the host has neither uv nor a Python from 3.11 to 3.13"
    "$python" -m venv "$venv" || fail "Python could not make a venv; on Debian, install python3-venv"
    "$venv/bin/python" -m pip install --quiet --disable-pip-version-check "$requirement" ||
      retry_later "pip could not install $requirement"
  fi
}

fetch_installer() {
  case $installer in
    /*) cp "$installer" install.sh || fail "hermes.installer cannot be read on the host" ;;
    ?*)
      need curl "hermes.installer"
      # The URL may hold a password, so it is kept out of curl's arguments.
      printf 'url = "%s"\n' "$installer" | curl -fsSL --connect-timeout 30 -K - -o install.sh ||
        retry_later "hermes.installer could not be downloaded"
      ;;
    *)
      git init --quiet --bare script.git
      git -C script.git remote add origin https://github.com/NousResearch/hermes-agent.git
      [ -z "${HERMES_REPO_URL:-}" ] || printf '[url "%s"]\ninsteadOf = https://github.com/NousResearch/hermes-agent.git\n' \
        "$HERMES_REPO_URL" >>script.git/config
      git -C script.git fetch --quiet --depth 1 --filter=blob:none origin "$commit" ||
        retry_later "commit $commit could not be fetched: it is not in the repository, or that cannot be reached"
      git -C script.git show "$commit:scripts/install.sh" >install.sh || retry_later "commit $commit gave no scripts/install.sh"
      rm -rf script.git
      ;;
  esac
  [ -z "$installer_sha256" ] || [ "$(hash_of install.sh)" = "$installer_sha256" ] ||
    fail "the install script has SHA-256 $(hash_of install.sh), not the declared $installer_sha256"
}

# Only the stages that build code. The others would touch the live skills, the user's command and shell files.
run_stage() {
  bash install.sh --non-interactive --dir "$release/src" --commit "$commit" --json --stage "$1" ||
    retry_later "the installer's $1 stage failed"
}

from_installer() {
  need git "upstream's installer"
  need bash "upstream's installer"
  fetch_installer
  if command -v uv >/dev/null; then ln -sf "$(command -v uv)" "$tools/bin/uv"; fi
  run_stage repository
  # The installer exits 0 and stays on the tip of the branch when it cannot find the commit.
  found=$(git -C src rev-parse HEAD)
  [ "$found" = "$commit" ] || fail "the installer checked out $found, not the declared commit $commit"
  git -C src checkout --quiet --detach
  run_stage venv
  run_stage python-deps
  venv=$release/src/venv
}

# Installers that have a package manager of their own, in pm/, make the launcher in one more stage. It also writes to
# the user's command and shell files, so it gets a home folder of its own.
build_products() {
  mkdir -p "$tools/home"
  (
    export XDG_CONFIG_HOME="${XDG_CONFIG_HOME:-$HOME/.config}" GIT_CONFIG_GLOBAL="$HOME/.gitconfig"
    export npm_config_userconfig="$HOME/.npmrc" HOME="$tools/home"
    run_stage products
  )
  entry=$release/src/.hermes/bin/hermes
  found=$("$entry" --version | sed -n '1s/.* v\([0-9][^ ]*\).*/\1/p')
  schema=$(cat src/hermes_cli/config*.py | sed -n 's/.*"_config_version": *\([0-9][0-9]*\).*/\1/p' | sed -n 1p)
  runtime="export HERMES_RUNTIME_DIR=$(quoted "$tools/tools")"
}

imports_work() { [ -z "$modules" ] || "$venv/bin/python" -I -c "import $modules"; }

inspect_venv() {
  # The installer gives up on every extra when one is unavailable, and never installs the chat SDKs.
  if [ "$method" = installer ] && ! imports_work 2>/dev/null; then
    "$tools/bin/uv" pip install --quiet --no-config --python "$venv/bin/python" -e "${release}/src[$extras]" ||
      retry_later "the extras $extras could not be installed"
  fi
  imports_work || fail "the release lacks a module that a declared channel needs"
  facts=$("$venv/bin/python" -I -c 'from importlib.metadata import version
from hermes_cli.config import DEFAULT_CONFIG
print(version("hermes-agent"), DEFAULT_CONFIG["_config_version"])') || fail "the release was installed, but does not load"
  entry=$venv/bin/hermes found=${facts% *} schema=${facts#* } runtime=
}

prepare
follow_mirrors
if [ "$method" = pypi ]; then from_pypi; else from_installer; fi
if [ -d src/pm ]; then build_products; else inspect_venv; fi
[ "$found" = "$version" ] || fail "the release is Hermes ${found:-of no known version}, not the declared $version"

printf '#!/bin/sh\n%s\nexec %s "$@"\n' "$runtime" "$(quoted "$entry")" >hermes
chmod 700 hermes
printf '%s\n' "$identity ${schema:-0} ${entry#"$release"/}" >release.new
flush_tree .
mv release.new release
