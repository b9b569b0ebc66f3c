# shellcheck shell=sh
# Drives upstream's installer, stage by stage. `browser`, `computer_use` and `desktop` are true, false or empty.
: "${release:?}" "${tools:?}" "${upstream:?}"
: "${commit:=}" "${installer:=}" "${installer_sha256:=}" "${branch:=}" "${browser:=}" "${computer_use:=}" "${desktop:=}"

fetch_own_installer() {
  git init --quiet --bare script.git
  git -C script.git remote add origin "$upstream"
  if ! LC_ALL=C git -C script.git fetch --quiet --depth 1 --filter=blob:none origin "$commit" 2>fetch.log; then
    cat fetch.log
    if grep -q 'not our ref' fetch.log; then fail "commit $commit is not in the repository"; fi
    retry_later "commit $commit could not be fetched"
  fi
  git -C script.git show "$commit:scripts/install.sh" >install.sh || retry_later "commit $commit gave no scripts/install.sh"
  rm -rf script.git fetch.log
  require_hash install.sh "$installer_sha256" "the install script"
}

offers() { grep -q -e "$1" install.sh; }

# Only the stages that build code. The others would touch the live skills, the user's command and shell files.
run_stage() {
  stage=$1
  set -- --non-interactive --dir "$release/src" --commit "$commit" --json --stage "$stage"
  [ -z "$branch" ] || set -- "$@" --branch "$branch"
  if [ "$browser" = false ] && offers --skip-browser; then set -- "$@" --skip-browser; fi
  if [ "$computer_use" = false ] && offers --skip-computer-use; then set -- "$@" --skip-computer-use; fi
  bash "$release/install.sh" "$@" </dev/null || retry_later "the installer's $stage stage failed${download_advice:+. $download_advice}"
}

# For stages that build code, but also write to the user's command or shell files.
in_private_home() (
  mkdir -p "$tools/home"
  export XDG_CONFIG_HOME="${XDG_CONFIG_HOME:-$HOME/.config}" GIT_CONFIG_GLOBAL="${GIT_CONFIG_GLOBAL:-$HOME/.gitconfig}"
  export npm_config_userconfig="${npm_config_userconfig:-$HOME/.npmrc}" HOME="$tools/home"
  "$@"
)

check_out() {
  need git "upstream's installer"
  need bash "upstream's installer"
  if [ -n "$installer" ]; then
    download "$installer" install.sh "$installer_sha256" hermes.installer
  else
    fetch_own_installer
  fi
  if [ "$computer_use" = true ] && ! offers --skip-computer-use; then
    fail "this release's installer does not install computer use: remove hermes.computerUse, or declare a later release"
  fi
  run_stage repository
  # The installer exits 0 and stays on the tip of the branch when it cannot find the commit.
  found=$(git -C src rev-parse HEAD)
  [ "$found" = "$commit" ] || fail "the installer checked out $found, not the declared commit $commit"
  git -C src checkout --quiet --detach
}

build_venv() {
  if command -v uv >/dev/null; then ln -sf "$(command -v uv)" "$tools/bin/uv"; fi
  if kept=$(serving_python); then
    ln -s "$kept" "$tools/shims/$("$kept" -I -c 'import sys; print("python%d.%d" % sys.version_info[:2])')"
    export UV_PYTHON_PREFERENCE=system
  fi
  run_stage venv
  run_stage python-deps
}

# An older installer fetches the browser tools in a stage that only warns when it fails.
build_browser() {
  export PLAYWRIGHT_BROWSERS_PATH="$tools/browsers"
  in_private_home run_stage node-deps
  [ -x src/node_modules/.bin/agent-browser ] || fail "the installer did not install the browser tools of hermes.browser"
}

build_desktop() {
  [ "$desktop" = true ] || return 0
  in_private_home run_stage desktop
  set -- src/apps/desktop/release/mac*/Hermes.app
  [ -d "$1" ] || fail "the installer's desktop stage built no app"
}
