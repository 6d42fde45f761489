"""load()'s arguments, in the forms that the engine takes."""

import contextlib
import json
import operator
import os
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from headrace.lib._engine import parse_size

StrPath = str | os.PathLike[str]
Function = Callable[..., Any] | str


def whole_number(name: str, value: Any, least: int, most: int) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"{name} must be a whole number, not {value!r}.")
    number = operator.index(value)
    if not least <= number <= most:
        raise ValueError(f"{name} must be from {least} to {most}, not {number}.")
    return number


def bytes_of(size: float | str) -> int:
    """A memory budget, as a number or as --memory-budget takes it: 512MiB, 1.5 GB, 2g."""
    if count := parse_size(str(size).strip()):
        return count
    raise ValueError(f"memory_budget must be a number of bytes, or a size such as '512MiB', not {size!r}.")


def plain(value: Any) -> Any:
    if isinstance(value, bytes | os.PathLike):
        return os.fsdecode(value)
    if hasattr(value, "tolist"):  # any framework's arrays and scalars
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, range):
        return list(value)
    raise TypeError(f"set and nodes take text, paths, numbers, lists and dicts, not {value!r}.")


def overrides_of(settings: Mapping[str, Any]) -> dict[bytes, bytes]:
    """The settings as text, as they would be written after --set."""

    def written(value: Any) -> bytes:
        if isinstance(value, str | bytes | os.PathLike):
            return os.fsencode(value)
        return os.fsencode(json.dumps(value, default=plain, ensure_ascii=False))

    if not isinstance(settings, Mapping):
        raise TypeError(f"set must be a dict from names to values, not {settings!r}.")
    return {name.encode(): written(value) for name, value in settings.items()}


@contextlib.contextmanager
def in_folder(folder: str) -> Iterator[None]:
    """Paths among the settings start from the folder in which they were given, if it is still there."""
    current = os.getcwd()
    moves = folder != current and os.path.isdir(folder)
    if moves:
        os.chdir(folder)
    try:
        yield
    finally:
        if moves:
            os.chdir(current)
