# shellcheck shell=sh
# For scripts that fetch something. Exit 75 tells the controller that trying again may help.

retry_later() {
  printf '%s\n' "$*" >&2
  exit 75
}

need() { command -v "$1" >/dev/null || fail "$1 is not installed, and $2 needs it"; }

# need_space FOLDER MEGABYTES WHAT
need_space() {
  _free=$(df -Pk "$1" | sed -n '2s/.* \([0-9][0-9]*\)  *[0-9][0-9]*% .*/\1/p')
  [ "$((_free / 1024))" -ge "$2" ] || fail "$1 has $((_free / 1024)) MB free, and $3 needs $2 MB: make room there"
}

# download URL_OR_PATH FILE SHA256 WHAT: an empty hash accepts anything.
download() {
  case $1 in
    /*) cat "$1" >"$2" || fail "$4 cannot be read on the host" ;;
    *)
      need curl "$4"
      # The URL may hold a password, so it is kept out of curl's arguments.
      printf 'url = "%s"\n' "$1" | curl -fsSL --globoff --connect-timeout 30 --speed-time 60 -K - -o "$2" ||
        retry_later "$4 could not be downloaded"
      ;;
  esac
  require_hash "$2" "$3" "$4"
}

require_hash() {
  [ -z "$2" ] || [ "$(hash_of "$1")" = "$2" ] || fail "$3 has SHA-256 $(hash_of "$1"), not the declared $2"
}
