"""The `warpwise` script: starts the program that is installed inside the package."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    # Python ignores these, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    program = str(Path(__file__).parent / "bin" / "warpwise")
    if not os.path.exists(program):
        print("warpwise: this package was built without the command (WARPWISE_COMMAND=OFF)", file=sys.stderr)
        sys.exit(2)
    os.execv(program, [program, *sys.argv[1:]])
