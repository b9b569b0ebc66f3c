# shellcheck shell=sh
# Removes the releases that `keep` does not name, and what Hermes's package manager holds for them elsewhere.
: "${fleet:?}" "${keep:=}" "${home:=}" "${packages_link:?}"

# The package manager names its folder for a checkout after the checkout's real path.
key_of() ([ ! -d "$1/src" ] || { cd "$1/src" && printf %s "$(pwd -P)" | hash_files | cut -c1-16; })

kept_keys=' ' unlinked_tools=''
for folder in "$fleet"/releases/*; do
  case " $keep " in
    *" ${folder##*/} "*)
      kept_keys="$kept_keys$(key_of "$folder") "
      # An earlier hermes-fleet let releases use the shared tools without links.
      [ ! -d "$folder/src/pm" ] || [ -d "$folder/tools" ] || unlinked_tools=yes
      ;;
    *) rm -f "$folder/release" && rm -rf "$folder" ;;
  esac
done

# An earlier hermes-fleet built under tools/installs, and left Hermes to build again in the home.
for state in "$fleet"/tools/installs/* ${home:+"$home"/installs/*}; do
  key=${state##*/}
  case $kept_keys in *" $key "*) continue ;; esac
  case $state:$(readlink "$state/environments") in
    "$fleet"/tools/installs/* | *:*/.hermes-fleet/releases/*)
      [ -d "$state" ] || continue
      [ -z "$home" ] || remove_tree "$home/installs/$key"
      remove_tree "$state"
      ;;
  esac
done

for tool in "$fleet"/tools/tools/*; do
  for link in "$fleet"/releases/*/tools/"${tool##*/}"; do [ ! -L "$link" ] || continue 2; done
  [ -n "$unlinked_tools" ] || [ ! -d "$tool" ] || rm -rf "$tool"
done

if [ -z "$keep" ] && [ -n "$home" ] && [ -L "$home/$packages_link" ]; then remove_tree "$home/$packages_link"; fi
