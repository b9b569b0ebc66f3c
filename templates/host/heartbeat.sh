# shellcheck shell=sh
# A gateway's event loop rewrites its heartbeat every 30 seconds, so one that is merely busy still does.
_now=$(date +%s)
_waited=0

# check_heartbeat HOME: prints "beating", "none", or for how many seconds the gateway has been silent.
check_heartbeat() {
  _beat=$1/state/gateway.heartbeat
  _at=$(modified_at "$_beat") || { echo none && return; }
  [ $((_now - _at)) -gt 60 ] || { echo beating && return; }

  trace_gateway "$1"
  case ${lineage:+$(ps -p "${lineage%% *}" -o state=)} in T*) echo $((_now - _at)) && return ;; esac
  # The file outlives its writer.
  find_gateway_pid "$1"
  _text=${lineage:+$(read_small "$_beat" 4096)}
  case $_text in *"\"pid\": ${_pid:-},"*) ;; *) echo none && return ;; esac

  # A release with this key writes its heartbeat from the threads that run turns, which can all be busy. Another thread
  # stamps its report each minute, and a third ends the process if its event loop is stuck.
  _stamped=0
  case $_text in *'"loop_tick_socket"'*) _stamped=$(modified_at "$1/gateway_state.json") ;; esac
  [ $((_now - ${_stamped:-0})) -gt 90 ] || { echo beating && return; }

  # After a sleep, a paused VM or a step of the clock, an old heartbeat proves nothing, and the next one is due.
  # All gateways share the one wait.
  while [ "$(modified_at "$_beat")" = "$_at" ]; do
    [ $((_waited += 1)) -le 33 ] || { echo $((_now - _at)) && return; }
    sleep 1
  done
  echo beating
}
