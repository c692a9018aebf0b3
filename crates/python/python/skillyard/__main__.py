"""The `skillyard` command: the client, without the server."""

import signal
import sys
import sysconfig
from pathlib import Path

from . import _native


def main() -> int:
    # Python's handler would only note Ctrl-C for when the command has returned.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    program = Path(sys.argv[0]).absolute()
    if program.suffix == ".py":
        program = Path(sysconfig.get_path("scripts"), "skillyard")
    return _native.main(["skillyard", *sys.argv[1:]], program)


if __name__ == "__main__":
    sys.exit(main())
