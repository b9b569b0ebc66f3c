# shellcheck shell=sh
# Ends the processes of an agent that outlive its service: scheduled jobs, kanban workers, background commands and
# chats. `classifier` is processes.awk, which describes the lines that are printed here.
: "${classifier:?}" "${system:?}" "${known_processes:=}"

list_processes_linux() {
  cat /proc/[0-9]*/stat | awk '{
    name = substr($0, index($0, "(") + 1); sub(/\) [^)]*$/, "", name)
    pid = $1; sub(/.*\) /, "")
    if ($1 != "Z") print "process", pid, $2, $3, $20 "\nname", pid, name
  }'
  {
    grep -zHa '' /proc/[0-9]*/cmdline
    grep -zHaE '^(HOME|HERMES_HOME|HERMES_SUPERVISED_CHILD|_HERMES_GATEWAY|HERMES_KANBAN_TASK)=' /proc/[0-9]*/environ
  } | tr '\n\0' ' \n' | sed 's|^/proc/\([0-9]*\)/cmdline:|command \1 |; s|^/proc/\([0-9]*\)/environ:|variable \1 |'
  grep -H '/hermes-worker-[^/]*\.scope$' /proc/[0-9]*/cgroup | sed 's|^/proc/\([0-9]*\)/.*/|scope \1 |'
  grep -HE '^NSpid:\s+[0-9]+\s+[0-9]' /proc/[0-9]*/status | sed 's|^/proc/\([0-9]*\)/.*|contained \1|'
}

# Outside a UTF-8 locale, ps would escape the letters of a path.
mac_ps() { LC_ALL='' LC_CTYPE=UTF-8 LC_TIME=C ps -xww -o pid= "$@"; }

# `ps -E` puts the environment after the command, with only spaces between its variables.
list_processes_darwin() {
  mac_ps -o ppid= -o pgid= -o state= -o lstart= | awk '$4 !~ /^Z/ { print "process", $1, $2, $3, $6 $7 "-" $8 }'
  mac_ps -o ucomm= | sed 's/^ */name /; s/  */ /g'
  { mac_ps -o command= && echo && mac_ps -E -o command=; } | awk '
    NF == 0 { has_environment = 1; next }
    { pid = $1; sub(/^ *[0-9]+ +/, "") }
    !has_environment { command[pid] = $0; print "command", pid, $0; next }
    (pid in command) && index($0, command[pid]) == 1 {
      $0 = substr($0, length(command[pid]) + 1)
      gsub(/ [A-Za-z_][A-Za-z0-9_]*=/, "\nvariable " pid "&")
      print
    }' | grep -E '^(command|variable [0-9]+ (HOME|_?HERMES_[A-Z_]+)=)'
}

describe_home() {
  printf 'root %s\n' "${1%/}"
  (cd -P "$1" && printf 'root %s\n' "$PWD")
  _active=$(read_small "$1/active_profile" 256 | tr -d '[:space:]\000')
  printf 'active %s\n' "$_active"
  for _folder in "$1"/profiles/* "$1"/profiles/.off/*; do
    [ -d "$_folder" ] || continue
    printf 'profile %s\n' "${_folder##*/}"
    [ ! -L "$_folder" ] || (cd -P "$_folder" && printf 'link %s %s\n' "${_folder##*/}" "$PWD")
  done
}

# note_processes HOME [LINES]. Once a gateway has gone, only such a note ties its children to it, if they have cleared
# their environment or macOS hides it.
note_processes() {
  known_processes=$(
    set +e
    export LC_ALL=C
    { printf '%s\n' "self $$" "$known_processes" "${2:-}" && describe_home "$1"; "list_processes_$system"; } \
      2>/dev/null | awk "$classifier"
  ) || fail "the account's processes could not be listed"
}

# end_processes HOME PROFILE...: asks them to end, kills them after 10 seconds, and fails unless none is left.
# `*` stands for every profile that has no running gateway of its own.
end_processes() {
  _home=$1 _asked=' '
  shift
  _choice=$(
    printf 'end %s\n' "$@"
    for _folder in "$_home"/profiles/*; do
      trace_gateway "$_folder"
      [ -z "${lineage:-}" ] || printf 'spare %s\n' "${_folder##*/}"
    done
  )
  _since=$(date +%s)
  while :; do
    note_processes "$_home" "$_choice"
    _left=$(printf '%s\n' "$known_processes" | sed -n 's/^ending //p')
    [ -n "$_left" ] || return 0
    _waited=$(($(date +%s) - _since))
    [ "$_waited" -lt 20 ] || fail "$(printf '%s\n' "$_left" | sed 's/^[0-9]*/process & of the agent will not end:/')"
    for _pid in $(printf '%s\n' "$_left" | cut -d' ' -f1); do
      if [ "$_waited" -ge 10 ]; then
        kill -KILL "$_pid"
      else
        case $_asked in *" $_pid "*) ;; *) _asked="$_asked$_pid " && kill -TERM "$_pid" ;; esac
      fi 2>/dev/null || true
    done
    sleep 0.2
  done
}
