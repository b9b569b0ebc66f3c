# shellcheck shell=sh
# Installs Preloop's packages in a new folder, `target`. `packages` is a list with spaces.
: "${fleet:?}" "${tools:?}" "${target:?}" "${packages:?}"
exec >&2

for python in "$fleet/current/python" "$fleet"/releases/*/python ''; do
  [ ! -x "$python" ] || break
done
[ -n "$python" ] || fail "Preloop's plugin needs a Hermes that hermes-fleet installed, and not in Docker"

mkdir -p "$target"
trap 'rm -rf "$target.pip"; [ -f "$target/installed" ] || rm -rf "$target"' EXIT
cd "$target" || exit
set_up_tools
follow_package_mirror

add() {
  if uv=$(PATH=$PATH:$tools/bin command -v uv); then
    # A link into uv's cache would carry damage over to the copy that repairs it.
    "$uv" pip install --quiet --python "$python" --link-mode copy --only-binary :all: --target "$target" "$@"
  else
    [ -d "$target.pip" ] || "$python" -m venv "$target.pip" || fail "the host has no uv, and Python could not make a venv"
    "$target.pip/bin/python" -m pip install --quiet --disable-pip-version-check --upgrade \
      --only-binary :all: --target "$target" "$@"
  fi || retry_later "$* could not be installed"
}

# Their declared dependencies are the whole server, and conflict with Hermes's. They import only aiohttp and PyYAML.
# shellcheck disable=SC2086
add --no-deps $packages
# For a release without its own, which comes first on the path.
add aiohttp==3.14.1

printf '%s\n' "$packages" "$(sum_packages .)" >"$target.new"
flush_tree .
mv "$target.new" installed
