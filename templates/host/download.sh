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

# request URL CURL_OPTION...: the URL may hold a password, so it is kept out of curl's arguments.
request() {
  _url=$1
  shift
  printf 'url = "%s"\n' "$_url" | curl -fsSL --globoff --connect-timeout 30 --speed-time 60 -K - "$@"
}

# download URL_OR_PATH FILE SHA256 WHAT: an empty hash accepts anything.
download() {
  case $1 in
    /*) cat "$1" >"$2" || fail "$4 cannot be read on the host" ;;
    *)
      need curl "$4"
      request "$1" -o "$2" || retry_later "$4 could not be downloaded"
      ;;
  esac
  require_hash "$2" "$3" "$4"
}

require_hash() {
  [ -z "$2" ] || [ "$(hash_of "$1")" = "$2" ] || fail "$3 has SHA-256 $(hash_of "$1"), not the declared $2"
}

# give_up WHAT_CURL_SAID WHAT
give_up() {
  case $1 in
    *"error: 408"* | *"error: 429"* | *"error: 5"*) retry_later "$2 could not be downloaded: $1. Try again later" ;;
    *"error: 401"* | *"error: 403"*) fail "$2 needs a login: $1. Put a copy on the host, and give its path as the url" ;;
    # Over HTTP/2, the curl of macOS exits 56 for these two, so its words count as well as its code.
    *"(22)"* | *"returned error: "*) fail "$2 could not be downloaded: $1. Check its url" ;;
    *"(23)"* | *"Failure writing output"*) fail "$2 could not be written: $1. Make room on the disk" ;;
    *) retry_later "$2 could not be downloaded: $1. Check that the host can reach its server" ;;
  esac
}

size_of() { if [ -f "$1" ]; then wc -c <"$1" | tr -d ' '; else echo 0; fi; }

# peek URL_OR_PATH FIRST LAST WHAT: prints those bytes as an HTTP answer, with its headers. It writes nothing.
peek() {
  case $1 in
    /*)
      if [ ! -f "$1" ] || [ ! -r "$1" ]; then fail "$4 cannot be read on the host at $1"; fi
      printf 'HTTP/1.1 206\r\nContent-Range: bytes */%s\r\n\r\n' "$(size_of "$1")"
      tail -c "+$(($2 + 1))" "$1" 2>/dev/null | head -c "$(($3 - $2 + 1))"
      ;;
    *)
      need curl "$4"
      # A server that ignores the range would send it all, so it is cut off, which curl takes for a failed write.
      { _said=$({ request "$1" --include --range "$2-$3" | head -c "$(($3 + 65536))" >&3; } 2>&1); } 3>&1
      case $_said in "" | *"(23)"* | *"Failure writing output"*) ;; *) give_up "$_said" "$4" ;; esac
      ;;
  esac
}

# download_resuming URL_OR_PATH FILE SHA256 WHAT [BYTES]: FILE appears once it is whole and has that hash.
download_resuming() {
  _part=$2.part
  _had=$(size_of "$_part")
  case $1 in
    /*) cat "$1" >"$_part" || fail "$4 could not be copied from $1" ;;
    *)
      need curl "$4"
      if [ "$_had" != "${5:-}" ] && ! _said=$(request "$1" --continue-at - --output "$_part" 2>&1); then
        case $_said in
          *"(33)"* | *"error: 416"*) rm -f "$_part" && retry_later "$4 cannot be resumed, so it starts again" ;;
          *) give_up "$_said" "$4" ;;
        esac
      fi
      ;;
  esac
  _found=$(hash_of "$_part")
  if [ "$_found" != "$3" ]; then
    rm -f "$_part"
    [ "$_had" = 0 ] || retry_later "what was kept of $4 from an earlier try was damaged, so it starts again"
    fail "$4 has SHA-256 $_found, not the declared $3. Check its url and its sha256"
  fi
  mv -f "$_part" "$2"
}
