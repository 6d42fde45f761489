"""The shared memory of requests and replies, as message.h describes it."""

import math
import mmap
import os
import struct
from collections.abc import Sequence
from typing import Any

import numpy as np

SOCKET, REQUESTS, REPLIES, CRASH_LOG = 3, 4, 5, 6
LOAD, MAP, RESTART, READ, SKIP = range(5)
INTERFACE, LAYOUT, ELEMENT, FAILURE, LAST_FAILURE, END, FATAL_FAILURE, DONE = range(8)
EACH, FLAT, FILTER, ITEM, LENGTH = range(5)  # Mode in calls.h
NUMBERS = [struct.Struct(f"{count}q") for count in range(66)]
USAGE = struct.Struct("ddqq")
HEADER_BYTES = NUMBERS[2].size + USAGE.size
SEEDS = struct.Struct("QII")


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
