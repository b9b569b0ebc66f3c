# shellcheck shell=sh
# Lists the units, plists and cron lines that are not ours and may run a Hermes gateway. Each line starts with a word for its kind.

# scripts_named TEXT: prints each word of it that is a script of the user's own, and mentions a gateway of Hermes.
scripts_named() {
  set -f
  for _word in $1; do
    _word=${_word#[-@+!\"\']} _word=${_word%[\"\']}
    case $_word in %h/* | \~/* | \$HOME/* | \$\{HOME\}/*) _word=$HOME/${_word#*/} ;; esac
    case $_word in
      /bin/* | /sbin/* | /lib/* | /usr/bin/* | /usr/sbin/* | /usr/lib* | /System/* | */hermes | */python*) ;;
      /*) if [ -f "$_word" ] && head -c 65536 "$_word" | grep -Iq 'hermes.* gateway'; then printf '%s\n' "$_word"; fi ;;
    esac
  done
  set +f
}

# Only the lines that say what runs, and where. The others may hold secrets.
print_scripts() {
  scripts_named "$1" | while IFS= read -r _script; do
    head -c 65536 "$_script" | sed -n -E 's/^[[:space:]]*([^#]*(hermes.* gateway|HERMES_HOME=).*|(\.|source) .*)/script \1/p'
  done
}

# Prints each file once: those that mention Hermes, and those that run a script which does.
list_candidates() {
  _pattern=$1
  shift
  {
    grep -D skip -ils hermes "$@"
    grep -D skip -sHE "$_pattern" "$@" | while IFS= read -r _line; do
      case $_line in */hermes-fleet-* | */ai.hermes.fleet.* | *"=/usr/lib/"* | *"=/lib/"*) continue ;; esac
      _words=${_line#*:} _words=${_words#*[=>]}
      [ -z "$(scripts_named "${_words%%<*}")" ] || printf '%s\n' "${_line%%:*}"
    done
  } | {
    _seen=
    while IFS= read -r _file; do
      case ${_file##*/} in hermes-fleet-* | ai.hermes.fleet.*) continue ;; esac
      case $_seen in *"|$_file|"*) continue ;; esac
      _seen="$_seen|$_file|"
      printf '%s\n' "$_file"
    done
  }
}

print_variable_files() {
  sed -n 's/^ *EnvironmentFile *= *//p' "$@" | while IFS= read -r _named; do
    _path=${_named#-}
    case $_path in %h/*) _path=$HOME${_path#%h} ;; esac
    if [ -f "$_path" ] && [ -r "$_path" ]; then
      read_small "$_path" | sed -n 's/^ *HERMES_HOME *= */home /p'
    elif exists "$_path" || [ ! -x "${_path%/*}" ]; then
      printf 'unread %s\n' "$_path"
    fi
  done
}

list_units() {
  list_candidates '^ *ExecStart *=' "$HOME"/.config/systemd/user/*.service /etc/systemd/system/*.service |
    while IFS= read -r file; do
      name=${file##*/} manager=--user
      case $file in /etc/*) manager=--system ;; esac
      printf 'file %s\n' "$file"
      for part in "$file".d/*.conf "${file%/*}"/*.wants/"$name"; do ! exists "$part" || printf 'part %s\n' "$part"; done
      systemctl "$manager" show --property=ActiveState,MainPID -- "$name" </dev/null | sed 's/^/state /'
      set -- "$file"
      for part in "$file".d/*.conf; do [ ! -f "$part" ] || set -- "$@" "$part"; done
      awk '{ print "text " $0 }' "$@"
      print_variable_files "$@"
      print_scripts "$(sed -n 's/^ *ExecStart *=//p' "$@")"
      grep -D skip -sHE '^ *(BindsTo|Requires|Requisite|PartOf) *=' "${file%/*}"/*.* "${file%/*}"/*.d/*.conf |
        awk -F '[:= \t]+' -v name="$name" '{ for (i = 3; i <= NF; i++) if ($i == name) print "dependent " $1 }'
    done
}

list_plists() {
  list_candidates "<string>(/Users|/opt|/usr/local|$HOME)/" "$HOME"/Library/LaunchAgents/*.plist /Library/Launch*/*.plist |
    while IFS= read -r file; do
      printf 'file %s\ntext %s\n' "$file" "$(plutil -convert json -o - "$file" | tr -d '\n')"
      print_scripts "$(plutil -convert json -o - "$file" | tr -d '\n\134' | sed -n 's/.*"ProgramArguments" *: *\[\([^]]*\)\].*/\1/p' | tr ',"' '  ')"
      label=$(plutil -extract Label raw "$file") || continue
      case $file in /Library/LaunchDaemons/*) domains=system ;; *) domains='gui user' ;; esac
      for domain in $domains; do
        printed=$(launchctl print "$(launchd_domain "$domain")/$label") || continue
        echo "loaded $domain"
        printf '%s\n' "$printed" | sed -n 's/^.pid = /state MainPID=/p'
      done
    done
}

# Each line counts as a script of its own. One that only looks for a gateway's process starts none.
list_cron_lines() {
  crontab -l </dev/null | sed -E 's/(p?grep|pkill) [^|&;]*//g' | {
    _home=
    while read -r _entry; do
      case $_entry in
        HERMES_HOME=*) _home=$_entry ;;
        [@*0-9]*)
          printf 'file the crontab\nscript %s\nscript %s\n' "$_home" "$_entry"
          print_scripts "$_entry"
          ;;
      esac
    done
  }
}
