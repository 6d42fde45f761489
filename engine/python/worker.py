"""The program of a worker process, which runs the function of one Python node.

The engine holds it as text. message.h describes what the two say to each other.
"""

from __future__ import annotations

import contextlib
import faulthandler
import functools
import gc
import importlib
import importlib.machinery
import inspect
import json
import math
import mmap
import os
import pickle
import re
import signal
import struct
import sys
import time
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

try:
    import numpy as np
except ModuleNotFoundError as missing:
    if missing.name != "numpy":
        raise
    sys.exit(86)  # kNoNumPyStatus in pool.cpp, which words the error

SOCKET, REQUESTS, REPLIES, CRASH_LOG = 3, 4, 5, 6
LOAD, MAP, RESTART, READ, SKIP = range(5)
INTERFACE, LAYOUT, ELEMENT, FAILURE, LAST_FAILURE, END, FATAL_FAILURE, DONE = range(8)
EACH, FLAT, FILTER, ITEM, LENGTH = range(5)  # Mode in calls.h
MISTAKES = {ImportError: "missing-library", ModuleNotFoundError: "missing-library", NameError: "invalid-function"}
NUMBERS = [struct.Struct(f"{count}q") for count in range(66)]
USAGE = struct.Struct("ddqq")
HEADER_BYTES = NUMBERS[2].size + USAGE.size
SEEDS = struct.Struct("QII")

MOST_AXES = 8
MOST_TRACEBACK_CHARACTERS = 8000
TEXT_ANNOTATIONS = (str(str), "str", "list[str]", "typing.List[str]")
READ_SECONDS = 0.004
READ_BYTES = 2 << 20
SMALL_BYTES = 8 << 10
TYPES: dict[Any, str] = {
    np.dtype(name): name for name in "bool uint8 int8 int16 uint16 int32 int64 float16 float32 float64".split()
}


class Refusal(Exception):
    """Something that the user's code did, which is reported without a traceback."""


def counted(data: bytes) -> bytes:
    return NUMBERS[1].pack(len(data)) + data


def text_of(text: str) -> bytes:
    return counted(text.encode(errors="backslashreplace"))


class Request:
    def __init__(self) -> None:
        self.memory = mmap.mmap(REQUESTS, 0)

    def begin(self, size: int) -> None:
        if size > len(self.memory):
            self.memory = mmap.mmap(REQUESTS, 0)
        self.memory.seek(0)

    def numbers(self, count: int) -> tuple[int, ...]:
        return NUMBERS[count].unpack(self.memory.read(8 * count))

    def data(self) -> bytes:
        return self.memory.read(self.numbers(1)[0])

    def tensor(self, dtype: str, rank: int) -> Any:
        """A copy, which the function may change or keep."""
        shape = self.numbers(rank)
        count = math.prod(shape)
        if dtype == "bytes":
            return np.array([self.data() for _ in range(count)], dtype=object).reshape(shape)
        stored = np.frombuffer(self.memory, "uint16" if dtype == "bfloat16" else dtype, count, self.memory.tell())
        self.memory.seek(stored.nbytes, os.SEEK_CUR)
        return ((stored.astype(np.uint32) << 16).view(np.float32) if dtype == "bfloat16" else stored.copy()).reshape(
            shape
        )

    def column(self, dtype: str, rank: int, count: int) -> Any:
        if self.numbers(1)[0]:
            return self.tensor(dtype, rank + 1)
        return [self.tensor(dtype, rank) if rank else self.tensor(dtype, 0)[()] for _ in range(count)]


class Reply:
    """Each record is there for the engine as soon as it is added, and so outlasts a crash."""

    def __init__(self) -> None:
        self.memory = mmap.mmap(REPLIES, 0)
        self.begin()

    def begin(self) -> None:
        self.memory.seek(HEADER_BYTES)
        self.steps = 0
        self.layout: list[Any] = []
        self.drew = self.guessed = False

    def add(self, kind: int, parts: Sequence[Any] = (), steps: int = 0) -> None:
        memory = self.memory
        for part in (NUMBERS[1].pack(kind), *parts):
            try:
                memory.write(part)
            except ValueError:
                memory.resize(len(memory) * 3 // 2 + memoryview(part).nbytes)
                memory.write(part)
        self.advance(steps)

    def advance(self, steps: int) -> None:
        self.steps += steps
        NUMBERS[2].pack_into(self.memory, 0, self.memory.tell(), self.steps)


class Generators:
    """Seeds the global random generators. One that is not imported costs nothing, and is seeded once it is."""

    def __init__(self) -> None:
        self.seeders: dict[str, Callable[[int], object]] = {}
        self.places = {"random": 0, "numpy.random": 1, "torch": 2}
        self.seeds: tuple[int, ...] = (0, 0, 0)
        for name in self.places.keys() & sys.modules.keys():
            self.adopt(name, sys.modules[name])
        sys.meta_path.insert(0, self)

    def adopt(self, name: str, module: Any) -> None:
        self.seeders[name] = module.default_generator.manual_seed if name == "torch" else module.seed
        self.seeders[name](self.seeds[self.places[name]])

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        spec: Any = importlib.machinery.PathFinder.find_spec(name, path) if name in self.places else None
        if spec is None or spec.loader is None:
            return None
        execute = spec.loader.exec_module

        def execute_and_adopt(module: Any) -> None:
            execute(module)
            self.adopt(name, module)

        spec.loader.exec_module = execute_and_adopt
        return spec

    def seed(self, seeds: tuple[int, ...]) -> None:
        self.seeds = seeds
        for name, seeder in self.seeders.items():
            seeder(seeds[self.places[name]])

    def were_used(self) -> bool:
        def draws() -> list[float]:
            return [float(sys.modules[n].rand(()) if n == "torch" else sys.modules[n].random()) for n in self.seeders]

        after_the_call = draws()
        self.seed(self.seeds)
        return after_the_call != draws()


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


def may_want_text(error: BaseException) -> bool:
    """Whether it is how Python or a tokenizer refuses bytes in place of a str."""
    refuses = isinstance(error, (TypeError, ValueError, AttributeError))
    return refuses and not {"str", "bytes"}.isdisjoint(re.findall(r"\w+", " ".join(map(str, error.args))))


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


def explain(error: BaseException, title: str) -> str:
    if isinstance(error, Refusal):
        return str(error)
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [
        frame for frame in report.stack if not frame.filename.startswith("<") and "/importlib/" not in frame.filename
    ]
    whole = "".join(report.format()).rstrip()
    if len(whole) > MOST_TRACEBACK_CHARACTERS:
        whole = f"{whole[: MOST_TRACEBACK_CHARACTERS // 2]}\n...\n{whole[-MOST_TRACEBACK_CHARACTERS // 2 :]}"
    if not report.stack and "\n" not in whole:
        return f"{title} raised {whole}"
    gist = next(line for line in report.format_exception_only() if not line.startswith(" ")).splitlines()[0]
    return f"{title} raised {gist:.300}\n{whole}"


def find_function(title: str, folder: str, remedy: str) -> tuple[Any, Any]:
    """The module and the function of `module:function` or `file.py:function`."""
    name, _, attributes = title.rpartition(":")
    if name == "__main__":
        raise Refusal(f"a worker cannot see the main program. Put {attributes} in a module, and name that.")
    started_in = os.getcwd()
    os.chdir(folder)
    sys.path[:] = [folder, *sys.path, started_in]
    file = os.path.abspath(os.path.expanduser(name)) if name.endswith(".py") else None
    if file:
        if not os.path.isfile(file):
            raise Refusal(f"the file {file} does not exist.")
        name = os.path.basename(file)[:-3]
        sys.path.insert(0, os.path.dirname(file))
    os.environ["HEADRACE_IMPORTING"] = name
    try:
        module = importlib.import_module(name)
    except ModuleNotFoundError as error:
        if f"{name}.".startswith(f"{error.name}."):
            raise Refusal(
                f"there is no module {error.name}, either in {folder} or installed for {sys.executable}."
            ) from None
        raise Refusal(f"{explain(error, f'importing {name}')}\nInstall it for {sys.executable}, or {remedy}") from None
    del os.environ["HEADRACE_IMPORTING"]
    file = file or os.path.join(folder, f"{name}.py")
    if os.path.isfile(file) and getattr(module, "__file__", None) != file and not hasattr(module, "__path__"):
        raise Refusal(f"Python has a module of its own called {name}, which hides {file}. Rename that file.")
    try:
        function = functools.reduce(getattr, attributes.split("."), module)
    except AttributeError:
        names = [key for key, value in vars(module).items() if inspect.isfunction(value) and value.__module__ == name]
        raise Refusal(f"{name} has no {attributes}. Its functions are: {', '.join(names[:20]) or 'none'}.") from None
    if not callable(function):
        raise Refusal(f"{title} is of type {type(function).__name__}, which cannot be called.")
    return module, function


def unpickled(file: str, folder: str) -> Any:
    """A live object, which follows the module path of the program that had it."""
    os.chdir(folder)
    if not os.path.isfile(file):
        raise Refusal(f"the file {file} does not exist.")
    with open(file, "rb") as stored:
        sys.path[:] = pickle.load(stored)
        return pickle.load(stored)


def own_files(module: Any) -> list[str]:
    """The function's module, and those of the others that are neither Python's nor installed."""
    standard = os.path.dirname(os.__file__) + os.sep
    files = [vars(each).get("__file__") for each in list(sys.modules.values()) if type(each) is type(os)]
    own = {file for file in files if file and not file.startswith(standard) and "-packages/" not in file}
    return sorted(file for file in own | {getattr(module, "__file__", None)} if file and os.path.isfile(file))


def seconds_queued() -> float:
    """How long this thread has waited for a core, where the kernel keeps count."""
    try:
        with open("/proc/thread-self/schedstat", "rb", buffering=0) as file:
            return int(file.read(80).split()[1]) * 1e-9
    except OSError:
        return 0


class Worker:
    def __init__(self) -> None:
        self.request = Request()
        self.reply = Reply()
        self.generators = Generators()
        self.terms_text = b""
        self.terms: dict[str, Any] = {}
        self.seeds: list[tuple[int, ...]] = []
        self.function: Any = None
        self.takes_rng = False
        self.text_parameters: set[str] = set()
        self.elements: Iterator[Any] = iter(())
        self.dataset: tuple[Any, Any] | None = None  # its arguments, and itself
        self.is_seeding = False

    def serve(self) -> None:
        commands = {LOAD: self.load, MAP: self.map, RESTART: self.restart, READ: self.read, SKIP: self.skip}
        while size := os.read(SOCKET, 8):
            self.request.begin(*NUMBERS[1].unpack(size))
            self.reply.begin()
            command, count = self.request.numbers(2)
            if (text := self.request.data()) != self.terms_text:
                self.terms_text, self.terms = text, json.loads(text.decode(errors="surrogateescape"))
                os.environ["HEADRACE_EPOCH"] = str(self.terms.get("epoch", 0))  # for headrace.fn.epoch()
            self.seeds = list(SEEDS.iter_unpack(self.request.data()))
            began, computed, queued = time.perf_counter(), time.process_time(), seconds_queued()
            commands[command](count)
            computed = time.process_time() - computed
            waited = max(0, time.perf_counter() - began - computed - (seconds_queued() - queued))
            USAGE.pack_into(self.reply.memory, NUMBERS[2].size, computed, waited, self.reply.drew, self.reply.guessed)
            os.write(SOCKET, b".")

    def fail(self, kind: int, error: BaseException, title: str = "", hint: str = "") -> None:
        message = text_of(explain(error, title or self.terms["callable"]) + hint)
        # These would fail every element, so they must not be skipped. Loading has no element to skip.
        code = MISTAKES.get(type(error)) if not title else None
        self.reply.add(*((FATAL_FAILURE, [text_of(code), message]) if code else (kind, [message])), steps=1)

    def load(self, _: object) -> None:
        title, folder = self.terms["callable"], self.terms["folder"]
        place = title.rpartition(":")[0]
        stored = self.terms["pickle"] or (os.path.join(folder, place) if place.endswith(".pickle") else "")
        try:
            if stored:
                module, function = None, unpickled(stored, folder)
            else:
                module, function = find_function(title, folder, self.terms["remedy"])
        except BaseException as error:
            self.fail(FAILURE, error, f"loading {title}" if stored else f"importing {place}")
            return
        try:
            parameters = list(inspect.signature(function).parameters.values())
        except (TypeError, ValueError):  # as for some that are written in C
            parameters = [inspect.Parameter("value", inspect.Parameter.POSITIONAL_ONLY)]
        unnamed = [each.name for each in parameters if each.kind == each.POSITIONAL_ONLY]
        named = [each for each in parameters if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]

        self.takes_rng = any(each.name == "rng" for each in named)
        self.text_parameters = {each.name for each in named if str(each.annotation) in TEXT_ANNOTATIONS}
        named = [each for each in named if each.name != "rng"]

        def by_position(**fields: Any) -> Any:
            return function(*[fields.pop(name) for name in unnamed if name in fields], **fields)

        self.function = by_position if unnamed else function
        files = own_files(module) + ([stored] if stored else [])
        parts = [NUMBERS[3].pack(any(each.kind == each.VAR_KEYWORD for each in parameters), len(named), len(files))]
        parts += [text_of(each.name) + NUMBERS[1].pack(each.default is each.empty) for each in named]
        self.reply.add(INTERFACE, parts + [counted(os.fsencode(file)) for file in files])

    def map(self, count: int) -> None:
        terms = self.terms
        keywords = [keyword for keyword, _, _ in terms["inputs"]]
        columns = [self.request.column(dtype, rank, count) for _, dtype, rank in terms["inputs"]]
        function = functools.partial(self.function, **terms["arguments"])
        encoder = Encoder(self.reply, terms)
        texts = [keyword for keyword, dtype, _ in terms["inputs"] if dtype == "bytes"]
        to_decode = [keyword for keyword in texts if keyword in self.text_parameters]
        mode = terms["mode"]
        if mode in (ITEM, LENGTH) and not self.make_dataset(count):
            return
        if mode == ITEM and not self.is_seeding and self.fetch_without_draws(columns[0], encoder):
            return
        for seed, *values in zip(self.seeds, *columns):  # noqa: B905 (Python 3.9 has no `strict`)
            self.generators.seed(seed)
            try:
                fields = dict(zip(keywords, values))  # noqa: B905
                for keyword in to_decode:
                    fields[keyword] = decoded(keyword, fields[keyword])
                if self.takes_rng:
                    fields["rng"] = np.random.default_rng(seed)
                self.call(function, fields, encoder)
            except BaseException as error:
                raw = [keyword for keyword in texts if keyword not in to_decode]
                hint = f"\n{raw[0]} came as bytes. To get text, write the parameter as `{raw[0]}: str`." if raw else ""
                self.fail(FAILURE, error, hint=hint if may_want_text(error) else "")
            if mode == FLAT:
                self.reply.add(DONE, steps=1)
        self.note_draws()

    def fetch_without_draws(self, positions: Any, encoder: Encoder) -> bool:
        """Seeding for each item costs more than many items do, so it starts only once one has drawn or failed."""
        assert self.dataset
        self.generators.seed(self.seeds[0])
        with contextlib.suppress(BaseException):
            items = (self.dataset[1][position] for position in positions.tolist())
            first, start = next(items), self.reply.memory.tell()
            encoder.add(self.named(first, "gave", [], "value"), whole=True)
            is_small = self.reply.memory.tell() - start < SMALL_BYTES
            rest = list(items) if is_small and type(first) in (tuple, dict) else items
            if not (isinstance(rest, list) and encoder.add_alike(first, rest)):
                for item in rest:
                    encoder.add(self.named(item, "gave", [], "value"), whole=True)
            if not self.generators.were_used():
                self.reply.drew = self.terms["probing"] and "HEADRACE_READ_EPOCH" in os.environ
                return True
        self.is_seeding = True
        self.reply.begin()
        return False

    def make_dataset(self, count: int) -> bool:
        """Every worker must make the same one, so any draws are the same in each. A failure fails all the items."""
        arguments = self.terms["arguments"]
        if self.dataset and self.dataset[0] == arguments:
            return True
        self.generators.seed((0, 0, 0))
        try:
            dataset = self.function(**arguments)
            if not (hasattr(dataset, "__len__") and hasattr(dataset, "__getitem__")):
                kind = type(dataset).__name__
                raise Refusal(f"{self.terms['callable']} returned a {kind}, which needs __len__ and __getitem__.")
        except BaseException as error:
            for _ in range(count):
                self.reply.add(FATAL_FAILURE, [text_of("invalid-function"), text_of(explain(error, "making it"))])
            return False
        self.dataset = arguments, dataset
        gc.freeze()  # or the collector would keep walking through it and all of PyTorch
        return True

    def call(self, function: Any, fields: dict[str, Any], encoder: Encoder) -> None:
        mode, replaced = self.terms["mode"], self.terms["replaced"]
        if self.dataset:
            dataset = self.dataset[1]
            result = {"length": len(dataset)} if mode == LENGTH else dataset[int(fields["index"])]
            return encoder.add(self.named(result, "gave", [], "value"), whole=True)
        result = function(**fields)
        names = [name for name in fields if name != "rng"]
        if mode == FILTER:
            if result is None or isinstance(result, (Mapping, tuple)):
                raise Refusal(f"{self.terms['callable']} returned {result!r:.80}, but a filter needs True or False.")
            encoder.add({"keep": bool(result)}, whole=True)
        elif mode == FLAT:
            if result is None or isinstance(result, Mapping):
                raise Refusal(f"{self.terms['callable']} returned {result!r:.80}, but it has to yield its elements.")
            for each in result:
                encoder.add(self.named(each, "yielded", names, replaced), whole=True)
        elif inspect.isgenerator(result):
            raise Refusal(f"{self.terms['callable']} yields. For any number of results, use python_flat_map.")
        elif replaced and result is not None and type(result) is not dict and not isinstance(result, (Mapping, tuple)):
            encoder.add({replaced: result}, whole=False)
        else:
            encoder.add(self.named(result, "returned", names), whole=True)

    def named(self, result: Any, verb: str, parameters: list[str], lone: str | None = None) -> Mapping[Any, Any]:
        """A result as fields. A tuple's parts take the names in `fields`, or its own, or else the parameters'."""
        given = self.terms["fields"]
        if type(result) is dict or isinstance(result, Mapping):
            return result
        if not isinstance(result, tuple) and not (isinstance(result, list) and len(given) > 1):
            if result is None or not (given or lone):
                raise Refusal(self.misreturned(verb, result))
            result, parameters = (result,), [lone or ""]
        names = given or getattr(result, "_fields", None) or (parameters if len(parameters) == len(result) else None)
        if names and len(names) != len(result):
            raise Refusal(f"fields has {len(names)} names, but {self.terms['callable']} {verb} {len(result)} values.")
        return dict(zip(names or (f"field_{place}" for place in range(len(result))), result))  # noqa: B905

    def note_draws(self) -> None:
        varies = self.takes_rng or "HEADRACE_READ_EPOCH" in os.environ
        self.reply.drew = self.terms["probing"] and (varies or self.generators.were_used())

    def misreturned(self, verb: str, result: Any) -> str:
        what = "None" if result is None else f"a value of type {type(result).__name__}"
        return f'{self.terms["callable"]} {verb} {what}, but fields have names. Give a dict, as in {{"image": x}}.'

    def restart(self, _: object) -> None:
        seed = self.seeds[0]

        def elements() -> Iterator[Any]:
            self.generators.seed(seed)
            extra = {"rng": np.random.default_rng(seed)} if self.takes_rng else {}
            made = self.function(**self.terms["arguments"], **extra)
            if made is None or isinstance(made, Mapping):
                raise Refusal(f"{self.terms['callable']} returned {made!r:.80}, but it has to yield its elements.")
            yield from made

        self.elements = elements()

    def read(self, count: int, keep: bool = True) -> None:
        encoder = Encoder(self.reply, self.terms)
        until = time.perf_counter() + READ_SECONDS
        for _ in range(count):
            try:
                element = next(self.elements)
            except StopIteration:
                return self.reply.add(END)
            except BaseException as error:
                return self.fail(LAST_FAILURE, error)
            try:
                if not keep:
                    self.reply.advance(1)
                else:
                    encoder.add(self.named(element, "yielded", []), whole=True)
            except Exception as error:
                self.fail(FAILURE, error)
            if keep and (time.perf_counter() > until or self.reply.memory.tell() > READ_BYTES):
                break
        self.note_draws()

    def skip(self, count: int) -> None:
        self.read(count, keep=False)


def main() -> None:
    for descriptor in (SOCKET, REQUESTS, REPLIES, CRASH_LOG):
        os.set_inheritable(descriptor, False)
    faulthandler.enable(CRASH_LOG, all_threads=False)
    faulthandler.register(signal.SIGUSR1, CRASH_LOG, all_threads=False)
    # Python would take the bytecode for current after an edit that keeps the file's size and second.
    sys.dont_write_bytecode = True
    try:
        Worker().serve()
    except ConnectionError:  # the engine has closed the socket
        pass


if __name__ == "__main__":
    main()
