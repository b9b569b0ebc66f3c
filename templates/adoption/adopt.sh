# shellcheck shell=sh
# Stops a gateway that nothing supervises, and starts it again as it was if the change is undone.
: "${fleet:?}"

is_gateway() { case $(command_of "$1") in *gateway*) ;; *) false ;; esac }

await_exit() {
  _waited=0
  while is_gateway "$1"; do
    [ $((_waited += 1)) -le 450 ] || kill -KILL "$1" || fail "process $1 will not stop"
    sleep 0.2
  done
}

# Hermes takes INT for a planned stop.
stop_process() {
  is_gateway "$1" || return 0
  keep_copy "$fleet/transaction/process.$1/command"
  kill -INT "$1"
  await_exit "$1"
}

note_process_darwin() {
  is_gateway "$1" || return 0
  mkdir -p "$fleet/transaction/process.$1"
  command_of "$1" >"$fleet/transaction/process.$1/command"
}

note_process_linux() {
  is_gateway "$1" || return 0
  note_process_darwin "$1"
  cat "/proc/$1/cmdline" >"$fleet/transaction/process.$1/arguments"
  cat "/proc/$1/environ" >"$fleet/transaction/process.$1/environment"
  readlink "/proc/$1/cwd" >"$fleet/transaction/process.$1/folder"
}

# revive_linux PID HOME. It gets a scope of its own, because the guard's unit takes its processes with it when it ends.
revive_linux() {
  _note=$fleet/transaction/process.$1
  # shellcheck disable=SC2016 # For bash, which can read words that end in NUL.
  systemd-run --user --scope --quiet setsid -f env -i "$(command -v bash)" -c '
    while IFS= read -r -d "" word <&3; do export "$word"; done
    while IFS= read -r -d "" word <&4; do set -- "$@" "$word"; done
    cd "$0"; exec "$@" 3<&- 4<&-' "$(cat "$_note/folder")" \
    3<"$_note/environment" 4<"$_note/arguments" </dev/null >/dev/null 2>&1
}

# A Mac shows only a process's words, and names the Python behind a virtual environment, so a script is run by itself.
revive_darwin() (
  export HERMES_HOME="$2"
  set -f
  # shellcheck disable=SC2046 # The words are meant to be split.
  set -- $(cat "$fleet/transaction/process.$1/command")
  case " $* " in *" -p "* | *" --profile"[\ =]*) HERMES_HOME=${HERMES_HOME%/profiles/*} ;; esac
  if [ -f "${2:-}" ] && [ -x "$2" ]; then shift; fi
  # The guard's own lock must not stay open in it.
  cd "$HERMES_HOME" && /usr/bin/perl -MPOSIX -e 'exit if fork; setsid; POSIX::close($_) for 3 .. 99; exec @ARGV' "$@" \
    </dev/null >/dev/null 2>&1
)
