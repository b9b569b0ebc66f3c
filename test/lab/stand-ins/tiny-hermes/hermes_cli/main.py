"""The few commands of the stand-in. It imports little, because a quick start is its whole purpose."""

import os
import sys

from hermes_cli import __version__, config, gateway


def profile_home(profile):
    root = os.environ.get("HERMES_HOME") or os.path.expanduser("~/.hermes")
    profile = profile or config.read(f"{root}/active_profile").strip() or "default"
    if profile == "default":
        return root
    if not os.path.isdir(f"{root}/profiles/{profile}"):
        sys.exit(f"Error: Profile '{profile}' does not exist.")
    return f"{root}/profiles/{profile}"


def main():
    args, profile = sys.argv[1:], None
    if len(args) > 1 and args[0] in ("-p", "--profile"):
        profile, args = args[1], args[2:]

    if args == ["--version"]:
        print(f"Hermes Agent v{__version__} (2026.7.20)")
    elif args in (["gateway", "run"], ["gateway", "run", "--external-supervisor"]):
        sys.exit(gateway.run(profile_home(profile)))
    elif args == ["config", "migrate"]:
        config.migrate(profile_home(profile))
    else:
        print(f"hermes: the stand-in has no command {' '.join(args)!r}", file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main()
