# shellcheck shell=sh
# Our keychain. The login keychain is locked over SSH, and its password is not ours to know.
: "${fleet:?}" "${roots_password:=}"
keychain=$HOME/Library/Keychains/hermes-fleet.keychain-db
signing=$fleet/signing

# Runs one `security` command from standard input, so that its password is in no process's arguments.
security_unseen() {
  for word; do printf '"%s" ' "$(printf %s "$word" | sed 's/["\\]/\\&/g')"; done | awk 1 | security -i >/dev/null
}

password() { printf %s "${roots_password:-$(cat "$signing/password")}"; }

# The lock belongs to the SSH session, so each script that signs has to unlock.
unlock() { [ -f "$keychain" ] && security_unseen unlock-keychain -p "$(password)" "$keychain"; }

require_unlocked() {
  unlock || fail "the signing keychain is missing, or its password is; if root keeps that, set admin for this host"
}

search_list() { security list-keychains -d user | sed 's/^ *"//; s/"$//'; }

is_searched() { search_list | grep -q '/hermes-fleet\.keychain-db$'; }

# Not `-v`: that hides an untrusted certificate, which signs just as well. Trusting one would open a dialog.
identities() {
  [ -f "$keychain" ] || return 0
  security find-identity -p codesigning "$keychain" | sed -n 's/^ *[0-9]*) \([0-9A-F]\{40\}\) .*/\1/p' |
    tr A-F a-f | sort -u
}

# sign_with SHA1 PATH [OPTION...]
sign_with() {
  _sha1=$1 _code=$2
  shift 2
  codesign --force --timestamp=none --keychain "$keychain" --sign "$_sha1" "$@" "$_code" &&
    codesign --verify --strict -R "=certificate leaf = H\"$_sha1\"" "$_code"
}
