# shellcheck shell=sh
# lock TOKEN HOLDER: prints "held" or "busy HOLDER". It keeps the lock for as long as lines arrive on standard input.
: "${fleet:?}"
token=$1 holder=$2 lock=$fleet/lock

is_ours() { { read -r _ && read -r found; } 2>/dev/null <"$lock" && [ "$found" = "$token" ]; }

[ -d "$fleet" ] || mkdir -p "$fleet" || exit
printf '%s\n' "$$" "$token" "$holder" >"$lock.$token" || { rm -f "$lock.$token" && exit 1; }

names_a_process() {
  { read -r pid && read -r found; } 2>/dev/null <"$1" || return
  case $(command_of "$pid") in *"$found"*) ;; *) false ;; esac
}

# Of several runs that find one dead lock, only the one that makes the claim may remove it. A claim whose maker died
# is never reused: the next name is claimed instead.
break_lock() {
  claim=$lock.dead.$1
  until ln "$lock.$token" "$claim" 2>/dev/null; do
    if [ ! -e "$claim" ] || names_a_process "$claim"; then return; fi
    claim=$claim+
  done
  if [ -e "$lock" ] && ! lock_is_live && [ "${lock_token:-}" = "$1" ]; then rm -f "$lock"; fi
  rm -f "$lock.dead.$1" "$lock.dead.$1"+*
}

if [ -e "$lock" ] && ! lock_is_live; then break_lock "${lock_token:-}"; fi

# A link is made whole or not at all, and fails if the name is taken.
if ln "$lock.$token" "$lock" 2>/dev/null; then
  answer=held
elif [ -f "$lock" ]; then
  answer="busy $(sed -n 3p "$lock")"
elif ln "$lock.$token" "$lock"; then
  answer=held
else
  # Nobody has the lock, so ln's own error is the cause, such as a disk with no inodes left.
  rm -f "$lock.$token"
  exit 1
fi
rm -f "$lock.$token"
[ "$answer" != held ] || stay_awake
printf '%s\n' "$answer"

while read -r _ && is_ours; do touch -c "$lock"; done
if is_ours; then rm -f "$lock"; fi
