# shellcheck shell=sh
# A seal stands for a folder's files as they were when their checksums were verified, and is cheap to take again.
# It includes each file's ctime, which every write or rename moves and no program can set back.
: "${system:?}"

seal_of() (
  cd "$1" || exit
  if [ "$system" = darwin ]; then set -- -f '%N %z %Fm %Fc'; else set -- -c '%n %s %y %z'; fi
  TZ=UTC find . \( -name __pycache__ -o -name .DS_Store -o -path ./seal \) -prune -o ! -type d -exec stat "$@" {} + |
    LC_ALL=C sort | hash_files | cut -c1-64
)

put_seal() {
  flush_tree "$1"
  _seal=$(seal_of "$1")
  echo "$_seal" >"$1/seal"
}

# Prints the seal if it still holds, `broken` if it does not, and nothing if there is none.
read_seal() {
  [ -f "$1/seal" ] && read -r _seal <"$1/seal" || return 0
  if [ "$_seal" = "$(seal_of "$1")" ]; then echo "$_seal"; else echo broken; fi
}

# keep_if_sound FILE SHA256
keep_if_sound() {
  if [ -f "$1" ] && [ ! -L "$1" ] && chmod 600 "$1" && [ "$(hash_of "$1")" = "$2" ]; then return; fi
  rm -rf "$1"
}
