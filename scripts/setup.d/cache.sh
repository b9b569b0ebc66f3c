# shellcheck shell=bash
# The cache: every part is built in a folder of its own, then published by renaming a link to it.

# Fixed here, so that a folder of other links, such as the demo's, shares the builds.
builds=$HERMES_FLEET_CACHE/builds

# cached NAME RECIPE [INPUT...]
# Makes <cache>/NAME point at what scripts/setup.d/RECIPE builds in an empty folder. It builds again only when the
# recipe or an INPUT changes. An INPUT is a file or folder of the checkout, or @NAME for another part of the cache.
cached() (
  local name=$1 recipe=scripts/setup.d/$2 build
  shift 2
  build=$builds/${name//\//-}-$(fingerprint "$recipe" "$@")
  mkdir -p "$builds"

  exec 9>"$build.lock"
  flock 9
  if [[ ! -e $build.done ]]; then
    echo "setup: building $name" >&2
    rm -rf --one-file-system "$build"
    mkdir "$build"
    if ! "$recipe" "$build" >"$build.log" 2>&1 9>&-; then
      tail -n 30 "$build.log" >&2
      echo "setup: could not build $name. The whole log is $build.log" >&2
      exit 1
    fi
    touch "$build.done"
  fi
  publish "$name" "$build"
)

# serve_as NAME OTHER
# Makes the part OTHER serve as NAME too.
serve_as() { publish "$1" "$(readlink "$HERMES_FLEET_CACHE/$2")"; }

publish() {
  local link=$HERMES_FLEET_CACHE/$1 build=$2
  if [[ $(readlink "$link") == "$build" ]]; then return; fi
  mkdir -p "${link%/*}"
  ln -sfn "$build" "$link.$BASHPID"
  mv -T "$link.$BASHPID" "$link"
}

fingerprint() {
  local input
  for input; do
    case $input in
      @*) basename "$(readlink "$HERMES_FLEET_CACHE/${input#@}")" ;;
      *) find "$input" -name __pycache__ -prune -o -type f -print0 | LC_ALL=C sort -z | xargs -0 sha256sum ;;
    esac
  done | sha256sum | cut -c1-12
}

# together FUNCTION...
# Runs the functions side by side, waits for all of them, and fails if any did.
together() {
  local job pid pids=() status=0
  for job; do
    "$job" &
    pids+=($!)
  done
  for pid in "${pids[@]}"; do wait "$pid" || status=1; done
  return "$status"
}
