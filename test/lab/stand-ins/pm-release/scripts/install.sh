#!/bin/bash
# A stand-in for the installer of the releases that have their own package manager, PM. It has that installer's flags,
# stages and exit codes, and leaves the work to the checkout's real PM. It needs nothing newer than bash 3.2.
set -euo pipefail

STAGES="prerequisites repository venv python-deps config products setup gateway complete"

home=${HERMES_HOME:-$HOME/.hermes}
src=${HERMES_INSTALL_DIR:-}
url=${HERMES_REPO_URL:-https://github.com/NousResearch/hermes-agent.git}
branch=main commit='' only_stage='' json='' manifest='' interactive=yes without=''

fail() {
  echo "Error: $1" >&2
  exit "${2:-1}"
}

parse_flags() {
  while [ $# -gt 0 ]; do
    case $1 in
      --branch | --commit | --dir | --hermes-home | --stage)
        case ${2:-} in "" | -*) fail "$1 needs a value" 2 ;; esac
        case $1 in
          --branch) branch=$2 ;;
          --commit) commit=$2 ;;
          --dir) src=$2 ;;
          --hermes-home) home=$2 ;;
          --stage) only_stage=$2 ;;
        esac
        shift
        ;;
      --non-interactive | --skip-setup) interactive='' ;;
      --json) json=yes ;;
      --manifest) manifest=yes ;;
      --skip-browser | --no-playwright) without="$without --without agent-browser" ;;
      --skip-computer-use) without="$without --without cua-driver" ;;
      --include-desktop | --verbose) ;;
      -h | --help) echo "Usage: install.sh [--commit SHA] [--dir PATH] [--non-interactive] [--stage NAME]" && exit ;;
      *) fail "unknown option: $1" ;;
    esac
    shift
  done
}

asks_questions() { [ "$1" = setup ] || [ "$1" = gateway ]; }
has_terminal() { { true </dev/tty; } 2>/dev/null; }
utc_now() { date -u +%Y-%m-%dT%H:%M:%SZ; }
in_src() { git -C "$src" "$@"; }

stage_prerequisites() {
  for tool in git curl; do command -v "$tool" >/dev/null || fail "$tool is required"; done
}

stage_repository() {
  if [ -d "$src/.git" ]; then
    [ -z "${HERMES_REPO_URL:-}" ] || in_src remote set-url origin "$url"
    in_src fetch origin "+refs/heads/$branch:refs/remotes/origin/$branch"
    in_src -c user.name=hermes -c user.email=hermes@localhost stash push -m "hermes-install-autostash-$(utc_now)"
  else
    [ -z "$(ls -A "$src" 2>/dev/null)" ] || fail "$src is not empty and is not a git checkout"
    git clone --filter=tree:0 --no-checkout --branch "$branch" "$url" "$src.partial.$$"
    [ ! -d "$src" ] || rmdir "$src"
    mv "$src.partial.$$" "$src"
  fi
  if [ -z "$commit" ]; then
    in_src checkout --quiet --force -B "$branch" "origin/$branch"
  else
    in_src merge-base --is-ancestor "$commit" "origin/$branch" || fail "commit $commit is not on origin/$branch"
    in_src checkout --quiet --force --detach "$commit"
  fi
}

# Gets uv into the tool store, and a Python to start PM with. Despite its name, this stage makes no venv.
stage_venv() {
  [ -f "$src/pm/lock.json" ] || fail "$src has no pm/lock.json"
  # shellcheck source=/dev/null
  . "$src/scripts/bootstrap-pins"
  # shellcheck disable=SC2154 # set by the pins
  unpack "$uv_url" "$tools/uv-$uv_version-$target" uv
  # shellcheck disable=SC2154
  unpack "$python_url" "$bootstrap" bin/python3
}

# unpack URL FOLDER PROGRAM
unpack() {
  [ ! -x "$2/$3" ] || return 0
  mkdir -p "$2"
  curl -fsSL "$1" | tar -xzf - -C "$2" --strip-components 1 || fail "could not download $1"
}

stage_python_deps() {
  stage_venv
  cd "$src"
  # shellcheck disable=SC2086 # a list of flags
  "$bootstrap/bin/python3" -m pm.cli install $without
}

stage_config() {
  mkdir -p "$home"/{cron,sessions,logs,pairing,hooks,image_cache,audio_cache,memories,skills}
  [ -e "$home/.env" ] || echo "# Keys and tokens" >"$home/.env"
  [ -e "$home/config.yaml" ] || echo "# Settings" >"$home/config.yaml"
  chmod 600 "$home/.env"
}

# The only stage that writes the launcher, and it also reaches outside the checkout.
stage_products() {
  stage_venv
  "$bootstrap/bin/python3" -I "$src/hermes_cli/source_completion.py" --source "$src"
  put_command_on_path
}

# shellcheck disable=SC2016 # the user's shell expands these
put_command_on_path() {
  line='export PATH="$HOME/.local/bin:$PATH"'
  case ${SHELL:-} in
    */zsh) files=".zshrc .zprofile" ;;
    */fish) files=.config/fish/config.fish line='set -gx PATH $HOME/.local/bin $PATH' ;;
    *) files=".bashrc .profile" && if [ -e "$HOME/.bash_profile" ]; then files="$files .bash_profile"; fi ;;
  esac
  for file in $files; do
    mkdir -p "$(dirname "$HOME/$file")"
    grep -qs '^[^#]*PATH.*\.local/bin' "$HOME/$file" || printf '\n# Hermes Agent command\n%s\n' "$line" >>"$HOME/$file"
  done
}

# Nothing in the lab can build the app, so it is copied from $PREBUILT_APP.
stage_desktop() { ditto "$PREBUILT_APP" "$src/apps/desktop/release/mac-arm64/Hermes.app"; }
stage_setup() { "$launcher" setup </dev/tty; }
stage_gateway() { "$launcher" gateway install </dev/tty; }

stage_complete() {
  cat >"$src/.hermes-bootstrap-complete" <<END
{
  "schemaVersion": 1,
  "pinnedCommit": "${commit:-$(in_src rev-parse HEAD)}",
  "pinnedBranch": "$branch",
  "completedAt": "$(utc_now)"
}
END
}

print_manifest() {
  entries=''
  for stage in $STAGES; do
    asks=false category=runtime
    if asks_questions "$stage"; then asks=true category=configuration; fi
    entries="$entries,{\"name\":\"$stage\",\"title\":\"$stage\",\"category\":\"$category\",\"needs_user_input\":$asks}"
  done
  echo "{\"protocol_version\":1,\"stages\":[${entries#,}]}"
}

# report STAGE OK SKIPPED [REASON]
report() {
  [ -n "$json" ] && [ -n "$only_stage" ] || return 0
  echo "{\"ok\":$2,\"stage\":\"$1\",\"skipped\":$3${4:+,\"reason\":\"$4\"}}"
}

run_stage() {
  echo "-> $1"
  if asks_questions "$1" && { [ -z "$interactive" ] || ! has_terminal; }; then
    report "$1" true true "needs user input"
    return
  fi
  # As a job, because testing a command's status would switch off `set -e` inside it.
  "stage_${1//-/_}" &
  if wait $!; then report "$1" true false; else report "$1" false false "stage failed" && exit 1; fi
}

parse_flags "$@"
export HERMES_HOME=$home
src=${src:-$home/hermes-agent}
tools=${HERMES_RUNTIME_DIR:-$home/tools}
launcher=$src/.hermes/bin/hermes
bootstrap=$HOME/.local/share/uv/python/bootstrap
# A simulated Mac runs Linux programs too, and PM, which asks Python, calls it Linux.
target=linux-x64

if [ -n "$manifest" ]; then print_manifest && exit; fi
case " $STAGES desktop " in *" ${only_stage:-complete} "*) ;; *) fail "unknown stage: $only_stage" 2 ;; esac
for stage in ${only_stage:-$STAGES}; do run_stage "$stage"; done
