#!/bin/bash
# A stand-in for the installer of Hermes's later generation, the one with its own package manager, PM.
# It has that installer's flags, stages, exit codes and files. Where the real one downloads uv and Python, this one
# takes the host's. Like the real one, it needs nothing newer than bash 3.2.
set -eu

STAGES="prerequisites repository venv python-deps config products setup gateway complete"

home=${HERMES_HOME:-$HOME/.hermes}
src=${HERMES_INSTALL_DIR:-}
url=${HERMES_REPO_URL:-https://github.com/NousResearch/hermes-agent.git}
branch=main commit='' only_stage='' json='' manifest='' interactive=yes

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
      --skip-browser | --no-playwright | --skip-computer-use | --include-desktop | --verbose) ;;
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

# Fills the tool store, and sets $uv and $python. Despite its name, this stage makes no venv.
stage_venv() {
  [ -f "$src/pm/lock.json" ] || fail "$src has no pm/lock.json"
  uv=$tools/uv-$(pinned uv)-$target/uv
  python=$tools/python-$(pinned python)-$target/bin/python3
  mkdir -p "${uv%/*}" "${python%/*}"
  [ -x "$uv" ] || ln -sf "$(command -v uv)" "$uv" || fail "could not download uv"
  [ -x "$python" ] || ln -sf "$("$uv" python find --system --no-project "$(pinned python)")" "$python" ||
    fail "could not download Python"
  cp "$src/pm/lock.json" "$tools/facts.json"
}

pinned() { sed -n "s/.*\"$1\": \"\([^\"]*\)\".*/\1/p" "$src/pm/lock.json"; }

stage_python_deps() {
  stage_venv
  "$uv" pip install --python "$python" --target "$src/.hermes/packages" --requirements "$src/pyproject.toml" --extra all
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
  write_command "$launcher" "$python" -I -S "$src/pm/launch.py"
  write_command "$HOME/.local/bin/hermes" "$launcher"
  write_stamp
  "$launcher" config migrate </dev/null
  "$launcher" --run-module tools.skills_sync
  put_command_on_path
}

write_command() {
  mkdir -p "${1%/*}"
  printf '#!/bin/sh\nexec %s"$@"\n' "$(printf '%q ' "${@:2}")" >"$1.new"
  chmod 755 "$1.new"
  mv -f "$1.new" "$1"
}

write_stamp() {
  version=$(sed -n 's/^version = "\(.*\)"/\1/p' "$src/pyproject.toml")
  cat >"$src/install-stamp.json" <<END
{
  "schemaVersion": 2,
  "commit": "$(in_src rev-parse HEAD)",
  "commitDate": $(in_src log -1 --format=%ct),
  "branch": "$branch",
  "dirty": false,
  "baseVersion": "$version",
  "displayVersion": "$version",
  "distance": 0,
  "builtAt": "$(utc_now)",
  "updateMechanism": "self"
}
END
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

stage_desktop() { stage_products; }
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
target=$(uname -sm | tr 'LD ' 'ld-' | sed 's/x86_64/x64/; s/aarch64/arm64/')

if [ -n "$manifest" ]; then print_manifest && exit; fi
case $target in linux-*64 | darwin-*64) ;; *) fail "unsupported platform: $target" ;; esac
case " $STAGES desktop " in *" ${only_stage:-complete} "*) ;; *) fail "unknown stage: $only_stage" 2 ;; esac
for stage in ${only_stage:-$STAGES}; do run_stage "$stage"; done
