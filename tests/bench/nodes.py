"""Shorthand for the nodes of the benchmarks' pipelines."""

import json
from collections.abc import Mapping

KIB = 1 << 10
MIB = 1 << 20

Node = Mapping[str, object]


def chain(**nodes: Node) -> str:
    """The lines under `nodes:`. A stage that names no input reads the node before it."""
    lines = []
    before = ""
    for name, node in nodes.items():
        reads = node["type"] not in SOURCES and "input" not in node and "inputs" not in node
        lines.append(f"{name}: {json.dumps({**node, 'input': before} if reads else node)}")
        before = name
    return "\n".join(lines)


SOURCES = {"simulated", "range", "image_folder", "list_files", "text_lines", "csv", "npy", "coco", "yolo"}


def node(kind: str, **parameters: object) -> Node:
    return {"type": kind, **parameters}


def storage(count: int, read_ms: float = 0, open_ms: float = 0, size: int = 0) -> Node:
    return node("simulated", count=count, open_ms=open_ms, read_ms=read_ms, bytes=size)


def numbers(count: int) -> Node:
    return node("range", stop=count)


def function(*statements: str, takes: str = "value", calls: int | str = "auto") -> Node:
    body = "".join(f"    {statement}\n" for statement in statements)
    return node("map", num_parallel_calls=calls, fn=f"def transform({takes}):\n{body}")


def work(action: str, calls: int | str = "auto") -> Node:
    return function(action, "return value", calls=calls)


def batch(size: int) -> Node:
    return node("batch", batch_size=size)


def shuffle(size: int | str) -> Node:
    return node("shuffle", buffer_size=size)


def train(step_ms: float = 0, epochs: int = 1) -> Node:
    return node("consumer", step_ms=step_ms, epochs=epochs)


PHOTOS = node("image_folder", path="photos")
PREFETCH = node("prefetch")
CACHE = node("cache")
