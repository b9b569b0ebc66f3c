# shellcheck shell=sh
# What differs between systems. Every script that runs on a Linux host starts with these.

# A login that did not pass through PAM has no way to find the user's systemd.
: "${XDG_RUNTIME_DIR:=/run/user/$(id -u)}"
export XDG_RUNTIME_DIR

list_modes() { stat -L -c '%a %n' "$@"; }
modified_at() { stat -c %Y "$1"; }
hash_files() { sha256sum "$@"; }
flush() { sync "$@"; }
flush_tree() { sync -f "$1"; }
command_of() { tr '\0' ' ' <"/proc/$1/cmdline"; } 2>/dev/null

parent_of() {
  read -r _fields <"/proc/$1/stat" || return
  # The name in brackets may hold spaces; the parent is the second field after it.
  _fields=${_fields##*) }
  _fields=${_fields#* }
  echo "${_fields%% *}"
} 2>/dev/null
