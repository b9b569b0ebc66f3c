# shellcheck shell=sh
# Reading an app bundle.

# Prints one line that names this exact signed code: its hash, its Team ID or "-", and its designated requirement.
# Prints nothing if the signature is missing or broken.
seal_of() {
  codesign --verify --deep --strict "$1" 2>/dev/null || return 0
  codesign -dvvv -r- "$1" 2>&1 | awk '
    sub(/^CDHash=/, "") { hash = $0 }
    sub(/^TeamIdentifier=/, "") { team = $0 == "not set" ? "-" : $0 }
    sub(/^(# )?designated => /, "") { requirement = $0 }
    END { print hash, team, requirement }'
}

# shellcheck disable=SC2009 # pgrep would read the path as a pattern.
is_open() { ps -axww -o comm= | grep -qF -e "$1/Contents/MacOS/"; }
