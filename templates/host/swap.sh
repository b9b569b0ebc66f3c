# shellcheck shell=sh
# How files are swapped in, so that guard.sh can swap them back.
: "${fleet:?}"
transaction=$fleet/transaction

# require_file PATH [find_real]: sets real, and fails unless there is nothing there that we could not put back.
require_file() {
  require_place "$@"
  [ -L "${real:?}" ] || [ -f "$real" ] || [ ! -e "$real" ] || fail "$1 is not a file"
}

require_small() {
  _huge=$(find_huge "$@")
  [ -z "$_huge" ] || fail "$_huge is larger than the limit of 16 MB"
}

# remember SLOT PATH [find_real]: keeps what PATH holds now, for the guard. The first call for a slot wins.
remember() {
  slot=$transaction/originals/$1
  [ ! -s "$slot/path" ] || return 0
  [ -d "$slot" ] || mkdir -p "$slot"
  if exists "$slot/old"; then rm -f "$slot/old"; fi
  require_file "$2" "${3:-}"
  # With -R and -P, a link or a pipe is copied as such, and never opened.
  if exists "$real"; then
    (enter "${real%/*}" && cp -pRP "./${real##*/}" "$slot/old")
  else
    : >"$slot/absent"
  fi
  printf %s "$real" >"$slot/path"
}

# A shared file that is a link to somewhere else, as dotfile managers make, is changed where it really is.
remember_shared() { require_small "$2" && remember "$1" "$2" find_real; }

flush_originals() {
  set --
  for file in "$transaction"/originals/*/* "$transaction"/originals/* "$transaction/originals" "$transaction"; do
    [ -L "$file" ] || [ ! -e "$file" ] || set -- "$@" "$file"
  done
  flush "$@"
}

# unchanged PATH HASH: an empty hash means that there was no file.
unchanged() {
  [ -e "$1" ] || { [ -z "$2" ]; return; }
  is_readable "$1" && _sum=$(head -c "${largest_file:?}" "$1" | hash_files) && [ "${_sum%% *}" = "$2" ]
}

# move_folder FROM TO: noted before it is made. The notes count down, so that the guard meets the last one first.
move_folder() {
  if exists "$2"; then fail "$2 is in the way of $1"; fi
  require_place "$1"
  from=$real
  require_place "$2"
  to=$real
  number=999999
  while [ -d "$transaction/moves/$number" ]; do number=$((number - 1)); done
  note=$transaction/moves/$number
  mkdir -p "$note"
  printf %s "$from" >"$note/from"
  printf %s "$to" >"$note/to"
  flush "$note/from" "$note/to" "$note" "$transaction/moves"
  (enter "${to%/*}" && enter "${from%/*}" && move_over "./${from##*/}" "$to")
  case $2 in "$fleet"/saved/*) note_origin "$2" "$1" ;; esac
}

# put SLOT [HASH]: makes the slot's path hold its new file or link, or nothing if it has none.
put() {
  slot=$transaction/originals/$1
  # `read` needs no process, and succeeds only if it stopped short, at a newline in the path.
  if IFS= read -r path <"$slot/path"; then path=$(cat "$slot/path"); fi
  if exists "$slot/new"; then
    (enter "${path%/*}" && move_over "$slot/new" "./${path##*/}")
    [ -z "${2:-}" ] || printf %s "$2" >"$slot/written"
  elif exists "$path"; then
    (enter "${path%/*}" && rm -f "./${path##*/}")
  fi
}
