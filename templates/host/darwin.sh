# shellcheck shell=sh
# What differs between systems. Every script that runs on a Mac starts with these.

# Apple's own tools come first: a GNU stat from Homebrew would take other flags.
PATH=/usr/bin:/bin:/usr/sbin:/sbin:$PATH

list_modes() { stat -L -f '%Lp %N' "$@"; }
modified_at() { stat -f %m "$1"; }
hash_files() { shasum -a 256 "$@"; }
# A plain mv onto a link to a folder would move the file into that folder.
move_over() { mv -fh "$1" "$2"; }
# sync stops at the drive's cache. F_FULLFSYNC, which is 51, empties that, whichever file on the drive it is given.
flush() { sync && /usr/bin/perl -e 'sysopen F, shift, 4 and fcntl F, 51, 0' "${1:-/var/db}"; }
flush_tree() { flush "$1"; }
# A login with no terminal does not keep a Mac awake. This does, for as long as the calling shell lives.
stay_awake() { caffeinate -is -w $$ </dev/null >/dev/null 2>&1 & }
command_of() { ps -ww -p "$1" -o command=; } 2>/dev/null
command_has() { case $(command_of "$1") in *"$2"*) ;; *) false ;; esac }
find_parent() { _parent=$(ps -p "$1" -o ppid=) && _parent=${_parent##* }; } 2>/dev/null
# shellcheck disable=SC2034 # Callers report it.
find_python() { python=$(readlink -f "$1"); }
# Without the developer tools, Apple's git is a stub that opens a dialog.
has_git() { [ "$(command -v git)" != /usr/bin/git ] || [ -d "$(xcode-select -p 2>/dev/null)" ]; }

# launchd_domain gui|user|system
launchd_domain() { if [ "$1" = system ]; then echo system; else echo "$1/${_uid:-$(id -u)}"; fi; }

# Sums a plist together with the definition in a `launchctl print` on standard input. Apple does not promise that
# layout, so it is only ever compared with what the same Mac printed when the job was loaded. The variables that
# launchd adds, such as OSLogRateLimit, change with macOS, and are known by Apple's way of naming them.
loaded_sum() {
  awk '/^\t(arguments|environment) = [{]$/ { inside = 1 }
    /^\t[}]$/ { inside = 0 }
    $2 == "=>" && $1 ~ /^(__|XPC_|[A-Z]+[a-z][A-Za-z0-9]*$)/ && $1 != "XPC_SERVICE_NAME" { next }
    inside || /^\t+"(Minute|Hour|Day|Weekday|Month)" => / { print }
    /^\t(program|working directory|std(out|err) path|username|minimum runtime|exit timeout|run interval) = / { print }' |
    LC_ALL=C sort | cat - "$1" | cksum
}

# Prints the pid of the launcher at this path, if one is running its program.
launcher_pid() {
  read -r _pid _ <"$1.run" && case $(command_of "$_pid") in *"/${1##*/}"*) echo "$_pid" ;; *) false ;; esac
} 2>/dev/null

# The system domain is shared by all accounts. Succeeds if this plist starts another's launcher than this one.
is_anothers_daemon() { [ -f "$1" ] && grep -qF /.hermes-fleet/jobs/ "$1" && ! grep -qF -e "$2" "$1"; }
