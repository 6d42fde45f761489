"""The program of a worker process, which runs the function of one Python node.

The engine holds these files as one text, in the order that CMakeLists.txt gives. So they share their names, and import
one another only for the type checker.
"""

from __future__ import annotations

import sys

try:
    import numpy  # noqa: F401
except ModuleNotFoundError as missing:
    if missing.name != "numpy":
        raise
    sys.exit(86)  # kNoNumPyStatus in pool.cpp, which words the error
