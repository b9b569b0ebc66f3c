# shellcheck shell=sh
# Runs the operator's own scripts. They arrive on standard input, which keeps them out of any process's arguments.

# shellcheck disable=SC2016 # The inner shell expands it.
read_and_run='umask 022; eval "$(cat)"'

# run_script TEXT: its output goes to a file with no name, because a daemon that it starts would hold a pipe open.
run_script() {
  # The agent could swap a file of its own account's in the temporary folder, and the account one of root's in ours.
  if [ "$(id -u)" = 0 ]; then _output=$(mktemp); else _output=$(mktemp "${fleet:?}/output.XXXXXX"); fi
  # shellcheck disable=SC2094 # One end writes and the other reads.
  exec 3>"$_output" 4<"$_output"
  rm -f "$_output"
  trap 'tail -n 40 <&4 >&2' EXIT
  trap 'exit 143' TERM
  printf %s "$1" | /bin/sh -ec "$read_and_run" >&3 2>&3 3>&- 4<&-
}

# run_check TEXT SECONDS: one that hangs fails, rather than keep the rest of the host from being read.
run_check() {
  printf %s "$1" | /bin/sh -ec "$read_and_run" &
  _check=$!
  (
    trap 'kill $!; exit' TERM
    sleep "$2" &
    wait $! && kill -s KILL "$_check"
  ) &
  _code=0
  wait "$_check" || _code=$?
  kill $!
  return "$_code"
} >/dev/null 2>&1
