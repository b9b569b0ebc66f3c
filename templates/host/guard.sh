# shellcheck shell=sh
# Undoes a change whose controller gave up on it or went away. `guard check` looks once; `guard watch` keeps looking.
#
# The transaction's state is the name of one file: armed, then confirmed or undoing. The controller and this script
# each claim it by a rename, so exactly one of them decides. Every step here can be repeated after a crash.
: "${fleet:?}" "${token:?}"
transaction=$fleet/transaction

run_part() { /bin/sh "$transaction/$1"; }

step_is_running() {
  read -r pid <"$transaction/step.$token.pid" && command_has "$pid" "$transaction/step.$token"
} 2>/dev/null

# The paths in the notes had no link in them. Whatever has since come to lie in their way is renamed, and not lost.
aside=.displaced.$token

restore() (
  [ -s "$1/path" ] || exit 0
  path=$(cat "$1/path")
  name=./${path##*/}
  # Its folder may have gone since, as a skill's does when it is removed.
  if exists "$1/old" || [ -d "${path%/*}" ]; then
    enter "${path%/*}" "$aside" || exit
    if [ -L "$name" ]; then
      :
    elif [ -d "$name" ] || [ -n "$(find_huge "$name")" ]; then
      move_over "$name" "$name$aside" || exit
    elif [ -f "$1/written" ] && [ -f "$name" ] && [ "$(hash_start_of "$name")" != "$(cat "$1/written")" ]; then
      # Someone edited our new version. It cannot stay, but it is not ours to lose.
      keep_copy "$path"
    fi
    rm -f "$1/written"
    if exists "$1/old"; then move_over "$1/old" "$name"; elif [ -f "$1/absent" ]; then rm -f "$name"; fi || exit
  fi
  rm "$1/path"
)

move_back() (
  [ -s "$1/to" ] || exit 0
  from=$(cat "$1/from") to=$(cat "$1/to")
  # Behind a link, there is nothing that we moved.
  if exists "$to" && find_place "$to" && [ "${real:?}" = "$to" ]; then
    enter "${from%/*}" "$aside" || exit
    # Something made the folder anew while it was away.
    if exists "./${from##*/}"; then move_over "./${from##*/}" "$to$aside" || exit; fi
    move_over "$to" "./${from##*/}" || exit
  fi
  rm "$1/to"
)

undo() {
  while step_is_running; do sleep 1; done
  run_part undo-stop
  for slot in "$transaction"/originals/*; do
    restore "$slot" || return
  done
  for note in "$transaction"/moves/*; do
    move_back "$note" || return
  done
  run_part undrain
  run_part undo-start
  printf '{"format":1,"run":"%s","at":"%s","outcome":"undone"}\n' "$token" "$(date -u +%Y-%m-%dT%H:%M:%SZ)" \
    >>"$fleet/receipts.jsonl"
  return 0
}

[ "${1:-}" != watch ] || stay_awake
while [ -f "$transaction/guard.$token" ]; do
  if [ -f "$transaction/armed" ] && ! holds_lock "$token"; then
    mv "$transaction/armed" "$transaction/undoing"
  fi
  if [ -f "$transaction/undoing" ]; then
    undo && close_transaction
    exit
  fi
  if [ -f "$transaction/confirmed" ] && ! holds_lock "$token"; then
    close_transaction
    exit
  fi
  [ "${1:-}" = watch ] || exit 0
  sleep 1
done
