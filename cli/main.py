"""The entry point."""

import sys


def main() -> None:
    from bellpull.cli.app import run

    sys.exit(run(sys.argv[1:]))
