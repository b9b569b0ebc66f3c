#!/bin/sh
# Installed on a host under the name of each command that marks a step. It runs the real command, but at the chosen
# step of an SSH session it first tells the harness, and waits until the fault has been struck.
name=${0##*/} folder=/run/faults

if [ -n "${SSH_CONNECTION:-}" ] && [ -f $folder/target ] && [ "$name ${2:-}" != "systemctl show" ]; then
  echo "$name $*" >>$folder/steps
  read -r target <$folder/target
  if [ "$(wc -l <$folder/steps)" = "$target" ] ||
    { [ "$target" = confirmed ] && [ -f "$HOME/.hermes-fleet/transaction/confirmed" ]; }; then
    # Only the first to arrive has a reader. A later one could wait on the pipe for ever.
    if (set -C && : >$folder/told) 2>/dev/null; then echo "$name $*" >$folder/reached; fi
    while [ -f $folder/target ]; do sleep 0.1; done
  fi
fi
exec "/usr/bin/$name" "$@"
