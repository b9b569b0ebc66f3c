# shellcheck shell=sh
# Tells which Hermes a path belongs to, without starting it, since that writes to its home.
: "${hermes_home:?}"

# On a Mac without the developer tools, Apple's git opens a dialog.
ask_git() {
  if [ "$(command -v git)" = /usr/bin/git ] && [ -x /usr/bin/xcode-select ]; then
    [ -d "$(xcode-select -p)" ] || return 1
  fi
  git -C "$@"
}

# version_of FOLDER COMMIT. Where the source says 0.0.0, the version is that of the newest tag in its history.
version_of() {
  {
    # An update by hand leaves the stamp of the commit before.
    if read_small "$1/install-stamp.json" | grep -qF "\"$2\""; then
      read_small "$1/install-stamp.json" | sed -n 's/.*"baseVersion": *"\([^"]*\)".*/\1/p'
    fi
    read_small "$1/pyproject.toml" | sed -n 's/^version *= *"\([^"]*\)".*/\1/p'
    ask_git "$1" tag --merged HEAD --sort=-v:refname | sed -nE 's/^v([0-9]{1,3}\.[0-9]+\.[0-9]+)$/\1/p'
  } | grep '^[0-9]' | grep -vxF 0.0.0 | head -n 1
}

# A checkout that is on no branch: main if that holds its commit, or else a branch of upstream's that does.
branch_holding() {
  holders=$(ask_git "$1" for-each-ref --contains HEAD --format='%(refname:strip=3)' refs/remotes/origin | grep -vx HEAD)
  printf '%s\n' "$holders" | grep -x main || printf '%s\n' "$holders" | head -n 1
}

# PM keeps what it knows of a checkout in the home, under a hash of the checkout's real path.
declined_tools() {
  key=$(printf %s "$(cd -P "$1" && pwd)" | hash_files | cut -c1-16)
  read_small "$hermes_home/installs/$key/declined-packages.json" | tr -d ' \n"' | sed -n 's/.*declined:\[\([^]]*\)\].*/\1/p'
}

describe_checkout() {
  head=$(read_small "$1/.git/HEAD" 1024)
  case $head in
    "ref: "*)
      ref=${head#ref: }
      branch=${ref#refs/heads/}
      head=$(read_small "$1/.git/$ref" || read_small "$1/.git/packed-refs" | awk -v ref="$ref" '$2 == ref { print $1 }')
      ;;
    *) branch=$(branch_holding "$1") ;;
  esac
  printf 'installer\t%s\t%s\t%s\t%s\t%s\n' "$(version_of "$1" "$head")" "$head" "$branch" "$1" "$(declined_tools "$1")"
}

# describe_install PATH: prints method, version, commit, branch, folder and the tools that its user declined.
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
  read_small "$1" 65536 | head -n 20 | sed -n "s|^exec [\"']\{0,1\}\(/[^\"']*/hermes\).*|\1|p" | while IFS= read -r real; do
    describe_install "$real"
  done
}

# PM's Python lies outside the checkout, which its launcher names in the program that it passes.
describe_process() {
  describe_install "$(command_of "$1" | sed -n '1s|^\(/[^ ]*\).*|\1|p')"
  describe_install "$(command_of "$1" | sed -n "s|.*sys\.path\.insert(0, '\(/[^']*\)').*|\1|p" | head -n 1)"
}
