# shellcheck shell=sh
# Tells which Hermes a path belongs to, from files alone: starting Hermes writes to its home, and on a Mac git may
# open a dialog.

# describe_checkout FOLDER
describe_checkout() {
  read -r head <"$1/.git/HEAD"
  branch=
  case $head in "ref: "*)
    ref=${head#ref: }
    branch=${ref#refs/heads/}
    head=$(cat "$1/.git/$ref" || awk -v ref="$ref" '$2 == ref { print $1 }' "$1/.git/packed-refs")
    ;;
  esac
  version=$({
    sed -n 's/.*"baseVersion": *"\([^"]*\)".*/\1/p' "$1/install-stamp.json"
    sed -n 's/^version *= *"\([^"]*\)".*/\1/p' "$1/pyproject.toml"
  } | head -n 1)
  printf 'installer\t%s\t%s\t%s\t%s\n' "$version" "$head" "$branch" "$1"
}

# describe_install PATH: prints method, version, commit, branch and folder.
describe_install() {
  folder=${1%/}
  while [ -n "$folder" ]; do
    if [ -f "$folder/.git/HEAD" ] && [ -d "$folder/hermes_cli" ]; then
      describe_checkout "$folder"
      return
    fi
    for info in "$folder"/lib/*/site-packages/hermes_agent-*.dist-info; do
      # An environment that was installed from a checkout is told by that checkout.
      if [ ! -d "$info" ] || [ ! -d "${info%/*}/hermes_cli" ]; then continue; fi
      version=${info##*/hermes_agent-}
      printf 'pypi\t%s\t\t\t%s\n' "${version%.dist-info}" "$folder"
      return
    done
    case $folder in */*) folder=${folder%/*} ;; *) return ;; esac
  done
}

# describe_command PATH: a `hermes` command is a link to the real one, or a script that names it.
describe_command() {
  [ -f "$1" ] || return 0
  describe_install "$(readlink -f "$1")"
  head -n 20 "$1" | sed -n 's|^exec "\{0,1\}\(/[^"]*/hermes\).*|\1|p' | while IFS= read -r real; do
    describe_install "$real"
  done
}

describe_process() { describe_install "$(command_of "$1" | sed 's|^\(/[^ ]*\).*|\1|')"; }
