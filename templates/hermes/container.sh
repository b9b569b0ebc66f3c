# shellcheck shell=sh
# Runs the programs of a release that is an image. The release's folder has this as `container`.
#   container hermes ARG...             Hermes, which sees its home and nothing else of the host
#   container python ARG...             the image's Python, for our own programs. It sees the account's home, and the
#                                       folders on the lines of HERMES_FLEET_FOLDERS
#   container stop-commands [PROFILE]   ends the Hermes commands that are running, but no gateway
#   container lacks-image               succeeds if the engine says that the image is gone
: "${release:?}" "${image:?}" "${variables:=}"
umask 077
programs=/opt/hermes/.venv/bin
uid=$(id -u)
newline='
'
mounts='' name='' neighbour='' label=''

# The image's own entry point is passed over: it would change the data's owner, and supervise gateways itself.
# Hermes leaves the modes of its files to the umask when it is in a container.
# That entry point also tells the browser tool where the image has Chromium.
# shellcheck disable=SC2016 # The container's shell expands these.
set_up='umask 077
browser=$(cat /etc/hermes/agent-browser-executable-path 2>/dev/null ||
  find "${PLAYWRIGHT_BROWSERS_PATH:-/nonexistent}" -type f -perm -100 \( -name chrome -o -name "*headless?shell" \) 2>/dev/null | sed 1q)
[ -z "$browser" ] || export AGENT_BROWSER_EXECUTABLE_PATH="${AGENT_BROWSER_EXECUTABLE_PATH:-$browser}"'
plainly=$set_up'; exec "$@"'
# A container outlives its client, but the engine closes its standard input. That is taken as the order to die.
# shellcheck disable=SC2016 # The container's shell expands these.
on_a_lifeline=$set_up'; exec 3<&0; (read -r _ <&3; kill -s KILL $$) & exec "$@" </dev/null 3<&-'

die() { printf '%s\n' "$*" >&2 && exit 1; }

csv_field() { printf '"%s"' "$(printf %s "$1" | sed 's/"/""/g')"; }

# Folders keep their paths, so that a path in the config or in an archive means the same under every method.
share() { mounts=$mounts"type=bind,$(csv_field "source=$1"),$(csv_field "target=$1")${2:+,$2}$newline"; }

# ssh, and so git over SSH, refuses to run for a user that /etc/passwd lacks, and looks there for the home folder.
share_account() {
  account=$release/passwd.$(printf %s "$1" | cksum | tr -d ' ')
  if [ ! -s "$account" ]; then
    printf '%s\n' root:x:0:0::/root:/bin/sh "$(id -un):x:$uid:$(id -g)::$1:/bin/sh" >"$account.$$" &&
      mv -f "$account.$$" "$account" || return
  fi
  mounts=$mounts"type=bind,$(csv_field "source=$account"),target=/etc/passwd,readonly=true$newline"
}

is_running() { [ "$(docker container inspect --format '{{.State.Running}}' "$1" 2>/dev/null)" = true ]; }

# run PROGRAM ARG...: becomes Docker's client, which passes on signals and the exit code.
run() {
  if [ -t 0 ] || { [ -z "$name" ] && [ ! -c /dev/stdin ]; }; then
    set -- "$image" -c "$plainly" sh "$@"
    if [ -t 0 ] && [ -t 1 ]; then set -- --tty "$@"; fi
  else
    set -- "$image" -c "$on_a_lifeline" sh "$@"
    lifeline=$release/lifeline.$$
    rm -f "$lifeline" && mkfifo "$lifeline" && exec <>"$lifeline" && rm "$lifeline" || exit
  fi
  set -f
  for variable in $variables; do set -- --env "$variable" "$@"; done
  IFS=$newline
  for mount in $mounts; do set -- --mount "$mount" "$@"; done
  if [ -n "$neighbour" ]; then set -- --pid "container:$neighbour" "$@"; else set -- --init "$@"; fi
  [ -z "$label" ] || set -- --label "$label" "$@"
  [ -z "$name" ] || set -- --name "$name" "$@"
  exec docker run --rm --interactive --pull never --log-driver none --network host --userns host \
    --user "$uid:$(id -g)" --env "USER=$(id -un)" --cap-drop ALL --security-opt no-new-privileges \
    --entrypoint /bin/sh --shm-size 1g --workdir "$workdir" --env "HOME=$inner_home" "$@"
}

# Sets `profile`, and `words` to the first two words of Hermes's command.
read_command() {
  profile=$(cat "$1/active_profile" 2>/dev/null) words=''
  case $HERMES_HOME in "$1"/profiles/*) profile=${HERMES_HOME##*/} ;; esac
  shift
  while [ $# -gt 0 ]; do
    case $1 in
      -p | --profile) profile=${2:-} && [ $# -gt 1 ] && shift ;;
      --profile=*) profile=${1#*=} ;;
      -*) ;;
      *) case $words in *" "*) ;; *) words=${words:+$words }$1 ;; esac ;;
    esac
    shift
  done
  case ${profile:=default} in *[!A-Za-z0-9_-]*) die "$profile is not the name of a profile" ;; esac
}

# The note tells the health check which of the host's processes stands for the gateway.
claim_gateway() {
  name=$1
  if [ -n "${HERMES_SUPERVISED_CHILD:-}" ]; then
    docker container rm --force --volumes "$name" >/dev/null 2>&1
  elif is_running "$name"; then
    die "a gateway already runs for profile $profile, in the container $name"
  fi
  echo "$$ $name $2" >"$release/gateway.$profile"
}

run_hermes() {
  : "${HERMES_HOME:=$HOME/.hermes}"
  root=$HERMES_HOME
  case ${root%/*} in */profiles) root=${root%/profiles/*} ;; esac
  read_command "$root" "$@"
  mkdir -p "$root" && share "$root" && share_account "$root" || exit
  case ${HERMES_MANAGED_DIR:-} in
    "${release%/releases/*}"/managed/*) share "$HERMES_MANAGED_DIR" readonly=true && variables="$variables HERMES_MANAGED_DIR" ;;
  esac
  inner_home=$root workdir=$root folder=$root
  case $PWD/ in "$root"/*) workdir=$PWD ;; esac
  [ "$profile" = default ] || folder=$root/profiles/$profile

  gateway=hermes-fleet-$uid-$profile
  case $words in
    gateway | "gateway run") claim_gateway "$gateway" "$folder" ;;
    *)
      label=hermes-fleet.command.$uid=$profile
      # A Hermes that cannot see the gateway's process takes its pid file and lock for stale, and deletes them.
      if is_running "$gateway"; then neighbour=$gateway; fi
      ;;
  esac

  # Only these names pass, because `docker inspect` shows every value. Secrets stay in .env.
  export HERMES_HOME HERMES_WRITE_SAFE_ROOT="${HERMES_WRITE_SAFE_ROOT:-$root}"
  # The image's own folder for packages that Hermes installs as it goes belongs to another user.
  export HERMES_LAZY_INSTALL_TARGET="${HERMES_LAZY_INSTALL_TARGET:-$root/.cache/lazy-packages}"
  variables="$variables HERMES_HOME HERMES_WRITE_SAFE_ROOT HERMES_LAZY_INSTALL_TARGET HERMES_SUPERVISED_CHILD HERMES_GATEWAY_EXTERNAL_SUPERVISOR
    HERMES_GATEWAY_MAX_STARTS HERMES_GATEWAY_ADAPTER_DISCONNECT_TIMEOUT NO_COLOR TERM TZ"
  # Jobs are scheduled in local time, which in a container would be UTC.
  zone=$(readlink /etc/localtime 2>/dev/null)
  case $zone in */zoneinfo/*) export TZ="${TZ:-${zone##*/zoneinfo/}}" ;; esac
  run "$programs/hermes" "$@"
}

run_python() {
  shared=''
  set -f
  IFS=$newline
  for folder in "$HOME" ${HERMES_FLEET_FOLDERS:-}; do
    real=$(cd -P "$folder" 2>/dev/null && pwd -P) || continue
    for path in "$folder" "$real"; do
      for earlier in $shared; do case $path/ in "$earlier"/*) continue 2 ;; esac; done
      shared=$shared$path$newline
      share "$path"
    done
  done
  inner_home=$HOME workdir=/ variables=''
  run "$programs/python" "$@"
}

stop_commands() {
  for id in $(docker container ls --quiet --filter "label=hermes-fleet.command.$uid${1:+=$1}"); do
    docker container stop "$id" >/dev/null || ! is_running "$id" || exit
  done
}

verb=$1
shift
case $verb in
  hermes) run_hermes "$@" ;;
  python) run_python "$@" ;;
  stop-commands) stop_commands "$@" ;;
  lacks-image) lacks_image "$image" ;;
esac
