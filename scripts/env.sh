# shellcheck shell=sh
# Source this to use what scripts/setup installed: `. scripts/env.sh`.
# With HERMES_FLEET_FULL=1, the newer Pulumi engine and Node of `scripts/setup --full` come first.

export HERMES_FLEET_CACHE="${HERMES_FLEET_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/hermes-fleet}"

# Last, so that a pulumi which the machine already has wins. Debian keeps ip and sshd in sbin.
PATH="$PATH:$HERMES_FLEET_CACHE/pulumi/bin:/usr/sbin:/sbin"
if [ -n "${HERMES_FLEET_FULL:-}" ]; then PATH="$HERMES_FLEET_CACHE/full/bin:$PATH"; fi
export PATH

export PULUMI_SKIP_UPDATE_CHECK=true
export PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION=true
