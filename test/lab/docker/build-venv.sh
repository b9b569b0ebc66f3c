#!/bin/sh
# Makes what an image has in /opt/hermes. Usage: build-venv.sh FOLDER REQUIREMENT UV WHEELS
set -eu
umask 022
venv=$1/.venv
"$3" venv --quiet --no-project --python /usr/bin/python3 "$venv"
"$3" pip install --quiet --offline --no-index --find-links "$4" --python "$venv/bin/python" "$2"
printf '#!/opt/hermes/.venv/bin/python\nfrom hermes_cli.main import main\nraise SystemExit(main())\n' >"$venv/bin/hermes"
