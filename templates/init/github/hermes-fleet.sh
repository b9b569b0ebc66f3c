#!/bin/sh
# Runs hermes-fleet with the job's SSH key in an agent of its own, so that the key is never on the runner's disk.
set -eu
: "${FLEET_SSH_KEY:?is empty: add the private SSH key to the secrets of the environment that this job names}"

eval "$(ssh-agent -s)" >/dev/null
trap 'ssh-agent -k >/dev/null' EXIT
printf '%s\n' "$FLEET_SSH_KEY" | tr -d '\r' | ssh-add -q -
unset FLEET_SSH_KEY

node_modules/.bin/hermes-fleet "$@"
