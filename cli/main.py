"""The entry point."""

import sys


def main() -> None:
    args = sys.argv[1:]
    # An agent waits for its hook at every turn, so that verb skips the loading of all the others.
    if args[:1] == ["hook"] and "--help" not in args:
        from bellpull.watcher import hook

        return hook.main(args[1:])

    from bellpull.cli.app import execute

    sys.exit(execute(args))
