from collections.abc import Callable
from typing import Any, Literal, TypedDict

version: str

def is_forked() -> bool: ...
def launched_rank() -> tuple[int, int] | None: ...
def choose_gpu(ordinal: int | None) -> None: ...

# Types, their help and their parameters. A parameter has its name, ParameterType, help, words, and default or None.
def node_types() -> list[tuple[str, str, list[tuple[str, int, str, list[str], str | None]]]]: ...
def builtins() -> list[tuple[str, str, str]]: ...  # names, parameters and help
def syntax_error(function: str, /) -> tuple[int, str] | None: ...  # its line and message

# A file's types by node, its wires, its `output` and its variables' names.
def outline(text: str, path: str, /) -> tuple[dict[str, str], list[tuple[str, str]], str, list[str]]: ...

# A file's text with the sections of some JSON added, as it would be saved at `new_path`.
def merged(text: str, path: str, additions: str, new_path: str, /) -> str: ...

class Tensor:
    @property
    def dtype(self) -> str: ...
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def on_gpu(self) -> bool: ...
    def texts(self) -> list[bytes]: ...
    def lend(self, stream: int = -1) -> object: ...
    def rows(self, first: int, count: int, /) -> Tensor: ...
    def on_host(self) -> Tensor: ...
    def __buffer__(self, flags: int, /) -> memoryview: ...
    def __dlpack_device__(self) -> tuple[int, int]: ...
    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object: ...

class Progress:
    in_epoch: int
    in_all: int
    @property
    def epoch(self) -> int: ...
    @property
    def legs(self) -> int: ...  # parts of the epoch that had other ranks or another batch size
    def copy(self) -> Progress: ...
    def start_of(self, epoch: int, /) -> Progress: ...

class Shard(TypedDict):
    id: str
    count: int
    count_is_auto: bool
    index_is_auto: bool
    by_is_stated: bool
    even: Literal["off", "drop", "pad", "steps"]

class Facts(TypedDict):
    warnings: list[tuple[str, str]]  # codes and messages
    classes: list[str]
    shards: list[Shard]
    count: int | None
    endless: bool
    may_fall_short: bool
    uses_gpu: bool
    drops_remainder: bool
    ends_in_batch: bool
    zipped: bool
    batched: bool
    inexact_node: str

class Session:
    def __init__(
        self,
        path: bytes,
        overrides: dict[bytes, bytes],
        node: str,
        seed: int | None,
        threads: int,
        memory_budget: int,
        allow_python: bool,
        python: bytes,
        watch: bool,
        takes_gpu_tensors: bool,
        alignment: int,
        rank: tuple[int, int] | None,
        local_ranks: int,
        evens_steps: bool,
        text: str | None,
        places: dict[str, list[str]],
        live: dict[str, str],
    ) -> None: ...
    def facts(self) -> Facts: ...
    def begin_epoch(self, start: Progress, /) -> None: ...
    def seek(self, position: int, /) -> None: ...
    def at_end(self, seconds: float, /) -> bool | None: ...
    def next(self, convert: Callable[[Tensor], Any], /) -> dict[str, Any] | None: ...
    def end_epoch(self) -> None: ...
    def close(self) -> None: ...
    def progress(self) -> Progress: ...
    def save(self, progress: Progress, /) -> str: ...
    def restore(self, checkpoint: str, ignore_file_times: bool, /) -> Progress: ...
    def report(self) -> str: ...
    def skipped(self) -> tuple[int, list[str]]: ...
