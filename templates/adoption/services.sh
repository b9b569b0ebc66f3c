# shellcheck shell=sh
# Lists the units, plists and cron lines that are not ours and may run a Hermes gateway. Each line starts with a word for its kind.

_newline='
'

# find_scripts TEXT: sets _scripts to a line for each word of it that is a script of the user's own, and mentions a
# gateway of Hermes.
find_scripts() {
  _scripts=''
  set -f
  for _word in $1; do
    _word=${_word#[-@+!\"\']} _word=${_word%[\"\']}
    case $_word in %h/* | \~/* | \$HOME/* | \$\{HOME\}/*) _word=$HOME/${_word#*/} ;; esac
    case $_word in
      /bin/* | /sbin/* | /lib/* | /usr/bin/* | /usr/sbin/* | /usr/lib* | /System/* | */hermes | */python*) ;;
      /*) if [ -f "$_word" ] && head -c 65536 "$_word" | grep -Iq 'hermes.* gateway'; then _scripts=$_scripts$_word$_newline; fi ;;
    esac
  done
  set +f
}

# Only the lines that say what runs, and where. The others may hold secrets.
print_scripts() {
  find_scripts "$1"
  printf %s "$_scripts" | while IFS= read -r _script; do
    head -c 65536 "$_script" | sed -n -E 's/^[[:space:]]*([^#]*(hermes.* gateway|HERMES_HOME=).*|(\.|source) .*)/script \1/p'
  done
}

is_our_job() { case ${1##*/} in hermes-fleet-* | ai.hermes.fleet.*) ;; *) false ;; esac }

add_candidate() {
  case $_newline$candidates in *"$_newline$1$_newline"*) ;; *) candidates=$candidates$1$_newline ;; esac
}

# find_candidates PATTERN FILE...: sets candidates to a line for each file that mentions Hermes, or runs a script
# which does. Every drift check runs this, so it uses no pipe: each part of one would be a process.
find_candidates() {
  _pattern=$1 candidates=''
  shift
  for _file; do
    shift
    is_our_job "$_file" || [ ! -f "$_file" ] || set -- "$@" "$_file"
  done
  [ $# -gt 0 ] || return 0
  _mentions=$(exec grep -D skip -ils hermes "$@")
  _commands=$(exec grep -D skip -sHE "$_pattern" "$@")
  _blanks=$IFS IFS=$_newline
  set -f
  for _file in $_mentions; do add_candidate "$_file"; done
  # shellcheck disable=SC2086 # It is split at newlines alone.
  set -- $_commands
  set +f
  IFS=$_blanks
  for _line; do
    case $_line in */hermes-fleet-* | */ai.hermes.fleet.* | *"=/usr/lib/"* | *"=/lib/"*) continue ;; esac
    _words=${_line#*:} _words=${_words#*[=>]}
    find_scripts "${_words%%<*}"
    [ -z "$_scripts" ] || add_candidate "${_line%%:*}"
  done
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
  find_candidates '^ *ExecStart *=' "$HOME"/.config/systemd/user/*.service /etc/systemd/system/*.service
  [ -n "$candidates" ] || return 0
  printf %s "$candidates" |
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
  find_candidates "<string>(/Users|/opt|/usr/local|$HOME)/" "$HOME"/Library/LaunchAgents/*.plist /Library/Launch*/*.plist
  [ -n "$candidates" ] || return 0
  printf %s "$candidates" |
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
  command -v crontab >/dev/null && _table=$(crontab -l </dev/null) || return 0
  printf '%s\n' "$_table" | sed -E 's/(p?grep|pkill) [^|&;]*//g' | {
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
