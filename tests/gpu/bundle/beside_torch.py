"""Hands batches to PyTorch through DLPack: beside_torch.py DEVICE PIPELINE SAME_PIPELINE_ON_THE_CPU."""

import ctypes
import sys
from pathlib import Path
from typing import Any

import torch

CAPSULE_NAME = b"dltensor"  # a capsule does not copy its name
LEGACY_STREAM = 1
Take = ctypes.CFUNCTYPE(None, ctypes.c_void_p)

feed = ctypes.CDLL(str(Path(__file__).with_name("libheadrace_dlpack_feed.so"))).headrace_feed
feed.argtypes = [ctypes.c_char_p, ctypes.c_ssize_t, Take]
feed.restype = ctypes.c_bool
new_capsule = ctypes.pythonapi.PyCapsule_New
new_capsule.argtypes = [ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p]
new_capsule.restype = ctypes.py_object


def sums(path: str, device: str, stream: int, slow: bool = False) -> list[int]:
    """A slow reader queues each read behind a long kernel, and drops the batch at once."""
    found: list[Any] = []

    def take(managed: int) -> None:
        batch = torch.utils.dlpack.from_dlpack(new_capsule(managed, CAPSULE_NAME, None))
        assert batch.device.type == device
        if slow:
            torch.cuda._sleep(50_000_000)
        found.append(batch.sum(dtype=torch.int64))

    if not feed(path.encode(), stream, Take(take)):
        sys.exit("the pipeline failed")
    return [int(each) for each in found]


def main() -> None:
    device, path, on_cpu = sys.argv[1:]
    expected = sums(on_cpu, "cpu", LEGACY_STREAM)
    runs = {"the default stream": sums(path, device, LEGACY_STREAM)}
    if device == "cuda":
        stream = torch.cuda.Stream()
        with torch.cuda.stream(stream):
            runs["a slow side stream"] = sums(path, device, stream.cuda_stream, slow=True)
    for name, found in runs.items():
        if found != expected or not found:
            sys.exit(f"on {name}, the batches add up to {found}, not {expected}")
    print(f"{len(expected)} batches reach PyTorch intact on {' and on '.join(runs)}")


main()
