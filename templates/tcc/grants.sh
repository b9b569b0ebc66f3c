# shellcheck shell=sh
# Reads privacy grants. It only ever reads: trying a permission out would change it.
database='/Library/Application Support/com.apple.TCC/TCC.db'

query() { sqlite3 -readonly -separator ' ' "$database" "$1"; }

# describe_client BUNDLE_ID PATH...: a program with no bundle id is known by its path. The first path that exists counts.
# Prints that path, its designated requirement, and a line for each decision: service, value, and whether it still fits.
describe_client() {
  client=$1 code=''
  shift
  for candidate; do
    if [ -e "$candidate" ]; then code=$candidate && break; fi
  done
  printf '%s\n' "$code" "$(codesign -d -r- "$code" | sed -n 's/^\(# \)\{0,1\}designated => //p')"
  [ -n "$code" ] || return 0
  client=$(printf %s "${client:-$code}" | sed "s/'/''/g")
  query "SELECT service, auth_value, hex(csreq) FROM access WHERE client = '$client'" |
    while read -r service value requirement; do echo "$service $value $(fit "$code" "$requirement")"; done
}

# A decision holds the requirement that the code had when it was made. It lapses when the code no longer meets that.
fit() {
  [ -n "$2" ] || { echo fits && return; }
  wanted=$(printf %s "$2" | perl -ne 'print pack "H*", $_' | csreq -r- -t) || { echo unknown && return; }
  if codesign --verify -R "=$wanted" "$1"; then echo fits; else echo stale; fi
}
