# shellcheck shell=bash
# Commits the folder $tree to the bare repository that a recipe builds, with ids that are the same on every machine.
out=$1
umask 022

tree=$(mktemp -d)
trap 'rm -rf "$tree"' EXIT
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
export GIT_{AUTHOR,COMMITTER}_NAME="hermes-fleet lab" GIT_{AUTHOR,COMMITTER}_EMAIL=lab@example.invalid

# commit MESSAGE DATE
commit() (
  export GIT_DIR=$out GIT_WORK_TREE=$tree GIT_{AUTHOR,COMMITTER}_DATE="$2T12:00:00Z"
  rm -f "$out/index"
  # Packing compresses it all anyway.
  git -c core.looseCompression=0 add --all
  git commit --quiet --allow-empty --message "$1"
)

# release VERSION DATE
release() {
  commit "Hermes Agent $1" "$2"
  git -C "$out" tag "v$1"
}

pack() { git -C "$out" repack -a -d --quiet; }
