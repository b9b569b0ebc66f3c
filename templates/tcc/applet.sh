# shellcheck shell=sh
# Makes the gateway's app of a script, with tools that every Mac has, and signs it.
: "${signing:?}" "${app:?}" "${script:?}" "${source:?}" "${bundle_id:?}"
exec >&2
info=$app/Contents/Info.plist

rm -rf "${app%/*}"
mkdir -p "${app%/*}"
osacompile -l JavaScript -o "$app" -e "$script"
plutil -replace CFBundleIdentifier -string "$bundle_id" "$info"
plutil -replace LSUIElement -bool true "$info"
plutil -replace NSLocalNetworkUsageDescription -string "The agent reaches other machines on this network." "$info"
echo "$source" >"$app/Contents/Resources/source"
xattr -cr "$app"
require_unlocked
sign_with "$(cat "$signing/sha1")" "$app" --identifier "$bundle_id"
flush_tree "$app"
