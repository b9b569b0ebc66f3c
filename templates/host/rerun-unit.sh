# shellcheck shell=sh
# Prints why a unit does not stay up, where the journal is in memory and so only root can read it. The unit is
# started once more, with its output in a file.
: "${unit:?}" "${XDG_RUNTIME_DIR:?}"
drop_in=$XDG_RUNTIME_DIR/systemd/user/$unit.d/hermes-fleet-output.conf
output=$XDG_RUNTIME_DIR/hermes-fleet-output.$$

is_up() { systemctl --user --quiet is-active "$unit"; }

if is_up && [ "$(systemctl --user show --value --property=NRestarts "$unit")" = 0 ]; then
  echo "(this account cannot read the journal; as root, run: journalctl --identifier ${unit%.service})"
  exit
fi

trap 'rm -f "$drop_in" "$output"; systemctl --user daemon-reload; ! is_up || systemctl --user restart --no-block "$unit"' EXIT
trap exit HUP INT TERM PIPE
mkdir -p "${drop_in%/*}"
printf '[Service]\nStandardOutput=append:%s\n' "$output" >"$drop_in"
systemctl --user daemon-reload && systemctl --user restart "$unit"
waited=0
while is_up && [ $((waited += 1)) -le 20 ]; do sleep 1; done
tail -n 40 "$output"
