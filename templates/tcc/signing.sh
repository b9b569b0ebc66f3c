# shellcheck shell=sh
# Makes the Mac's signing identity usable. With `sha1` alone, that is one which the keychain already holds. With
# `certificate` and `key`, it is the operator's. With neither, it is a new one.
: "${keychain:?}" "${signing:?}" "${name:?}" "${sha1:=}" "${certificate:=}" "${key:=}"
exec >&2
work=$signing/work

create_keychain() {
  keep_copy "$keychain"
  # The sandbox hides only this folder.
  [ ! -f "$signing/password" ] || cp "$signing/password" "$signing/password.$(date +%s)"
  security delete-keychain "$keychain" 2>/dev/null || rm -f "$keychain"
  rm -f "$signing/password"
  [ -n "$roots_password" ] || { openssl rand -hex 24 >"$signing/password" && flush "$signing/password"; }
  security_unseen create-keychain -p "$(password)" "$keychain"
}

# The account may have kept the password until now.
hand_over_to_root() {
  [ -n "$roots_password" ] && [ -f "$signing/password" ] && [ -f "$keychain" ] || return 0
  if ! unlock 2>/dev/null; then
    security_unseen set-keychain-password -o "$(cat "$signing/password")" -p "$roots_password" "$keychain" || return 0
    flush "$keychain"
  fi
  rm -f "$signing/password"
}

# `-s` replaces the whole list, so every keychain that is on it is named again.
join_search_list() {
  search_list >"$work/searched"
  set --
  while IFS= read -r other; do set -- "$@" "$other"; done <"$work/searched"
  security list-keychains -d user -s "$@" "$keychain"
}

make_certificate() {
  printf '%s\n' '[req]' prompt=no distinguished_name=name x509_extensions=uses '[name]' "CN=$name" '[uses]' \
    basicConstraints=critical,CA:false keyUsage=critical,digitalSignature extendedKeyUsage=critical,codeSigning \
    >"$work/request"
  openssl req -x509 -newkey rsa:2048 -nodes -sha256 -days 3650 -config "$work/request" \
    -keyout "$work/key" -out "$work/certificate"
}

import_identity() {
  sha1=$(openssl x509 -in "$work/certificate" -noout -fingerprint -sha1 | sed 's/.*=//; s/://g' | tr A-F a-f)
  openssl rand -hex 24 >"$work/password"
  # macOS imports only these old algorithms.
  openssl pkcs12 -export -keypbe PBE-SHA1-3DES -certpbe PBE-SHA1-3DES -macalg sha1 -passout "file:$work/password" \
    -inkey "$work/key" -in "$work/certificate" -out "$work/identity.p12"
  security_unseen import "$work/identity.p12" -k "$keychain" -P "$(cat "$work/password")" -x -T /usr/bin/codesign
}

# macOS lists identities that cannot sign, so only a signature is proof.
prove() {
  security_unseen set-key-partition-list -S apple-tool:,apple: -s -k "$(password)" "$keychain"
  cp /usr/bin/true "$work/proof"
  sign_with "$sha1" "$work/proof" && return
  printf '%s\n' "$held_before" | grep -qx "$sha1" || security delete-identity -Z "$sha1" "$keychain"
  fail "certificate $sha1 cannot sign code: it must be in date, and allow digitalSignature and codeSigning"
}

# Hermes picks the identity by name, which fails when two share it.
drop_others() {
  for other in $(identities); do
    [ "$other" != "$sha1" ] || continue
    keep_copy "$keychain"
    security delete-identity -Z "$other" "$keychain"
  done
}

rm -rf "$work"
mkdir -p "$work" "${keychain%/*}"
trap 'rm -rf "$work"' EXIT
held_before=$(identities 2>/dev/null)
hand_over_to_root
if [ -n "$sha1" ]; then
  require_unlocked
else
  unlock 2>/dev/null || create_keychain
  if [ -n "$key" ]; then
    printf '%s\n' "$key" >"$work/key"
    printf '%s\n' "$certificate" >"$work/certificate"
  else
    make_certificate
  fi
  import_identity
fi
security set-keychain-settings "$keychain"
is_searched || join_search_list
prove
echo "$sha1" >"$work/sha1"
mv "$work/sha1" "$signing/sha1"
drop_others
flush "$signing/sha1"
