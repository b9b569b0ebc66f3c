"""Does to a home what real Hermes does at start, with the given folder as its bundled skills."""

import json
import os
import sys

question = json.load(sys.stdin)
os.environ.update(HERMES_HOME=question["home"], HERMES_BUNDLED_SKILLS=question["bundled"])

from hermes_cli.config import ensure_hermes_home
from hermes_cli.default_soul import _LEGACY_TEMPLATE_SOULS, DEFAULT_SOUL_MD
from tools.skills_sync import sync_skills

ensure_hermes_home()
synced = sync_skills(quiet=True)
json.dump({**synced, "stock_personas": [*_LEGACY_TEMPLATE_SOULS, DEFAULT_SOUL_MD]}, sys.stdout)
