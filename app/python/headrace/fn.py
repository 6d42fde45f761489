"""The built-ins of map and filter. The engine compiles a function's calls of them, so Python never makes those."""

import os
from dataclasses import dataclass
from typing import Any, NoReturn

from headrace.errors import Error
from headrace.lib._engine import builtins as _builtins

_NAMES = [name for name, _, _ in _builtins()]


@dataclass(frozen=True)
class _Builtin:
    __name__: str

    def __call__(self, *_values: Any, **_named: Any) -> NoReturn:
        raise Error(f"headrace.fn.{self.__name__} works only inside a function that is given to map or filter.")


def epoch() -> int:
    """It works in a Python node too."""
    if "HEADRACE_EPOCH" not in os.environ:
        raise Error("headrace.fn.epoch works only inside a function that a pipeline runs.")
    os.environ["HEADRACE_READ_EPOCH"] = "1"  # so that the check knows that the node varies
    return int(os.environ["HEADRACE_EPOCH"])


def __getattr__(name: str) -> _Builtin:
    if name not in _NAMES:
        raise AttributeError(f"headrace.fn has no {name}. `headrace nodes --functions` lists what there is.")
    return _Builtin(name)


def __dir__() -> list[str]:
    return _NAMES
