# shellcheck shell=sh
# Makes a checked and signed Hermes.app in the folder `staging`, from a download or from a release's own build.
: "${fleet:?}" "${signing:?}" "${staging:?}" "${architecture:?}" "${bundle_id:?}"
: "${url:=}" "${sha256:=}" "${team_id:=}" "${commit:=}" "${sign:=}"
exec >&2
work=$staging/work
app=$work/Hermes.app

clean_up() {
  [ ! -d "$work/volume" ] || hdiutil detach -quiet -force "$work/volume" 2>/dev/null || true
  rm -rf "$work"
}

unpack_download() {
  archive=$staging/download
  # The download is kept, so that a repair needs no network.
  if [ ! -f "$archive" ] || [ "$(hash_of "$archive")" != "$sha256" ]; then
    download "$url" "$work/download" "$sha256" "the desktop bundle"
    mv "$work/download" "$archive"
  fi
  if [ "$(head -c 2 "$archive")" = PK ]; then
    ditto -x -k "$archive" "$work/unzipped"
    set -- "$work"/unzipped/*.app
  else
    mkdir "$work/volume"
    ln "$archive" "$work/image.dmg"
    hdiutil attach -quiet -readonly -nobrowse -noautoopen -mountpoint "$work/volume" "$work/image.dmg" </dev/null ||
      fail "the desktop bundle is neither a zip nor a disk image that opens unattended"
    set -- "$work"/volume/*.app
  fi
  if [ $# != 1 ] || [ ! -d "$1" ]; then fail "the desktop bundle does not hold exactly one app"; fi
  ditto "$1" "$app"
  codesign --verify --deep --strict "$app" || fail "the desktop bundle's signature is missing or broken"
  [ -z "$team_id" ] ||
    codesign --verify -R "=anchor apple generic and certificate leaf[subject.OU] = \"$team_id\"" "$app" ||
    fail "the desktop bundle is not signed by team $team_id"
}

copy_build() {
  for built in "$fleet"/releases/*/src/apps/desktop/release/mac*/Hermes.app; do
    [ "$(cat "${built%/apps/desktop/*}/.git/HEAD")" = "$commit" ] || continue
    ditto "$built" "$app"
    xattr -cr "$app"
    [ -n "$(seal_of "$app")" ] || codesign --force --deep --sign - "$app"
    return
  done
  fail "no release holds an app built from commit $commit"
}

require_right_app() {
  details=$(codesign -dv "$app" 2>&1)
  built_for=$(printf '%s\n' "$details" | sed -n 's/^Format=.*(\(.*\))$/\1/p')
  case " $built_for " in
    *" $architecture "*) ;;
    *) fail "the app is built for ${built_for:-no known processor}, and this Mac is $architecture" ;;
  esac
  found=$(plutil -extract CFBundleIdentifier raw -o - "$app/Contents/Info.plist")
  [ "$found" = "$bundle_id" ] || fail "the app is $found, not the Hermes desktop app, $bundle_id"
}

# A notarized app has a Team ID. Its grants outlast updates as it is, and signing it again would void them.
sign_if_local() {
  [ -n "$sign" ] && printf '%s\n' "$details" | grep -qx 'TeamIdentifier=not set' || return 0
  require_unlocked
  sign_with "$(cat "$signing/sha1")" "$app" --deep --preserve-metadata=entitlements,flags,runtime
}

clean_up
mkdir -p "$work"
trap clean_up EXIT
need_space "$work" 1000 "the desktop app"
if [ -n "$url" ]; then unpack_download; else copy_build; fi
require_right_app
sign_if_local
rm -rf "$staging/Hermes.app"
seal_of "$app" >"$staging/seal"
flush_tree "$work"
mv "$app" "$staging/Hermes.app"
