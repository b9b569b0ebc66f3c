# shellcheck shell=sh
# Undoes root's part of a change that was not confirmed, once the account's own guard has undone the rest. It is a
# daemon, so a reboot starts it again. All that the account's files can tell it is whether to wait, undo or leave.
: "${fleet:?}" "${token:?}" "${folder:?}" "${label:?}" "${plist:?}" "${changing:?}"

names_this_run() { [ -f "$1" ] && head -c 64 "$1" | grep -qF -e "$token"; }

stay_awake
while [ -f "$fleet/transaction/guard.$token" ]; do sleep 0.5; done
# In the order in which close_transaction moves the file, so that it cannot be missed.
if ! names_this_run "$fleet/transaction.closed/confirmed" && ! names_this_run "$fleet/confirmed"; then
  while kill -0 "$(cat "$changing")"; do sleep 0.5; done 2>/dev/null
  for part in "$folder"/*.undo; do
    [ ! -f "$part" ] || /bin/sh "$part"
  done
fi
rm -rf "$folder" "$changing" "$plist"
flush
launchctl bootout "system/$label"
