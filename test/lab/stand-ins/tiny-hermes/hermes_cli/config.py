"""config.yaml and .env, by pattern: the stand-in has no YAML or dotenv library, and understands block style only."""

import os
import re

from hermes_cli import CONFIG_VERSION

DEFAULT_CONFIG = {"_config_version": CONFIG_VERSION}

STAMP = re.compile(r"""^["']?_config_version["']?: *(\d+).*\n?""", re.M)
COMMENT_OR_EMPTY_MAP = re.compile(r"^( *#.*|\{\})\n?", re.M)
ASSIGNMENT = re.compile(r"""^ *(?:export +)?(\w+)=(["']?)(.*)\2 *$""", re.M)


def read(path):
    try:
        with open(path, encoding="utf-8") as file:
            return file.read()
    except FileNotFoundError:
        return ""


def replace(path, text):
    with open(f"{path}.tmp", "w", encoding="utf-8") as file:
        os.fchmod(file.fileno(), 0o600)
        file.write(text)
    os.replace(f"{path}.tmp", path)


def environment(home):
    """The process's variables, overridden by .env."""
    return {**os.environ, **{name: value for name, _, value in ASSIGNMENT.findall(read(f"{home}/.env"))}}


def migrate(home):
    """Like Hermes's own migration, this drops comments, adds a key and stamps the file."""
    text = read(f"{home}/config.yaml")
    stamp = STAMP.search(text)
    if stamp and int(stamp[1]) >= CONFIG_VERSION:
        return
    lines = COMMENT_OR_EMPTY_MAP.sub("", STAMP.sub("", text)).splitlines()
    if CONFIG_VERSION >= 34 and "added_by_schema_34" not in text:
        lines.append("added_by_schema_34: true")
    lines.append(f"_config_version: {CONFIG_VERSION}")
    replace(f"{home}/config.yaml", "\n".join(lines) + "\n")
    print(f"Config version: {CONFIG_VERSION}")
