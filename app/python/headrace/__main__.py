"""The `headrace` command, which the package carries."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    os.environ.setdefault("HEADRACE_PYTHON", sys.executable)  # Python nodes run in this environment
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and exec would pass that on
    os.execv(Path(__file__).parent / "bin" / "headrace", ["headrace", *sys.argv[1:]])


if __name__ == "__main__":
    main()
