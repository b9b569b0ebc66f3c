# shellcheck shell=sh
# How files are swapped in, so that guard.sh can swap them back.
: "${fleet:?}"
transaction=$fleet/transaction

require_armed() { [ -f "$transaction/armed" ] || fail "the host has already undone this change"; }

# remember SLOT PATH: keeps what PATH holds now, for the guard. The first call for a slot wins.
remember() {
  slot=$transaction/originals/$1
  [ ! -s "$slot/path" ] || return 0
  [ -d "$slot" ] || mkdir -p "$slot"
  if exists "$slot/old"; then rm -f "$slot/old"; fi
  if [ -d "$2" ] && [ ! -L "$2" ]; then fail "$2 is a folder"; fi
  if [ -L "$2" ]; then
    ln -s "$(readlink "$2")" "$slot/old"
  elif [ -e "$2" ]; then
    cp -p "$2" "$slot/old"
  else
    : >"$slot/absent"
  fi
  printf %s "$2" >"$slot/path"
}

# A shared file that is a link to somewhere else, as dotfile managers make, is changed where it really is.
remember_shared() { if [ -L "$2" ]; then remember "$1" "$(readlink -f "$2")"; else remember "$1" "$2"; fi; }

flush_originals() {
  set --
  for file in "$transaction"/originals/*/* "$transaction"/originals/* "$transaction/originals" "$transaction"; do
    [ -L "$file" ] || [ ! -e "$file" ] || set -- "$@" "$file"
  done
  flush "$@"
}

# unchanged PATH HASH: an empty hash means that there was no file.
unchanged() {
  if [ -e "$1" ]; then sum=$(hash_files <"$1") && [ "${sum%% *}" = "$2" ]; else [ -z "$2" ]; fi
}

# move_folder FROM TO: noted before it is made. The notes count down, so that the guard meets the last one first.
move_folder() {
  if exists "$2"; then fail "$2 is in the way of $1"; fi
  number=999999
  while [ -d "$transaction/moves/$number" ]; do number=$((number - 1)); done
  note=$transaction/moves/$number
  mkdir -p "$note" "${2%/*}"
  printf %s "$1" >"$note/from"
  printf %s "$2" >"$note/to"
  flush "$note/from" "$note/to" "$note" "$transaction/moves"
  mv "$1" "$2"
  case $2 in "$fleet"/saved/*) note_origin "$2" "$1" ;; esac
}

# put SLOT [HASH]: makes the slot's path hold its new file or link, or nothing if it has none.
put() {
  slot=$transaction/originals/$1
  # `read` needs no process, and succeeds only if it stopped short, at a newline in the path.
  if IFS= read -r path <"$slot/path"; then path=$(cat "$slot/path"); fi
  if exists "$slot/new"; then
    [ -d "${path%/*}" ] || mkdir -p "${path%/*}"
    move_over "$slot/new" "$path"
    [ -z "${2:-}" ] || printf %s "$2" >"$slot/written"
  else
    rm -f "$path"
  fi
}
