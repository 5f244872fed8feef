"""The command `kernlib`."""

import signal
import sys

from ._kernlib import run_command


def main() -> int:
    # Python's handler would only take note of Ctrl-C until the command has ended.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return run_command(sys.argv)
