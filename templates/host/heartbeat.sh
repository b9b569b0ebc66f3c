# shellcheck shell=sh
# A gateway's event loop rewrites its heartbeat every 30 seconds, so one that is merely busy still does.
_now=$(date +%s)
_waited=0

# check_heartbeat HOME: prints "beating", "none", or for how many seconds the gateway has been silent.
check_heartbeat() {
  _beat=$1/state/gateway.heartbeat
  _at=$(modified_at "$_beat") || { echo none && return; }
  [ $((_now - _at)) -gt 60 ] || { echo beating && return; }

  # The file outlives its writer.
  trace_gateway "$1"
  find_gateway_pid "$1"
  case ${lineage:+$(read_small "$_beat" 4096)} in *"\"pid\": $_pid,"*) ;; *) echo none && return ;; esac

  # After a sleep, a paused VM or a step of the clock, an old heartbeat proves nothing, and the next one is due.
  # The wait is shared by all gateways, and needless for a process that a signal has stopped.
  case $(ps -p "${lineage%% *}" -o state=) in
    T*) ;;
    *) while [ "$(modified_at "$_beat")" = "$_at" ] && [ $((_waited += 1)) -le 33 ]; do sleep 1; done ;;
  esac
  if [ "$(modified_at "$_beat")" = "$_at" ]; then echo $((_now - _at)); else echo beating; fi
}
