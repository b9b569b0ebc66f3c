# shellcheck shell=sh
# The image's Python cannot start the host's programs, so the shipment is made here, and only recorded there.
# The caller defines `backup COMMAND JSON`, and `ship`, which sends `$archive`.
: "${folder:?}" "${settings:?}" "${shipment:?}"

# Each system has one of the two.
within() {
  if command -v timeout >/dev/null; then timeout -s ALRM --preserve-status "$@"; else perl -e 'alarm shift; exec @ARGV or die "$ARGV[0]: $!\n"' "$@"; fi
}

answer=$(backup scheduled "$settings") || { printf '%s\n' "$answer" && exit 1; }
printf '%s\n' "$answer"
# shellcheck disable=SC2034 # `ship` reads it.
archive=$folder/$(printf %s "$answer" | sed -n 's/^{"result": {"name": "\([^"]*\)".*/\1/p')
code=0
ship </dev/null >"$folder/.shipment" 2>&1 || code=$?
{ echo "$code" && tail -c 4096 "$folder/.shipment" && rm "$folder/.shipment"; } | backup shipped "$shipment"
exit
