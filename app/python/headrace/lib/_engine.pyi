from collections.abc import Callable
from typing import Any, Literal, TypedDict

version: str

def is_forked() -> bool: ...

class Tensor:
    @property
    def dtype(self) -> str: ...
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def on_gpu(self) -> bool: ...
    def texts(self) -> list[bytes]: ...
    def capsule(self) -> object: ...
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
    epoch: int
    in_all: int
    @property
    def in_epoch(self) -> int: ...

class Shard(TypedDict):
    id: str
    count: int
    count_is_auto: bool
    index_is_auto: bool
    by_is_stated: bool
    even: Literal["off", "drop", "pad"]

class Facts(TypedDict):
    warnings: list[str]
    classes: list[str]
    shards: list[Shard]
    count: int | None
    endless: bool
    may_fall_short: bool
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
    ) -> None: ...
    def facts(self) -> Facts: ...
    def begin_epoch(self, start: Progress, /) -> None: ...
    def start_over(self) -> None: ...
    def next(self, convert: Callable[[Tensor], Any], /) -> dict[str, Any] | None: ...
    def end_epoch(self) -> None: ...
    def close(self) -> None: ...
    def progress(self) -> Progress: ...
    def save(self, progress: Progress, /) -> str: ...
    def restore(self, checkpoint: str, ignore_file_times: bool, /) -> Progress: ...
    def report(self) -> str: ...
    def skipped(self) -> tuple[int, list[str]]: ...
