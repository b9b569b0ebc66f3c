# shellcheck shell=sh
# Runs an operator's command, `line`, and ends it when standard input closes, since sshd would leave it running.
: "${line?}"
PATH=$HOME/.local/bin:$PATH
[ ! -d "/run/user/$(id -u)" ] || export XDG_RUNTIME_DIR="${XDG_RUNTIME_DIR:-/run/user/$(id -u)}"

exec 3<&0
(
  read -r _ <&3
  trap '' TERM
  kill -s TERM -- "-$$"
  sleep 2
  kill -s KILL -- "-$$"
) >/dev/null 2>&1 &
lifeline=$!

(eval " $line") </dev/null 3<&-
code=$?
kill "$lifeline" 2>/dev/null
exit "$code"
