# shellcheck shell=sh
# The Docker engine, and the images that we pulled into it.
: "${fleet:?}"

# Where Docker's packages put the client and its credential helpers. A service or an SSH command has few of them.
PATH=$PATH:/usr/local/bin:/opt/homebrew/bin:$HOME/.docker/bin:$HOME/.orbstack/bin
PATH=$PATH:/Applications/Docker.app/Contents/Resources/bin

has_image() { docker image inspect --format '{{.Id}}' "$1" >/dev/null 2>&1; }

# Only the engine's own word counts: one that does not answer has lost nothing.
lacks_image() {
  case $(docker image inspect --format '{{.Id}}' "$1" 2>&1) in *[Nn]"o such image"*) ;; *) false ;; esac
}

# An image that was there before us is somebody else's, and gets no record.
record_pull() { mkdir -p "$fleet/images" && echo "$1" >"$fleet/images/$(echo "$1" | hash_files | cut -c1-16)"; }

# Removes the images that we pulled and no release runs. One that a container still uses waits for the next time.
prune_images() {
  for _record in "$fleet"/images/*; do
    [ -f "$_record" ] || continue
    _image=$(cat "$_record")
    if cat "$fleet"/releases/*/image 2>/dev/null | grep -qxF -e "$_image"; then continue; fi
    docker image rm -- "$_image" >/dev/null 2>&1 || :
    if lacks_image "$_image"; then rm "$_record"; fi
  done
  rmdir "$fleet/images" 2>/dev/null || :
}
