# shellcheck shell=sh
# Lists what each profile has, as records of a type, a path and a text, each after a NUL.
# With no lists, it starts no process unless the host has a profile that is not declared.
: "${survey_home:?}" "${survey_profiles:=}" "${survey_lists:=}"

record() { printf '\0%s\0%s\0' "$1" "$2"; }
wants() { case " $survey_lists " in *" $1 "*) ;; *) false ;; esac }
has_manifest() { [ -f "$1/plugin.yaml" ] || [ -f "$1/plugin.yml" ] || [ -f "$1/plugin.json" ]; }

record_file() {
  if [ -f "$1" ] && [ -r "$1" ]; then
    record file "$1"
    read_small "$1" 1048577 | tr -d '\000'
  elif [ -e "$1" ]; then
    record unreadable "$1"
  fi
}

find_plugins() {
  for _plugin in "$1"/* "$1"/.[!.]*; do
    if has_manifest "$_plugin" || [ -f "$_plugin/__init__.py" ]; then
      record plugin "$_plugin"
    else
      for _inner in "$_plugin"/*; do
        has_manifest "$_inner" || continue
        if [ -L "$_plugin" ]; then record plugin "$_plugin" && break; fi
        record plugin "$_inner"
      done
    fi
  done
}

# find_skills FOLDER DEPTH: skips what Hermes skips, and follows no link. Adds each SKILL.md to _headers.
find_skills() {
  for _skill in "$1"/*/ "$1"/.[!.]*/; do
    _skill=${_skill%/}
    [ -d "$_skill" ] || continue
    case ${_skill##*/} in
      .git | .github | .hub | .archive | .curator_backups | .locks | .venv | venv | node_modules) continue ;;
      site-packages | __pycache__ | .tox | .nox | .pytest_cache | .mypy_cache | .ruff_cache) continue ;;
      references | templates | assets | scripts) [ ! -f "$1/SKILL.md" ] || continue ;;
    esac
    _seen=$((_seen + 1))
    if [ "$_seen" -gt 5000 ] || [ "$2" -gt 12 ]; then record unreadable "$1" && return; fi
    if [ -f "$_skill/SKILL.md" ]; then
      record skill "$_skill"
      case $_skill in *"$_newline"*) ;; *) _headers=$_headers$_skill/SKILL.md$_newline ;; esac
    elif [ -L "$_skill" ] && [ ! -f "$1/SKILL.md" ]; then
      record skill "$_skill"
    fi
    if [ -L "$_skill" ]; then record link "$_skill"; else find_skills "$_skill" $(($2 + 1)); fi
  done
}

list_skills() {
  _seen=0 _headers='' _newline='
'
  record_file "$1/.bundled_manifest"
  find_skills "$1" 0
  [ -n "$_headers" ] || return 0
  record headers "$1"
  # shellcheck disable=SC2086 # It is split at newlines alone.
  (IFS=$_newline && set -f && head -c 512 /dev/null $_headers) | tr -d '\000'
}

list_items() {
  for _part in cron plugins skills; do [ ! -L "$1/$_part" ] || record link "$1/$_part"; done
  if wants jobs; then record_file "$1/cron/jobs.json"; fi
  if wants plugins; then find_plugins "$1/plugins"; fi
  if wants skills; then list_skills "$1/skills"; fi
  wants pairing || return 0
  _seen=0
  for _file in "$1"/pairing/*-approved.json "$1"/platforms/pairing/*-approved.json; do
    _seen=$((_seen + 1))
    if [ "$_seen" -gt 50 ]; then record unreadable "${_file%/*}" && return; fi
    record_file "$_file"
  done
}

list_items "$survey_home"
_others=0
for _folder in "$survey_home"/profiles/* "$survey_home"/profiles/.off/*; do
  [ -d "$_folder" ] || continue
  _profile=${_folder##*/}
  case $_profile in default | [_-]* | *[!abcdefghijklmnopqrstuvwxyz0123456789_-]*) continue ;; esac
  [ ! -L "$_folder" ] || record link "$_folder"
  case " $survey_profiles " in *" $_profile "*) list_items "$_folder"; continue ;; esac
  case $_folder in "$survey_home"/profiles/.off/*) record parked "$_folder" && continue ;; esac
  _others=$((_others + 1))
  if [ "$_others" -gt 50 ]; then record unreadable "$survey_home/profiles" && break; fi
  record profile "$_folder"
  [ ! -e "$survey_home/profiles/.deleted/$_profile" ] || record deleted "$_folder"
  record_file "$_folder/config.yaml"
  record_file "$_folder/.env"
  list_items "$_folder"
done
