# shellcheck shell=sh
# What differs between systems. Every script that runs on a Mac starts with these.

# Apple's own tools come first: a GNU stat from Homebrew would take other flags.
PATH=/usr/bin:/bin:/usr/sbin:/sbin:$PATH

list_modes() { stat -L -f '%Lp %N' "$@"; }
modified_at() { stat -f %m "$1"; }
hash_files() { shasum -a 256 "$@"; }
flush() { sync; }
flush_tree() { sync; }
command_of() { ps -ww -p "$1" -o command=; } 2>/dev/null
parent_of() { ps -p "$1" -o ppid= | tr -d ' '; } 2>/dev/null
