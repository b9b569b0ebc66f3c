# shellcheck shell=sh
# lock TOKEN HOLDER: prints "held" or "busy HOLDER". It keeps the lock for as long as lines arrive on standard input.
: "${fleet:?}"
token=$1 holder=$2 lock=$fleet/lock

is_ours() { { read -r _ && read -r found; } 2>/dev/null <"$lock" && [ "$found" = "$token" ]; }

mkdir -p "$fleet" || exit
printf '%s\n' "$$" "$token" "$holder" >"$lock.$token" || { rm -f "$lock.$token" && exit 1; }

# Of several runs that find one dead lock, only the one that makes this folder may remove it.
if [ -e "$lock" ] && ! lock_is_live && breaking=$lock.dead.${lock_token:-} && mkdir "$breaking" 2>/dev/null; then
  lock_is_live || rm -f "$lock"
  rmdir "$breaking"
fi

# A link is made whole or not at all, and fails if the name is taken.
if ln "$lock.$token" "$lock" 2>/dev/null; then answer=held; else answer="busy $(sed -n 3p "$lock")"; fi
rm -f "$lock.$token"
printf '%s\n' "$answer"

while read -r _ && is_ours; do touch -c "$lock"; done
if is_ours; then rm -f "$lock"; fi
