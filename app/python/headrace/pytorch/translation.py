"""A DataLoader's data set, sampler and collate_fn as nodes."""

import contextlib
import glob
import itertools
import os
import random
import shutil
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch.utils import data

from headrace import sources
from headrace.errors import Error
from headrace.loader import Loader, LoadOptions
from headrace.pipeline import Pipeline, from_dataset
from headrace.pytorch import workers
from headrace.pytorch.tables import table
from headrace.pytorch.transforms import Form, Step, flattened, steps_of, title_of
from headrace.settings import StrPath

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from headrace.pytorch.verification import Verification

_MOST_FIELDS = 64
_DTYPES = {getattr(torch, name) for name in "bool uint8 int8 int16 uint16 int32 int64 float16 float32 float64".split()}


@contextlib.contextmanager
def draws_undone() -> Iterator[None]:
    """Looking at the user's data set must not change the draws of their program."""
    states = random.getstate(), np.random.get_state(), torch.get_rng_state()
    try:
        yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])
        torch.set_rng_state(states[2])


def parts_of(dataset: Any) -> tuple[list[Any], Any]:
    """The data sets inside any Subset and ConcatDataset, and each item's position among all of theirs."""
    if type(dataset) is data.Subset:
        parts, positions = parts_of(dataset.dataset)
        return parts, positions[np.asarray(dataset.indices, np.int64)]
    if type(dataset) is not data.ConcatDataset:
        return [dataset], np.arange(len(dataset))
    parts, every = [], []
    for inner, positions in map(parts_of, dataset.datasets):
        every.append(positions + sum(map(len, parts)))
        parts += inner
    return parts, np.concatenate(every)


def _is_plain_folder(dataset: Any) -> bool:
    """An ImageFolder, or a subclass that only lists its photos in its own way."""
    return (
        getattr(type(dataset).__getitem__, "__qualname__", "") == "DatasetFolder.__getitem__"
        and getattr(dataset.loader, "__module__", "") == "torchvision.datasets.folder"
        and dataset.target_transform is None
        and all(type(label) is int for _, label in dataset.samples)
    )


@dataclass
class Items:
    """How a data set's items are made. Their order is settled between `source` and `finish`."""

    source: Callable[[dict[str, Any]], Pipeline]  # given any more columns that the order needs
    finish: Callable[[Pipeline, Callable[[Pipeline], Pipeline]], Pipeline]  # given what makes batches
    rebuild: Callable[[dict[str, Any]], Any]
    steps: list[Step] = field(default_factory=list)
    python_steps: list[str] = field(default_factory=list)


def _photo_source(parts: list[Any], positions: Any) -> Callable[[dict[str, Any]], Pipeline]:
    samples = [sample for part in parts for sample in part.samples]
    paths = [os.fsencode(os.path.abspath(samples[position][0])) for position in positions]
    labels = [samples[position][1] for position in positions]

    def is_all_of(folder: Pipeline) -> bool:
        listing = folder.map('lambda path, label: {"path": path, "label": label}').batch(1 << 14)
        with contextlib.suppress(Error), listing.loader() as loader:
            found = [pair for batch in loader for pair in zip(batch["path"], batch["label"], strict=True)]
            return found == list(zip(paths, labels, strict=True))
        return False

    def source(columns: dict[str, Any]) -> Pipeline:
        if len(parts) == 1 and len(paths) == len(samples) and not columns:
            folder = sources.image_folder(os.path.abspath(parts[0].root), parts[0].classes, name="photos")
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                if is_all_of(folder):
                    return folder
        return table({"path": np.array(paths), "label": np.array(labels, np.int64), **columns}, "photos")

    return source


def _with_steps(pipeline: Pipeline, steps: list[Step], is_folder: bool) -> Pipeline:
    """Each run of native steps becomes a map, and each run of the others a Python node."""
    # Pillow leaves the EXIF orientation unapplied.
    opening = f"decode_image({'image' if is_folder else 'read_file(path)'}, orient=False)"
    field, lines = "image" if is_folder else "path", [f"x = {opening}"]

    def mapped(result: str) -> Pipeline:
        body = "".join(f"    {line}\n" for line in [*lines, f'return {{"image": {result}, "label": label}}'])
        return pipeline.map(f"def transform({field}, label):\n{body}", name="transform")

    for is_python, group in itertools.groupby(steps, lambda step: step.lines is None):
        run = list(group)
        if not is_python:
            lines += [line for step in run for line in step.lines or ()]
            continue
        call = workers.Transforms([step.transform for step in run], run[0].before, run[-1].after is not None)
        pipeline = mapped("x").python_map(call, name="python_transform")
        field, lines = "image", ["x = image"]
    last = steps[-1].after
    return pipeline if last is None else mapped(f"transpose({last.scaled}, [2, 0, 1])")


def _photos(loader: Any, parts: list[Any], positions: Any) -> Items | None:
    first = parts[0]
    same = all(
        part.transform is first.transform or flattened(part.transform) == flattened(first.transform) for part in parts
    )
    steps = steps_of(first.transform, first.loader(first.samples[0][0])) if same else None
    is_default = loader.collate_fn is data.default_collate
    if not steps or not (is_default or (steps[-1].after or Form()).has_one_size):
        return None

    def finish(pipeline: Pipeline, batched: Callable[[Pipeline], Pipeline]) -> Pipeline:
        is_folder = pipeline._nodes()[0].kind == "image_folder"
        pipeline = batched(_with_steps(pipeline, steps, is_folder))
        return pipeline if is_default else pipeline.python_map(workers.Collate(loader.collate_fn), name="collate")

    rebuild = (lambda batch: [batch["image"], batch["label"]]) if is_default else workers.unpacked
    python_steps = [step.title for step in steps if step.lines is None] + [title_of(loader.collate_fn)] * (
        not is_default
    )
    return Items(_photo_source(parts, positions), finish, rebuild, steps, python_steps)


def _tensors(parts: list[Any], positions: Any) -> Items | None:
    columns = list(zip(*(part.tensors for part in parts), strict=False))
    if not all(each.dtype in _DTYPES and each.is_cpu for column in columns for each in column):
        return None
    fields = {f"field_{place}": torch.cat(column).detach().numpy()[positions] for place, column in enumerate(columns)}
    return Items(
        lambda more: table(fields | more, "tensors"),
        lambda pipeline, batched: batched(pipeline),
        lambda batch: [batch[name] for name in fields],
    )


def _indices(count: int) -> Callable[[dict[str, Any]], Pipeline]:
    return lambda more: (
        table({"index": np.arange(count), **more}, "indices")
        if more
        else sources.range(stop=count, field="index", name="indices")
    )


def _python_items(loader: Any, is_by_index: bool) -> Items:
    """Items that the default collate_fn would stack become fields. Any others stay together in a pickled batch."""
    dataset = loader.dataset
    items, titles = workers.Items(dataset, loader.worker_init_fn), [title_of(dataset)]
    is_default = loader.collate_fn is data.default_collate
    if is_default and not is_by_index and len(dataset) > 0 and not hasattr(parts_of(dataset)[0][0], "__getitems__"):
        item = dataset[0]
        collated, names = data.default_collate([item]), [name for name, _ in workers.leaves(item)]
        stacked = [each for _, each in workers.leaves(collated) if isinstance(each, torch.Tensor)]
        if len(set(names)) == len(names) <= _MOST_FIELDS and all(each.dtype in _DTYPES for each in stacked):

            def finish(pipeline: Pipeline, batched: Callable[[Pipeline], Pipeline]) -> Pipeline:
                is_made = pipeline._nodes()[0].kind == "python_dataset"
                return batched(pipeline if is_made else pipeline.python_map(items, name="dataset"))

            return Items(
                lambda more: _indices(len(dataset))(more) if more else from_dataset(items, title=titles[0]),
                finish,
                lambda batch: workers.rebuilt(item, collated, batch, iter(names)),
                python_steps=titles,
            )
    fetch = workers.Fetch(items, loader.collate_fn)
    return Items(
        _indices(len(dataset) if hasattr(dataset, "__len__") else 0),
        lambda pipeline, batched: batched(pipeline).python_map(fetch, name="fetch"),
        workers.unpacked,
        python_steps=titles + [title_of(loader.collate_fn)] * (not is_default),
    )


def _items_of(loader: Any, dataset: Any) -> Items | None:
    """Native ones, if there can be."""
    if loader.batch_size is None:
        return None
    parts, positions = parts_of(dataset)
    if len(positions) > 0 and all(map(_is_plain_folder, parts)):
        return _photos(loader, parts, positions)
    if all(type(part) is data.TensorDataset for part in parts) and loader.collate_fn is data.default_collate:
        return _tensors(parts, positions)
    return None


@dataclass
class Order:
    """A sampler as stages."""

    apply: Callable[[Pipeline], Pipeline]
    columns: dict[str, Any] = field(default_factory=dict)
    seed: int | None = None


def order_of(sampler: Any, count: int) -> Order | None:
    kind = type(sampler)
    if kind is data.SequentialSampler and len(sampler) == count:
        return Order(lambda items: items)
    if kind is data.RandomSampler and len(sampler.data_source) == count > 0:
        wanted = sampler.num_samples
        if sampler.replacement:
            return Order(lambda items: items.sample(count=wanted))
        if wanted == count:
            return Order(lambda items: items.shuffle("all"))
    if kind is data.SubsetRandomSampler:
        chosen = np.bincount(np.asarray(sampler.indices, np.int64) % max(count, 1), minlength=count)
        if chosen.max(initial=0) <= 1:
            keep = "lambda chosen: chosen"
            return Order(lambda items: items.filter(keep).shuffle("all"), {"chosen": chosen > 0})
    if kind is data.WeightedRandomSampler and sampler.replacement and len(sampler.weights) == count:
        return Order(
            lambda items: items.sample("weight", count=sampler.num_samples), {"weight": sampler.weights.numpy()}
        )
    if kind is data.DistributedSampler and len(sampler.dataset) == count:
        # Left to the launcher where that agrees, so that the pipeline serves any number of ranks.
        group = torch.distributed
        is_own = group.is_initialized() and (group.get_world_size(), group.get_rank()) == (
            sampler.num_replicas,
            sampler.rank,
        )
        ranks, rank = (None, None) if is_own else (sampler.num_replicas, sampler.rank)

        def dealt(items: Pipeline) -> Pipeline:
            return (items.shuffle("all") if sampler.shuffle else items).shard(
                ranks, rank, "drop" if sampler.drop_last else "pad"
            )

        return Order(dealt, seed=sampler.seed)
    return None


class TorchPipeline(Pipeline):
    """What from_torch() gives. A stage after it gives a plain pipeline, whose batches are dicts."""

    def __init__(self, loader: Any) -> None:
        if not isinstance(loader, data.DataLoader):
            raise TypeError(
                f"from_torch takes a DataLoader, not {title_of(type(loader))}. For a Dataset, use from_dataset."
            )
        self._data_loader, dataset = loader, loader.dataset
        self._order: Order | None = None
        self._source: Pipeline | None = None  # each item once, in the data set's order
        with draws_undone():
            last = self._iterable() if isinstance(dataset, data.IterableDataset) else self._indexed()
        generator = getattr(loader.sampler, "generator", None) or loader.generator or torch.default_generator
        seed = self._order.seed if self._order and self._order.seed is not None else generator.initial_seed()
        super().__init__(last.prefetch()._node, seed % 2**63)

    def _iterable(self) -> Pipeline:
        loader = self._data_loader
        settings = {name: getattr(loader, name) for name in ("batch_size", "collate_fn", "drop_last")}
        self._items = Items(
            _indices(0), lambda pipeline, _: pipeline, workers.unpacked, python_steps=[title_of(loader.dataset)]
        )
        return sources.python_source(
            workers.Iterate(workers.Items(loader.dataset, loader.worker_init_fn), settings), name="dataset"
        )

    def _indexed(self) -> Pipeline:
        loader, dataset = self._data_loader, self._data_loader.dataset
        is_usual = loader.batch_size is not None or loader.batch_sampler is None
        self._order = order_of(loader.sampler, len(dataset)) if is_usual and hasattr(dataset, "__len__") else None
        self._items = (self._order and _items_of(loader, dataset)) or _python_items(loader, self._order is None)
        if self._order is None:
            sampler = loader.sampler if is_usual else loader.batch_sampler
            self._items.python_steps.insert(0, title_of(sampler))
            self._source = self._items.source({})
            # The sampler itself deals the data out to ranks, if anything does.
            indices = sources.python_source(workers.Indices(sampler), name="sampler", accept=["no-shard"])
            return self._items.finish(indices, self._batched if is_usual else lambda batches: batches)
        self._source = self._items.source(self._order.columns)
        return self._items.finish(self._order.apply(self._source), self._batched)

    def _batched(self, items: Pipeline) -> Pipeline:
        size = self._data_loader.batch_size
        return items if size is None else items.batch(size, self._data_loader.drop_last or None)

    @property
    def python_steps(self) -> list[str]:
        """What still runs as Python."""
        return list(self._items.python_steps)

    def loader(self, **options: "Unpack[LoadOptions]") -> Loader:
        """It gives batches of the DataLoader's own structure and types, unless `framework` is given."""
        if options.setdefault("framework", "torch") != "torch":
            return super().loader(**options)
        rebuild = self._items.rebuild
        pins = self._data_loader.pin_memory and torch.cuda.is_available()
        loader = self._loader(
            options, (lambda batch: data._utils.pin_memory.pin_memory(rebuild(batch))) if pins else rebuild
        )
        loader._data_loader = self._data_loader
        return loader

    def save(self, path: StrPath) -> None:
        """A table that it reads is copied beside the file, since the cache's is removed in time."""
        nodes = self._nodes()
        if nodes[0].kind != "npy":
            return Pipeline(self._node, self._seed).save(path)
        # The digest in its name keeps it from replacing a file of the user's.
        cached = Path(nodes[0].parameters["path"])
        copy = Path(path).absolute().with_name(f"{Path(path).stem}-{cached.stem[-12:]}.npz")
        node = replace(nodes[0], parameters={"path": glob.escape(str(copy))})
        for each in nodes[1:]:
            node = replace(each, parameters={**each.parameters, "input": node})
        Pipeline(node, self._seed).save(path)
        shutil.copyfile(cached, copy)

    def verify(self, seconds: float = 3) -> "Verification":
        """Runs the DataLoader and this pipeline, and compares them. Each is timed for about so many seconds."""
        from headrace.pytorch.verification import verify

        with draws_undone():
            return verify(self, seconds)
