# shellcheck shell=sh
# Prints which commit the checkout at `plugin` holds, and whether it was edited. Files that git does not track are the
# plugin's own data.
#
# The agent can write the checkout's config and the account's, and either can make git run a program. So git reads
# neither: it is given the objects, the index and the files, with `blank`, a repository of ours, for the rest.
: "${plugin:?}" "${blank:?}"

commit_of() {
  _head=$(read_small "$plugin/.git/HEAD" 1024) || return
  case $_head in
    "ref: "*)
      read_small "$plugin/.git/${_head#ref: }" 64 ||
        read_small "$plugin/.git/packed-refs" | awk -v ref="${_head#ref: }" '$2 == ref { print $1 }'
      ;;
    *) echo "$_head" ;;
  esac
}

# Anything that git would open and wait on, or follow to another place.
find_traps() {
  find -H . \( -name '.git*' -o -path './.git/*' \) \
    \( -type p -o -name alternates -o -type l ! -path './.git/hooks/*' ! -name .gitignore \)
}

describe_plugin() {
  # Without a checkout, git is not started: a Mac may lack it.
  may_walk "$plugin" && [ -d "$plugin/.git" ] && has_git && cd "$plugin" && [ -z "$(find_traps)" ] || return
  commit=$(commit_of)
  case $commit in '' | *[!0-9a-f]*) return 1 ;; esac
  # A host that lacks it has not been applied since agents are confined.
  [ -f "$blank/HEAD" ] || blank=$PWD/.git
  export GIT_DIR="$blank" GIT_WORK_TREE="$PWD" GIT_OBJECT_DIRECTORY="$PWD/.git/objects" GIT_INDEX_FILE="$PWD/.git/index"
  export GIT_OPTIONAL_LOCKS=0 HOME="$blank" XDG_CONFIG_HOME="$blank"
  # shellcheck disable=SC3045 # dash and bash both have it. It ends the reading of an endless file.
  ulimit -t 10
  edits=$(git diff-index --cached --name-only "$commit" --) || return
  # Only the account's config knows how to compare a file of Git LFS.
  states=$(git status --porcelain -uno --ignore-submodules --no-renames -- . ':(exclude,attr:filter=lfs)') || return
  edits=$edits$(printf '%s\n' "$states" | grep '^.[^ ]')
  echo "$(git config --file .git/config --no-includes "pin.$commit.source" || echo "$commit")${edits:+, edited}"
}

(describe_plugin) || echo "no known commit"
