#!/bin/bash
# Adds to the later installer's stand-in what the real one does about optional tools and the desktop app. Its package
# manager installs both tools unless told not to, and remembers --skip-browser and --skip-computer-use until
# `hermes pm install NAME`. The desktop stage copies the app at $PREBUILT_APP, since nothing here can build one.
set -eu
bash /opt/mirror/installers/0.21.0/install.sh "$@"

store=$HERMES_HOME/tools
skipped=''
while [ $# -gt 0 ]; do
  case $1 in
    --dir) src=$2 ;;
    --stage) stage=$2 ;;
    --skip-browser) skipped="$skipped agent-browser" ;;
    --skip-computer-use) skipped="$skipped cua-driver" ;;
  esac
  shift
done

if [ "$stage" = desktop ]; then ditto "$PREBUILT_APP" "$src/apps/desktop/release/mac-arm64/Hermes.app"; fi
[ "$stage" = products ] || exit 0

for tool in agent-browser cua-driver; do
  case $skipped in *"$tool"*) echo skipped >"$store/$tool" ;; esac
  [ -f "$store/$tool" ] || echo installed >"$store/$tool"
done
launcher=$src/.hermes/bin/hermes
mv "$launcher" "$launcher.python"
cat >"$launcher" <<END
#!/bin/sh
if [ "\$1 \$2" = "pm install" ]; then [ -f "$store/\$3" ] && echo installed >"$store/\$3"; exit; fi
exec "$launcher.python" "\$@"
END
chmod 755 "$launcher"
