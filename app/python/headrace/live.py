"""Python objects that a pipeline is given as they are, and that its workers get as pickles."""

import functools
import os
import pickle
import sys
import weakref
from pathlib import Path
from typing import Any

from headrace.errors import PipelineError


class Live:
    """A callable as it was when it was handed over."""

    def __init__(self, value: Any, place: str, title: str = "") -> None:
        import cloudpickle

        self.title = title or getattr(value, "__name__", type(value).__name__).strip("<>")
        self._module = getattr(value, "__module__", None) or "__main__"
        self._path = getattr(value, "__qualname__", "")
        found = functools.reduce(
            lambda owner, name: getattr(owner, name, None), self._path.split("."), sys.modules.get(self._module)
        )
        self.is_importable = self._module != "__main__" and found is value
        try:
            self.pickled = pickle.dumps([os.path.abspath(each) for each in sys.path]) + cloudpickle.dumps(value)
        except Exception as error:
            raise PipelineError(
                f"{place}: {self.title} cannot be sent to a worker process: {error}. Open files and connections at "
                "their first use, not in __init__.",
                "invalid-function",
            ) from error

    def name_from(self, folder: Path) -> str:
        """How a pipeline file in this folder names it, if it is importable."""
        file = getattr(sys.modules[self._module], "__file__", None) or ""
        is_own = file.endswith(f"/{self._module}.py") and "-packages/" not in file
        is_own = is_own and self._module not in sys.stdlib_module_names and Path(file).parent != folder
        return f"{os.path.relpath(file, folder) if is_own else self._module}:{self._path}"


class SharedPickle:
    """A pickle in memory that this process's children can open. It leaves no file behind."""

    def __init__(self, live: Live) -> None:
        descriptor = os.memfd_create("headrace")
        weakref.finalize(self, os.close, descriptor)
        self.path = f"/proc/{os.getpid()}/fd/{descriptor}"
        Path(self.path).write_bytes(live.pickled)
