# shellcheck shell=sh
# What differs between systems. Every script that runs on a Linux host starts with these.

# A login that did not pass through PAM has no way to find the user's systemd.
: "${XDG_RUNTIME_DIR:=/run/user/$(id -u)}"
export XDG_RUNTIME_DIR

list_modes() { stat -L -c '%a %n' "$@"; }
modified_at() { stat -c %Y "$1"; }
hash_files() { sha256sum "$@"; }
# A plain mv onto a link to a folder would move the file into that folder.
move_over() { mv -fT "$1" "$2"; }
flush() { sync "$@"; }
flush_tree() { sync -f "$1"; }
stay_awake() { :; }
has_git() { command -v git >/dev/null; }
command_of() { tr '\0' ' ' <"/proc/$1/cmdline"; } 2>/dev/null

# The rest set variables and use only what is built into sh: a process costs more than all that they do.

# command_has PID WORD. `read` drops the NULs between arguments.
command_has() {
  while IFS= read -r _line || [ -n "$_line" ]; do
    case $_line in *"$2"*) return 0 ;; esac
  done <"/proc/$1/cmdline"
  return 1
} 2>/dev/null

# `read` takes a byte at a time, so this stops as early as it can.
find_parent() {
  while read -r _line _parent; do
    [ "$_line" != PPid: ] || return 0
  done <"/proc/$1/status"
  _parent=''
  return 1
} 2>/dev/null

# Sets python. Only a Mac's privacy grants make it worth a process to follow the links.
# shellcheck disable=SC2034 # Callers report it.
find_python() { python=$1; }

# Sets supervisor to the unit that a process runs in.
find_unit() {
  supervisor=''
  while IFS= read -r _line; do
    # shellcheck disable=SC2034 # Callers report it.
    case $_line in */*.service) supervisor=${_line##*/} ;; esac
  done <"/proc/$1/cgroup"
} 2>/dev/null
