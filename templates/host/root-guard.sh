# shellcheck shell=sh
# Undoes root's part of a change that was not confirmed, once the account's own guard has undone the rest. It is a
# daemon, so a reboot starts it again. All that the account's files can tell it is whether to wait, undo or leave.
: "${fleet:?}" "${token:?}" "${folder:?}" "${label:?}" "${plist:?}" "${changing:?}"

# It looks in the order in which close_transaction moves the file, so that it cannot miss it.
is_confirmed() {
  for file in "$fleet/transaction/confirmed" "$fleet/transaction.closed/confirmed" "$fleet/confirmed"; do
    if [ -f "$file" ] && head -c 64 "$file" | grep -qF -e "$token"; then return 0; fi
  done
  return 1
}

stay_awake
while [ -f "$fleet/transaction/guard.$token" ] && ! is_confirmed; do sleep 0.5; done
if ! is_confirmed; then
  while kill -0 "$(cat "$changing")"; do sleep 0.5; done 2>/dev/null
  for part in "$folder"/*.undo; do
    [ ! -f "$part" ] || /bin/sh "$part"
  done
fi
rm -rf "$folder" "$changing" "$plist"
flush
launchctl bootout "system/$label"
