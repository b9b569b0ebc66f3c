# shellcheck shell=sh
# Loads, starts and stops launchd jobs. DOMAIN is gui, user or system; only root can load or unload in system.
#
# Starting and stopping need no root. They go through files beside the job's launcher, which reads them:
#   .stopped  while it exists, the job stays down, through reboots too
#   .start    asks launchd for one start, as the plist's PathState
#   .run      written by the launcher: its pid, its start time, how often it was restarted, how its program ended,
#             and 1 while it waits to restart that
#   .fired    touched whenever launchd starts a timer
#   .loaded   the job's loaded_sum when we loaded it

is_loaded() { launchctl print "$(launchd_domain "$1")/$2" >/dev/null 2>&1; }

# unload_job DOMAIN LABEL. bootout returns while the job is still stopping, and a bootstrap then would fail.
unload_job() {
  _target=$(launchd_domain "$1")/${2:?}
  _waited=0
  while is_loaded "$1" "$2"; do
    _said=$(launchctl bootout "$_target" 2>&1) || case $? in 3 | 36 | 113) ;; *) fail "launchd would not unload $2: $_said" ;; esac
    is_loaded "$1" "$2" || break
    [ $((_waited += 1)) -le 150 ] || fail "launchd is still stopping $2 after 150 seconds"
    sleep 1
  done
}

enable_job() { launchctl enable "$(launchd_domain "$1")/$2"; }

# load_job DOMAIN LABEL PLIST
load_job() {
  enable_job "$1" "$2" || true
  for _pause in 1 2 0; do
    _said=$(launchctl bootstrap "$(launchd_domain "$1")" "$3" 2>&1) && return
    _code=$?
    case $_code in 5 | 37) sleep "$_pause" ;; *) break ;; esac
  done
  fail "launchd would not load $2: $(why_not_loaded "$_code" "$@") ($(printf '%s\n' "$_said" | head -n 1))"
}

# why_not_loaded CODE DOMAIN LABEL PLIST. Exit 5 names no cause, so the causes are tried in turn.
why_not_loaded() {
  _cause=$1
  if [ "$1" = 5 ]; then
    if ! launchctl print "$(launchd_domain "$2")" >/dev/null 2>&1; then
      _cause=125
    elif is_loaded "$2" "$3"; then
      _cause=37
    elif launchctl print-disabled "$(launchd_domain "$2")" | grep -qF -e "\"$3\" => disabled" -e "\"$3\" => true"; then
      _cause=119
    fi
  fi
  case $_cause in
    5) echo "it may be switched off under Login Items in System Settings, where only a person can switch it on" ;;
    37) echo "an earlier copy is still loaded; apply again" ;;
    110 | 111) echo "its plist names no label or no program" ;;
    112 | 124 | 125) echo "nobody is logged in to this account at the desktop; log in there, or set domain: system" ;;
    119) echo "its label is disabled, and would not be enabled" ;;
    122) echo "$4 or its folder has the wrong owner, or can be written by others" ;;
    134) echo "its LimitLoadToSessionType does not allow this domain" ;;
    155) echo "its program is quarantined; remove com.apple.quarantine from it with xattr" ;;
    *) launchctl error "$_cause" ;;
  esac
}

# note_loaded DOMAIN LABEL PLIST LAUNCHER
note_loaded() { launchctl print "$(launchd_domain "$1")/$2" | loaded_sum "$3" >"$4.loaded"; }

# stop_job LAUNCHER. The launcher asks its program to stop, and kills it if that takes too long. Without its marker
# the job is stopped all the same, and this fails.
stop_job() {
  { mkdir -p "${1%/*}" && touch "$1.stopped"; } || true
  if _launcher=$(launcher_pid "$1"); then
    kill -TERM "$_launcher" 2>/dev/null || true
    while kill -0 "$_launcher" 2>/dev/null; do sleep 0.2; done
  fi
  [ -e "$1.stopped" ]
}

release_job() { rm -f "$1.stopped"; }

forget_run() { launcher_pid "$1" >/dev/null || rm -f "$1.run"; }

forget_job() { rm -f "$1.stopped" "$1.start" "$1.run" "$1.confined" "$1.loaded" "$1.lock" "$1.fired"; }

# start_job DOMAIN LABEL LAUNCHER. Returns once the program was started, which launchd may put off for its throttle.
start_job() {
  _target=$(launchd_domain "$1")/$2
  _throttle=$(launchctl print "$_target" | sed -n 's/^.minimum runtime = \([0-9]*\).*/\1/p')
  [ -n "$_throttle" ] || is_loaded "$1" "$2" || fail "$2 is not loaded"
  _waited=0
  until [ -s "$3.run" ]; do
    if [ $((_waited % 10)) = 0 ]; then
      if [ "$1" = system ]; then : >"$3.start"; else launchctl kickstart "$_target" >/dev/null 2>&1 || true; fi
    fi
    # launchd can miss the file's arrival, and only a new arrival makes it look again.
    [ $((_waited % 10)) != 7 ] || rm -f "$3.start"
    [ $((_waited += 1)) -le $(((${_throttle:-10} + 20) * 5)) ] ||
      fail "launchd did not start $2: $(launchctl print "$_target" | sed -n -E 's/^.((job state|last exit code) = )/\1/p' | tr '\n' ' ')"
    sleep 0.2
  done
  rm -f "$3.start"
}
