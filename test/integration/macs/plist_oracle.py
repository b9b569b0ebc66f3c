"""Reads a JSON list of plists with Python's own parser, and prints what each holds."""

import json
import plistlib
import sys

json.dump([plistlib.loads(text.encode()) for text in json.load(sys.stdin)], sys.stdout)
