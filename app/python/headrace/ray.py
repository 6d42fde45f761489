"""A pipeline as a Ray Data dataset, so that its work spreads over a cluster."""

import functools
import math
import os
import warnings
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from headrace.errors import PipelineWarning
from headrace.loader import Batch, load
from headrace.settings import StrPath, in_folder, whole_number

if TYPE_CHECKING:
    from ray.data import Dataset

    from headrace.lib._engine import Facts

_BLOCK_BYTES = 32 << 20
_BLOCK_ELEMENTS = 1 << 16


def read(
    path: StrPath,
    *,
    shards: int | None = None,
    set: Mapping[str, Any] | None = None,
    node: str | None = None,
    seed: int | None = None,
    epoch: int = 0,
    threads: int = 1,
    memory_budget: float | str | None = None,
    allow_python: bool = False,
    **read_options: Any,
) -> "Dataset":
    """One epoch of a pipeline, with a read task for each share of its `shard` node. Nothing is padded or dropped.

    A row is one element, or one row of a batch. Every node of the cluster needs this package, and must find the
    pipeline file and its data at the same paths.

    Args:
        shards: How many tasks. The default is the shard's count, or where that is auto, enough to fill the cluster.
        epoch: Whose order and draws to give.
        threads: The cores that each task reserves and computes on.
        read_options: For ray.data.read_datasource, such as concurrency. The others are as for headrace.load().
    """
    import ray.data

    file = os.fsdecode(path)
    file = file if "://" in file else os.path.abspath(file)
    whole_number("epoch", epoch, 0, 2**62)
    options: dict[str, Any] = {
        "node": node,
        "seed": seed,
        "threads": threads,
        "memory_budget": memory_budget,
        "allow_python": allow_python,
    }
    with load(file, set=set, **options) as loader:  # so that a mistake is raised here, and once
        facts = loader._facts
    if facts["endless"]:
        raise ValueError(f"{file} never ends, and a dataset must. Choose a node before its repeat.")
    if shards is not None:
        shards = whole_number("shards", shards, 1, 10**6)
    shares = _shares(file, facts, shards, threads)
    tasks = [
        functools.partial(_blocks, file, os.getcwd(), {**(set or {}), **share}, options, epoch, facts["batched"])
        for share in shares
    ]
    read_options.setdefault("num_cpus", threads)
    return ray.data.read_datasource(_datasource(tasks), override_num_blocks=len(tasks), **read_options)


def _shares(file: str, facts: "Facts", wanted: int | None, threads: int) -> list[dict[str, Any]]:
    """The settings that make each task one rank."""
    import ray

    shards = [shard for shard in facts["shards"] if shard["index_is_auto"]]
    if not shards:
        advice = f"{file} has no shard whose index is auto, so one task reads it all. Add one before any costly map."
        if wanted is None:
            warnings.warn(PipelineWarning(advice, "same-elements"), stacklevel=3)
        elif wanted > 1:
            raise ValueError(advice)
        return [{}]
    count = wanted or next((shard["count"] for shard in shards if not shard["count_is_auto"]), None)
    if count is None:
        if not ray.is_initialized():
            ray.init()
        count = max(1, math.floor(ray.cluster_resources().get("CPU", 1) / threads))
    common: dict[str, Any] = {}
    for shard in shards:
        common |= {f"{shard['id']}.count": count, f"{shard['id']}.even": "off"}
        if not shard["by_is_stated"] and not facts["zipped"]:  # tasks need not keep in step, but a zip's inputs must
            common[f"{shard['id']}.by"] = "files"
    return [common | {f"{shard['id']}.index": index for shard in shards} for index in range(count)]


def _datasource(tasks: list[Any]) -> Any:
    from ray.data import Datasource, ReadTask
    from ray.data.block import BlockMetadata

    class Headrace(Datasource):  # type: ignore[misc]
        def estimate_inmemory_data_size(self) -> None:
            return None

        def get_read_tasks(self, parallelism: int, *_others: Any, **_named: Any) -> list[Any]:
            unknown = BlockMetadata(num_rows=None, size_bytes=None, input_files=None, exec_stats=None)
            return [ReadTask(task, unknown) for task in tasks]

    return Headrace()


def _blocks(
    file: str, folder: str, settings: dict[str, Any], options: dict[str, Any], epoch: int, batched: bool
) -> Iterator[Any]:
    """One task."""
    with warnings.catch_warnings(), in_folder(folder):
        warnings.simplefilter("ignore", PipelineWarning)  # read() has given them
        loader = load(file, set=settings, **options)
    loader._warned.update(line for _, line in loader._facts["warnings"])
    with loader:
        loader.set_epoch(epoch)
        elements: list[Batch] = []
        size = 0
        for element in loader:
            elements.append(element)
            size += sum(map(_size_of, element.values()))
            if size >= _BLOCK_BYTES or len(elements) == _BLOCK_ELEMENTS:
                yield _block_of(elements, batched)
                elements, size = [], 0
        if elements:
            yield _block_of(elements, batched)


def _size_of(value: Any) -> int:
    if isinstance(value, bytes):
        return len(value)
    return sum(map(len, value.flat)) if value.dtype == object else int(value.nbytes)


def _block_of(elements: list[Batch], batched: bool) -> Any:
    from ray.data.block import BlockAccessor

    columns = {name: _column_of([element[name] for element in elements], batched) for name in elements[0]}
    if len({len(column) for column in columns.values()}) > 1:  # a map after the batch has changed its first axis
        return _block_of(elements, batched=False)
    return BlockAccessor.batch_to_block(columns)


def _column_of(values: list[Any], batched: bool) -> Any:
    import numpy

    if isinstance(values[0], bytes):
        return numpy.array(values, dtype=object)
    if values[0].dtype.name == "bfloat16":  # which Arrow lacks
        values = [value.astype(numpy.float32) for value in values]
    if not batched or values[0].ndim == 0:
        values = [value[numpy.newaxis] for value in values]
    if len({value.shape[1:] for value in values}) == 1:
        return numpy.concatenate(values)
    return numpy.fromiter((row for value in values for row in value), dtype=object)
