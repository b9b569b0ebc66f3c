# shellcheck shell=sh
# Builds a release that has Hermes's own package manager, PM. PM keeps what it builds in the Hermes home, and takes a
# home that holds the checkout for the checkout's owner. So the release's folder is that home, and the real one borrows.
: "${release:?}" "${tools:?}" "${mirror_advice:?}"
: "${browser:=}" "${computer_use:=}" "${packages_plugin:=}"

with_package_manager() {
  # shellcheck disable=SC2034 # run_stage reads it.
  download_advice=$mirror_advice
  export HERMES_HOME="$release" HERMES_RUNTIME_DIR="$tools/tools"
  mkdir -p cache "$tools/cache/uv"
  ln -s "$tools/cache/uv" cache/uv
  in_private_home run_stage venv
  in_private_home run_stage python-deps
  link_tools
  export HERMES_RUNTIME_DIR="$release/tools"
  # A launcher names the Python of the store that it was made for.
  rm -rf src/.hermes/bin
  in_private_home run_stage products
  entry=$release/src/.hermes/bin/hermes
  require_tool "$browser" agent-browser hermes.browser
  require_tool "$computer_use" cua-driver hermes.computerUse
  inspect_launcher
  mkdir packages
  printf '%s\n' "$packages_plugin" >packages/plugin.yaml
  printf 'def register(context):\n    pass\n' >packages/__init__.py
  rm -rf skills
  # Or the gateway would compile it all during its first start. A file that Python refuses is one that Hermes never loads.
  "$python" -I -m compileall -qq -j 0 -x '/(\.git|node_modules|tests|website)/' src || true
  # shellcheck disable=SC2034 # install.sh reads it.
  runtime="export HERMES_RUNTIME_DIR=$(quoted "$release/tools")"
}

# Tools are downloaded once, into a store that releases share. PM records one version of each there, so every release
# gets its own record, and links to what that names. A Mac's privacy grants follow Python's real path, and so last.
link_tools() {
  mkdir -p tools
  cp "$tools/tools/facts.json" tools/facts.json
  for tool in "$tools"/tools/*/; do
    name=$(basename "$tool")
    case $browser:$name in false:agent-browser-* | false:chromium*) continue ;; esac
    case $computer_use:$name in false:cua-driver-*) continue ;; esac
    if grep -qF "\"$name\"" tools/facts.json; then ln -s "${tool%/}" "tools/$name"; fi
  done
}

# require_tool CHOICE NAME KEY: the installer only warns when an optional tool fails to download.
require_tool() {
  [ "$1" != true ] || in_private_home "$entry" pm install "$2" </dev/null ||
    retry_later "$2 could not be installed, and $3 asks for it"
}

# Only the launcher is asked, because Hermes's code moves between releases.
inspect_launcher() {
  said=$("$entry" --version </dev/null | sed -n 1p)
  # Past a tag, it says X.Y.Z+N.gSHA.
  found=$(printf '%s\n' "$said" | sed -n 's/.* v\([0-9][0-9]*\.[0-9][^ +]*\).*/\1/p')
  [ -n "$found" ] || fail "Hermes takes its version from a tag, and found none ($said). A mirror must have upstream's tags"
  # shellcheck disable=SC2034 # install.sh reads it.
  schema=$(in_private_home "$entry" config get _config_version </dev/null) || schema=''
  python=$(echo 'import sys; print("python=" + sys.executable)' | in_private_home "$entry" --run-module code 2>/dev/null |
    sed -n 's/^[> ]*python=//p')
  [ -x "$python" ] || fail "the release was installed, but its launcher runs no Python"
}
