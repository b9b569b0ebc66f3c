# shellcheck shell=sh
# The image's Python cannot start the host's programs, so the shipment is made here, and only recorded there.
# The caller defines `backup COMMAND JSON`, and `ship`, which sends `$archive`.
: "${folder:?}" "${settings:?}" "${shipment:?}"

# within SECONDS COMMAND...: exits 124 if it had to end the command. A Mac has no `timeout`, but has Perl.
# shellcheck disable=SC2317 # `ship` calls it.
within() {
  if command -v timeout >/dev/null; then
    timeout -k 10 "$@"
  else
    # shellcheck disable=SC2016 # Perl's variables.
    perl -e '$seconds = shift; defined($pid = fork) or die $!; $pid or exec @ARGV or die "$ARGV[0]: $!\n";
      $SIG{ALRM} = sub { kill KILL => $pid; exit 124 }; alarm $seconds;
      waitpid $pid, 0; exit($? & 127 ? 128 + ($? & 127) : $? >> 8)' "$@"
  fi
}

answer=$(backup scheduled "$settings") || { printf '%s\n' "$answer" && exit 1; }
printf '%s\n' "$answer"
# shellcheck disable=SC2034 # `ship` reads it.
archive=$folder/$(printf %s "$answer" | sed -n 's/^{"result": {"name": "\([^"]*\)".*/\1/p')
code=0
ship </dev/null >"$folder/.shipment" 2>&1 || code=$?
{ echo "$code" && tail -c 4096 "$folder/.shipment" && rm "$folder/.shipment"; } | backup shipped "$shipment"
exit
