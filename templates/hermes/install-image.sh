# shellcheck shell=sh
# Makes one release of an image: a folder whose programs run it. `runner` is the text of its `container`.
: "${fleet:?}" "${system:?}" "${release:?}" "${version:?}" "${image:?}" "${identity:?}" "${hermes_home:?}" "${runner:?}"
: "${modules:=}"
exec >&2

pull() {
  if has_image "$image"; then return; fi
  lacks_image "$image" || fail "the Docker engine does not answer"
  record_pull "$image"
  said=$(export_install_env && docker pull --quiet "$image" 2>&1) && return
  printf '%s\n' "$said"
  case $said in
    *oomanyrequests* | *"Too Many Requests"* | *"HTTP 429"*) retry_later "the registry limits this host's pulls: log in to it, or wait" ;;
    *"keychain cannot be accessed"* | *"interaction is not allowed"*)
      fail "Docker keeps its logins in the keychain, which is locked over SSH: pull the image once at the Mac itself" ;;
    *[Uu]nauthorized* | *denied* | *"authentication required"* | *credentials*)
      fail "the registry refused the pull: check the image's name, and run \`docker login\` as this user on the host" ;;
    *"no matching manifest"* | *"no match for platform"*) fail "the image is not built for this host's processor" ;;
    *"manifest unknown"* | *"not found"*) fail "the registry has no such image: check hermes.image" ;;
    *"no space left"*) fail "the engine has no room for the image: make room there" ;;
    *) retry_later "the image could not be pulled: check that the registry is up, and that the host reaches it" ;;
  esac
}

# A release that lacked only its image is whole again.
is_mended() {
  for folder in "$fleet"/releases/*; do
    for program in hermes container image-python; do [ -x "$folder/$program" ] || continue 2; done
    case "$(cat "$folder/image" "$folder/release" 2>/dev/null | tr '\n' ' ')" in "$image $identity "*) return ;; esac
  done
  false
}

# The home was in use outside a container until now, or in somebody else's.
require_home_can_move() {
  [ ! -f "$fleet/current/image" ] && real=$(cd -P "$hermes_home" 2>/dev/null && pwd -P) || return 0
  others=$(docker container ls --filter "volume=$hermes_home" --format '{{.Names}}' | grep -v '^hermes-fleet-' || :)
  [ -z "$others" ] || fail "$hermes_home is in use by a container that is not ours, $others: remove it, and apply again"
  for agent in "$hermes_home" "$hermes_home"/profiles/*; do
    for link in "$agent" "$agent"/* "$agent/.env"; do
      if [ ! -L "$link" ] || [ ! -e "$link" ]; then continue; fi
      case $(readlink -f "$link")/ in
        "$real"/*) ;;
        *) fail "$link leads out of $hermes_home, where a container cannot follow: move what it leads to into its place" ;;
      esac
    done
  done
}

write_programs() {
  printf '#!/bin/sh\n%s' "$runner" >container
  # shellcheck disable=SC2016 # Each program expands these as it runs.
  for program in hermes image-python; do
    printf '#!/bin/sh\nexec "${0%%/*}/container" %s "$@"\n' "${program#image-}" >"$program"
  done
  chmod 700 container hermes image-python
}

inspect_image() {
  mkdir scratch
  ./image-python -I -c 'import sys; open(sys.argv[1], "w")' "$release/scratch/written" ||
    fail "the image's Python could not write a file as this user. The image must be Hermes's or built on it," \
      "and the engine must be on this host and not rootless"
  [ -f scratch/written ] || fail "the engine does not share this host's folders with a container"
  found=$(HERMES_HOME=$release/scratch ./hermes --version | sed -n '1s/.* v\([0-9][^ ]*\).*/\1/p')
  [ "$found" = "$version" ] || fail "the image holds Hermes ${found:-of no known version}, not the declared $version"
  schema=$(./image-python -I -c "import os, sys
os.environ['HERMES_HOME'] = sys.argv[1]
${modules:+import $modules}
from hermes_cli.config import DEFAULT_CONFIG
print(DEFAULT_CONFIG['_config_version'])" "$release/scratch") ||
    fail "the image's Hermes does not load, or lacks a module that a declared channel needs"
  rm -rf scratch
}

# A Mac's engine is in a virtual machine, which accepts --network host whether or not that reaches the Mac.
require_loopback() {
  # shellcheck disable=SC2016 # Perl's variables.
  perl -MIO::Socket::INET -e '$s = IO::Socket::INET->new(LocalAddr => "127.0.0.1", Listen => 1) or die $!;
    exit(system(@ARGV, $s->sockport) != 0)' ./image-python -I -c \
    'import socket, sys; socket.create_connection(("127.0.0.1", int(sys.argv[1])), 10)' 2>/dev/null ||
    fail "a container does not reach this Mac's loopback: turn on host networking in the engine's settings"
}

for folder in "$fleet"/releases/*; do
  [ -f "$folder/release" ] || [ "$folder" = "$(readlink "$fleet/current")" ] || rm -rf "$folder"
done
trap '[ -f "$release/release" ] || { rm -rf "$release"; prune_images; }' EXIT
require_home_can_move
pull
if is_mended; then exit; fi

mkdir -p "$release"
cd "$release" || exit
write_programs
inspect_image
[ "$system" != darwin ] || require_loopback
echo "$image" >image
echo "$identity $schema container" >release.new
flush_tree .
mv release.new release
