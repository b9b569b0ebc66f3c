# shellcheck shell=sh
# How a script touches a path that the agent controls, where there may be a link, a pipe or a file of any size.
#
# A link is followed only to where the agent could write by itself. src/converge/bounds.ts says where that is, in
# `is_ours PATH`, `is_closed REAL` and `is_writable PATH REAL`. A write is made from inside its real folder, so a link
# that appears after the check cannot divert it.
: "${fleet:?}" "${agents_home=}"

# Programs that the agent could have put in the account come after the system's.
_first='' _last='' _rest=$PATH:
while [ -n "$_rest" ]; do
  case ${_rest%%:*} in
    "${fleet%/*}"/* | /home/*) _last=$_last:${_rest%%:*} ;;
    /*) _first=$_first:${_rest%%:*} ;;
  esac
  _rest=${_rest#*:}
done
PATH=$_first$_last PATH=${PATH#:}

# Above any file that we write.
largest_file=16777216

find_huge() { find -H "$@" -prune -type f -size "+$((largest_file / 512))" 2>/dev/null || :; }

# is_within REAL FOLDER...: compares files and not names, since a Mac ignores case and a folder may be a link itself.
is_within() {
  _up=$1
  shift
  while [ -n "$_up" ]; do
    # shellcheck disable=SC3013 # dash and bash both have -ef.
    for _top; do [ ! "$_up" -ef "$_top" ] || return 0; done
    _up=${_up%/*}
  done
  return 1
}

# Sets real to the path with the links in its folders resolved. Its last parts need not exist.
find_place() {
  case $1 in /*) _above=$1 ;; *) _above=$PWD/$1 ;; esac
  real=/${_above##*/} _above=${_above%/*} _back=$PWD
  until exists "$_above/." || [ -L "$_above" ] || [ -z "$_above" ]; do real=/${_above##*/}$real _above=${_above%/*}; done
  cd -P "${_above:-/}" 2>/dev/null || return
  real=${PWD%/}$real
  cd "$_back" 2>/dev/null || cd /
}

# The same, and a link at its end is followed too.
find_real() {
  [ -L "$1" ] || { find_place "$1"; return; }
  # shellcheck disable=SC3013
  _end=$(readlink -f "$1") && [ ! -L "$_end" ] && [ "$_end" -ef "$1" ] && find_place "$_end"
}

# is_in_bounds PATH REAL. A link that is left at the end of REAL will be replaced, so only its folder counts.
is_in_bounds() {
  [ "$1" != "$2" ] || return 0
  [ ! -L "$2" ] || set -- "$1" "${2%/*}"
  is_writable "$1" "$2" && { is_ours "$1" || ! is_closed "$2"; }
}

may_follow() { find_real "$1" && is_in_bounds "$1" "$real"; }

is_readable() { [ -f "$1" ] && may_follow "$1"; }

# A folder that holds the whole account holds all that is closed, too.
may_walk() { may_follow "$1" && { [ ! -L "$1" ] || { [ "$real" != / ] && ! is_within "${fleet%/*}" "$real"; }; }; }

# read_small PATH [BYTES]: as cat, but only of a plain file, and only its start.
read_small() { is_readable "$1" && head -c "${2:-4194304}" "$1"; }

# is_anothers FOLDER REAL: succeeds if the folder belongs to one agent, and really lies in another's.
is_anothers() {
  [ -n "$agents_home" ] && [ "$1" != "$2" ] || return 1
  case $1/ in
    "$agents_home"/profiles/.off/?*) _own=${1#"$agents_home"/profiles/.off/} _own=$agents_home/profiles/.off/${_own%%/*} ;;
    "$agents_home"/profiles/[!.]*) _own=${1#"$agents_home"/profiles/} _own=$agents_home/profiles/${_own%%/*} ;;
    "$agents_home"/*) _own=$agents_home ;;
    *) return 1 ;;
  esac
  exists "$_own" || _own=$agents_home
  _up=$2
  # shellcheck disable=SC3013
  while [ -n "$_up" ]; do
    for _top in "$agents_home" "$agents_home"/profiles/* "$agents_home"/profiles/.off/*; do
      if [ "$_top" = "$_own" ] || [ ! "$_up" -ef "$_top" ]; then continue; fi
      # Of two names for one folder, the link is the one that gives way.
      [ -L "$_top" ] && [ ! -L "$_own" ] && [ "$_top" -ef "$_own" ] || return 0
    done
    [ ! "$_up" -ef "$_own" ] || return 1
    _up=${_up%/*}
  done
  return 1
}

# require_place PATH [find_real]: sets real to where the path is written, or fails with the reason why it must not be.
require_place() {
  "${2:-find_place}" "$1" || fail "$1 leads through a link to nowhere, or through a folder that cannot be entered"
  is_in_bounds "$1" "$real" || fail "$1 leads through a link to $real, where the agent may not write. Remove that link"
  ! is_anothers "${1%/*}" "${real%/*}" || fail "$1 leads through a link to $real, which is another agent's. Remove that link"
}

# enter REAL [SUFFIX]: changes to a folder, and makes what is missing of it. It fails if a link or a file has come to
# lie on the way, unless that may be renamed with the suffix.
enter() {
  if cd -P "${1:-/}" 2>/dev/null && [ "$PWD" = "${1:-/}" ]; then return; fi
  [ -n "$1" ] && enter "${1%/*}" "${2:-}" || return
  if [ -L "./${1##*/}" ] || { [ -e "./${1##*/}" ] && [ ! -d "./${1##*/}" ]; }; then
    [ -n "${2:-}" ] || fail "$1 is no longer a folder"
    move_over "./${1##*/}" "./${1##*/}$2" || return
  fi
  { [ -d "./${1##*/}" ] || mkdir "./${1##*/}"; } && cd -P "./${1##*/}" && [ "$PWD" = "$1" ]
}

# move_to FILE PATH: a file of ours takes the place of whatever file, link or pipe is there.
move_to() (require_place "$2" && enter "${real%/*}" && move_over "$1" "./${real##*/}")

# A link is removed, and not what it leads to. An agent's tools leave read-only folders, such as Go's module cache.
remove_tree() (
  exists "$1" || exit 0
  require_place "$1" && enter "${real%/*}" || exit
  _name=./${real##*/}
  rm -rf "$_name" 2>/dev/null || { [ -L "$_name" ] || chmod -R u+rwX "$_name" || :; rm -rf "$_name" || :; }
  ! exists "$_name" || fail "$1 is still there"
)
