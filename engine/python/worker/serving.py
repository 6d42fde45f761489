"""Answers the engine's requests."""

import contextlib
import faulthandler
import functools
import gc
import inspect
import json
import os
import signal
import sys
import time
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from .encoding import Encoder, decoded
    from .errors import Refusal, explain, may_want_text
    from .loading import find_function, own_files, unpickled
    from .seeding import Generators
    from .wire import (
        CRASH_LOG,
        DONE,
        END,
        FAILURE,
        FATAL_FAILURE,
        FILTER,
        FLAT,
        INTERFACE,
        ITEM,
        LAST_FAILURE,
        LENGTH,
        LOAD,
        MAP,
        NUMBERS,
        READ,
        REPLIES,
        REQUESTS,
        RESTART,
        SEEDS,
        SKIP,
        SOCKET,
        USAGE,
        Reply,
        Request,
        counted,
        text_of,
    )

MISTAKES = {ImportError: "missing-library", ModuleNotFoundError: "missing-library", NameError: "invalid-function"}

TEXT_ANNOTATIONS = (str(str), "str", "list[str]", "typing.List[str]")
READ_SECONDS = 0.004
READ_BYTES = 2 << 20
SMALL_BYTES = 8 << 10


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
            self.add_item(first, encoder)
            is_small = self.reply.memory.tell() - start < SMALL_BYTES
            rest = list(items) if is_small and type(first) in (tuple, dict) else items
            if not (isinstance(rest, list) and encoder.add_alike(first, rest)):
                for item in rest:
                    self.add_item(item, encoder)
            if not self.generators.were_used():
                self.reply.drew = self.terms["probing"] and "HEADRACE_READ_EPOCH" in os.environ
                return True
        self.is_seeding = True
        self.reply.begin()
        return False

    def add_item(self, item: Any, encoder: Encoder) -> None:
        encoder.add(self.named(item, "gave", [], "value"), whole=True)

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
            return self.add_item(result, encoder)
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
