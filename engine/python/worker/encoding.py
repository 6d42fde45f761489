"""Between Python's values and the engine's fields."""

import sys
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from .errors import Refusal
    from .wire import ELEMENT, LAYOUT, NUMBERS, Reply, counted, text_of

MOST_AXES = 8
TYPES: dict[Any, str] = {
    np.dtype(name): name for name in "bool uint8 int8 int16 uint16 int32 int64 float16 float32 float64".split()
}


def decoded(name: str, value: Any) -> Any:
    if not isinstance(value, bytes):
        return [decoded(name, item) for item in value]
    try:
        return value.decode()
    except UnicodeDecodeError as error:
        raise Refusal(
            f"{name} is not UTF-8 text: byte {error.start} is {value[error.start]:#04x}. To decode it yourself, write "
            f"the parameter as `{name}: bytes`."
        ) from None


def plain_type(value: Any) -> type | None:
    """The type of a Python scalar, or of the first in nested lists. `list` if there is none; None for arrays."""
    while type(value) in (list, tuple):
        if not value:
            return list
        value = value[0]
    return type(value) if type(value) in (bool, int, float, str, bytes, bytearray) else None


def is_mapping(value: Any) -> bool:
    return hasattr(value, "keys") and isinstance(value, Mapping)  # the first test is much the quicker


def flattened(value: Any, name: str = "") -> Iterator[tuple[Any, Any]]:
    """A nested dict's values, under names such as target.boxes."""
    if not is_mapping(value):
        yield name, value
        return
    for key, item in value.items():
        yield from flattened(item, f"{name}.{key}" if name else key)


def cast(name: str, array: Any, dtype: str) -> Any:
    if dtype == "bfloat16":
        bits = np.where(np.isnan(array), np.nan, array).astype(np.float32).reshape(-1).view(np.uint32)
        return ((bits + 0x7FFF + (bits >> 16 & 1)) >> 16).astype(np.uint16).reshape(array.shape)
    converted = array.astype(dtype)
    if converted.dtype.kind != "f" and not np.can_cast(array.dtype, dtype):
        lost = array[(converted != array) | ((converted < 0) != (array < 0))]
        if lost.size:
            raise Refusal(f"{name} holds {lost.flat[0]}, which does not fit in {dtype}.")
    return converted


class Encoder:
    """Turns what the function gave into records, with the types that the check promised."""

    def __init__(self, reply: Reply, terms: Mapping[str, Any]) -> None:
        self.reply = reply
        self.expected: dict[str, tuple[str, list[int]]] = terms["expected"]
        self.declared: bool = terms["declared"]

    def add(self, fields: Mapping[Any, Any], whole: bool) -> None:
        layout: list[Any] = [whole]
        parts: list[Any] = []
        for name, value in flattened(fields) if any(map(is_mapping, fields.values())) else fields.items():
            dtype, array = self.tensor(name, value)
            layout.append((name, dtype, array.ndim))
            if array.ndim:
                parts.append(NUMBERS[array.ndim].pack(*array.shape))
            if dtype == "bytes":
                parts += [self.bytes_of(name, item) for item in array.flat]
            else:
                parts.append(array if array.flags.c_contiguous else array.copy())
        if layout != self.reply.layout:
            if len(layout) == 1 or not all(isinstance(name, str) and name for name, _, _ in layout[1:]):
                raise Refusal(f"the dict needs fields with names as its keys, but has {list(fields)!r:.200}.")
            described = [text_of(name) + text_of(dtype) + NUMBERS[1].pack(rank) for name, dtype, rank in layout[1:]]
            self.reply.add(LAYOUT, [NUMBERS[2].pack(whole, len(described)), *described])
            self.reply.layout = layout
        self.reply.add(ELEMENT, parts, steps=1)

    def add_alike(self, last: Any, items: list[Any]) -> bool:
        """Adds tuples or dicts a column at a time, if they have the last one's layout and numbers of one shape."""
        layout, is_dict = self.reply.layout[1:], type(last) is dict
        if not all(type(each) is type(last) and (not is_dict or list(each) == list(last)) for each in items):
            return False
        if set(map(len, items)) != {len(layout)}:
            return False
        parts = [np.full(len(items), ELEMENT, np.int64)]
        for (name, dtype, rank), column in zip(layout, zip(*(map(dict.values, items) if is_dict else items))):  # noqa: B905
            try:
                is_torch = type(column[0]).__module__ == "torch"
                found, array = self.tensor(name, sys.modules["torch"].stack(column) if is_torch else column)
            except Exception:
                return False
            if found != dtype or dtype == "bytes" or array.ndim != rank + 1:
                return False
            parts += [np.tile(np.int64(array.shape[1:]), (len(items), 1)), array]
        records = np.hstack([np.ascontiguousarray(part).reshape(len(items), -1).view(np.uint8) for part in parts])
        self.reply.add(ELEMENT, [records.reshape(-1)[8:]], steps=len(items))
        return True

    @staticmethod
    def bytes_of(name: str, item: Any) -> bytes:
        if isinstance(item, str):
            try:
                return counted(item.encode(errors="surrogateescape"))
            except UnicodeError as error:
                raise Refusal(f"{name} is text that cannot be stored: {error}.") from None
        if isinstance(item, (bytes, bytearray)):
            return counted(bytes(item))
        raise Refusal(
            f"{name} holds {item!r:.80} ({type(item).__name__}), but a field is a number, a text, or an array "
            "or list of one of those."
        )

    def tensor(self, name: str, value: Any) -> tuple[str, Any]:
        wanted, sizes = self.expected.get(name, ("", []))
        if type(value) is np.ndarray and TYPES.get(value.dtype) == wanted != "bool" and value.ndim <= MOST_AXES:
            return wanted, value
        plain = plain_type(value)
        try:
            array = np.asarray(value, dtype=object if plain in (str, bytes) else None)
        except Exception as error:
            raise Refusal(f"{name} cannot be made an array: {str(error).rstrip('.')}.") from None
        found = TYPES.get(array.dtype)
        if found == "bool":  # Pillow's hold 255 for true
            array = np.asarray(array.view(np.uint8) != 0)
        if found != wanted:
            found, array = self.converted(name, array, plain, wanted)
        if plain is list and wanted and array.ndim < len(sizes):
            array = array.reshape([*array.shape, *(max(size, 0) for size in sizes[array.ndim :])])
        if array.ndim > MOST_AXES:
            raise Refusal(f"{name} has {array.ndim} axes: the limit is {MOST_AXES}.")
        return found or "", array

    def converted(self, name: str, array: Any, plain: type | None, wanted: str) -> tuple[str, Any]:
        """Leaves a type that cannot become the wanted one, for the engine to refuse."""
        kind = array.dtype.kind
        if plain is list and array.size == 0:
            self.reply.guessed |= not wanted
            return (wanted, array) if wanted == "bytes" else (wanted or "int64", cast(name, array, wanted or "int64"))
        if kind in "SU" and plain is not None:
            raise Refusal(f"{name} is a list that mixes numbers and text.")
        if kind in "OSU" or (kind == "T" and plain is None):
            return "bytes", array
        if kind not in "biuf" or array.dtype.itemsize > 8:
            raise Refusal(f"{name} is {array.dtype}, which no field can be. Convert it with astype().")
        own = TYPES.get(array.dtype.newbyteorder("="), "int64")
        may_adopt = self.declared or (plain is not None and kind != "f")
        if may_adopt and wanted not in ("", "bytes") and (kind != "f" or "float" in wanted):
            own = wanted
        return own, array if TYPES.get(array.dtype) == own else cast(name, array, own)
