# shellcheck shell=sh
# Shared by every script that runs on a host. `fleet` is our folder there.
: "${fleet:?}"
umask 077

fail() {
  printf '%s\n' "$*" >&2
  exit 1
}

hash_of() { hash_files <"$1" | cut -c1-64; }

# For a file that the agent can make endless.
hash_start_of() { head -c "${largest_file:?}" "$1" | hash_files | cut -c1-64; }

exists() { [ -e "$1" ] || [ -L "$1" ]; }

parent_of() { find_parent "$1" && echo "${_parent:-}"; }

# Sets lineage to the pid of the live gateway in a folder, and those of its ancestors. Empty when there is none.
# For a gateway in a container, Docker's client stands in, and contained is set.
trace_gateway() {
  lineage='' contained='' _pid=''
  for _note in "$fleet"/releases/*/gateway.*; do
    if [ -f "$_note" ] && read -r _pid _container _served <"$_note" && [ "$_served" = "$1" ]; then
      case $(command_of "$_pid") in *" --name $_container "*) contained=contained && break ;; esac
    fi
  done
  [ -n "$contained" ] || find_gateway_pid "$1"
  if [ -z "$_pid" ] || ! command_has "$_pid" gateway; then return 0; fi
  while [ -n "$_pid" ] && [ "$_pid" -gt 1 ]; do
    lineage="${lineage:+$lineage }$_pid"
    find_parent "$_pid" || break
    _pid=$_parent
  done
}

# The same, for probes: those of one script that ask about one folder share the answer.
_traces=''
trace_gateway_once() {
  case $_traces in
    *"//$1//"*)
      lineage=${_traces#*"//$1//"} lineage=${lineage%%/*}
      contained=${lineage#*,} lineage=${lineage%,*}
      ;;
    *)
      trace_gateway "$1"
      _traces="$_traces//$1//$lineage,$contained"
      ;;
  esac
}

find_gateway_pid() {
  _pid=''
  # As read_small, with one process instead of two.
  { is_readable "$1/gateway.pid" && _line=$(exec head -c 4096 "$1/gateway.pid"); } 2>/dev/null || return 0
  case $_line in *'"pid":'*) _pid=${_line#*'"pid":'} ;; esac
  _pid=${_pid#"${_pid%%[! ]*}"}
  _pid=${_pid%%[!0-9]*}
}

keep_copy() {
  is_readable "$1" || return 0
  mkdir -p "$fleet/saved"
  _name=${1##*/}
  _name=${_name#.}.$(hash_start_of "$1" | cut -c1-12)
  head -c "${largest_file:?}" "$1" >"$fleet/saved/$_name"
  note_origin "$fleet/saved/$_name" "$1"
}

# note_origin COPY ORIGINAL
note_origin() {
  printf '%s\t%s\t%s\n' "$(date -u +%Y-%m-%dT%H:%M:%SZ)" "${1##*/}" "$2" >>"$fleet/saved/.origins"
}

# The folder goes by a rename and the guard after it, so that a crash leaves neither half a transaction nor an
# unguarded one.
close_transaction() {
  ! exists "$fleet/transaction.closed" || rm -rf "$fleet/transaction.closed"
  mv "$fleet/transaction" "$fleet/transaction.closed" || return
  /bin/sh "$fleet/transaction.closed/disarm"
  # It names the run, for a controller that did not hear how its confirmation went.
  [ ! -f "$fleet/transaction.closed/confirmed" ] || mv -f "$fleet/transaction.closed/confirmed" "$fleet/confirmed"
  rm -rf "$fleet/transaction.closed"
}

# Sets lock_pid, lock_token and lock_holder. Succeeds only if the run that holds the lock is alive: its process is
# here, and its controller was heard from within the last minute.
lock_is_live() {
  lock_pid='' lock_token='' lock_holder=''
  [ -f "$fleet/lock" ] || return 1
  # shellcheck disable=SC2034 # Callers report the holder.
  { read -r lock_pid && read -r lock_token && read -r lock_holder; } 2>/dev/null <"$fleet/lock" || return 1
  command_has "$lock_pid" "$lock_token" || return 1
  _heard=$(modified_at "$fleet/lock" 2>/dev/null) && [ $(($(date +%s) - _heard)) -lt 60 ]
}

holds_lock() { lock_is_live && [ "$lock_token" = "$1" ]; }
