# shellcheck shell=sh
# Prints what an agent could reach through this account, a fact a line. It never runs sudo, which would log or mail
# the attempt, and never connects anywhere. Only the public half of a key is printed.
_user=$(id -un)
echo "uid $(id -u)"
echo "groups $(id -Gn)"

# Most systems let only root read these, but a file there is often named after its user.
for _file in /etc/sudoers /etc/sudoers.d/*; do
  [ -f "$_file" ] || continue
  if [ -r "$_file" ]; then
    awk -v user="$_user" '$1 == user { found = 1 } END { exit !found }' "$_file" && echo "sudoers $_file"
  else
    case ${_file##*/} in "$_user" | *[-_]"$_user" | *[-_]"$_user"[-_]* | "$_user"[-_]*) echo "sudoers $_file" ;; esac
  fi
done

for _socket in /var/run/docker.sock "$HOME/.docker/run/docker.sock"; do
  if [ -S "$_socket" ] && [ -w "$_socket" ]; then echo "docker $_socket"; fi
done

for _file in "$HOME/.ssh/authorized_keys" "$HOME/.ssh/authorized_keys2"; do
  # A key with a forced command gives no shell.
  read_small "$_file" 1048576 | awk '!/^[ \t]*#/ && !/(^|,)command=/ {
    for (i = 2; i <= NF; i++) if ($i ~ /^AAAA/) print "authorized", $i }'
done
_seen=0
for _file in "$HOME"/.ssh/* "$HOME"/.ssh/*/*; do
  case $_file in *.pub | */known_hosts* | */authorized_keys* | */config | *[[:cntrl:]]*) continue ;; esac
  [ -f "$_file" ] || continue
  _seen=$((_seen + 1))
  if [ "$_seen" -gt 50 ]; then echo "unchecked $HOME/.ssh" && break; fi
  case $(read_small "$_file" 64 | tr -d '\000') in -----BEGIN*"PRIVATE KEY"*) ;; *) continue ;; esac
  # With an empty passphrase given, a locked key fails and asks nothing. So does a key that others may read.
  if _public=$(ssh-keygen -y -P '' -f "$_file" </dev/null); then
    _public=${_public#* }
    printf 'key %s %s\n' "${_public%% *}" "$_file"
  fi
done

if command -v crontab >/dev/null; then
  crontab -l </dev/null | head -c 1048576 | awk -v home="$HOME" '/^[ \t]*[0-9*@]/ {
    print "cron", (index($0, home) || /~\/|\$\{?HOME|[ \t]\.\//) ? "home" : "other" }'
fi

for _folder in "$HOME/.local/bin" "$HOME/bin" /opt/homebrew/bin /usr/local/bin; do
  if [ -d "$_folder" ] && [ -w "$_folder" ]; then printf 'programs %s\n' "$_folder"; fi
done
