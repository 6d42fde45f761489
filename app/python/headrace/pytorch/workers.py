"""What from_torch runs in worker processes, and how their results become a DataLoader's batches again."""

import io
import pickle
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from headrace import fn
from headrace.pytorch.transforms import Form, as_ours

_PLAIN = {torch.Tensor, np.ndarray, int, float, str, np.int64, np.float32}


def _is_sequence(value: Any) -> bool:
    return isinstance(value, Sequence) and not isinstance(value, str | bytes)


def leaves(item: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """The values that default_collate would stack, each under a name that tells its place."""
    if isinstance(item, Mapping) or _is_sequence(item):
        for key, value in item.items() if isinstance(item, Mapping) else enumerate(item):
            yield from leaves(value, f"{name}.{key}" if name else f"field_{key}" if isinstance(key, int) else str(key))
    else:
        yield name or "value", item


def rebuilt(item: Any, collated: Any, fields: Mapping[str, Any], names: Iterator[str]) -> Any:
    """The fields in the structure of `collated`, which is a batch of items like this one."""
    if isinstance(item, Mapping):
        return type(collated)({key: rebuilt(item[key], collated[key], fields, names) for key in item})
    if _is_sequence(item):
        parts = [rebuilt(*pair, fields, names) for pair in zip(item, collated, strict=True)]
        return type(collated)(*parts) if hasattr(collated, "_fields") else type(collated)(parts)
    values = fields[next(names)]
    if isinstance(item, str | bytes):
        return type(collated)(
            each.decode(errors="surrogateescape") if isinstance(item, str) else each for each in values
        )
    return values


@dataclass
class Items:
    """A data set in a worker, after any worker_init_fn has had it."""

    dataset: Any
    start: Any = None

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if self.start:
            from torch.utils.data._utils import worker

            worker._worker_info = worker.WorkerInfo(id=0, num_workers=1, seed=0, dataset=self.dataset)
            self.start(0)

    def __len__(self) -> int:
        return len(self.dataset)

    def __getitem__(self, index: int) -> Any:
        item = self.dataset[index]
        # The worker gives such a tuple's parts the same names, and sooner.
        return item if type(item) is tuple and _PLAIN.issuperset(map(type, item)) else dict(leaves(item))

    def __call__(self, index: int) -> dict[str, Any]:
        return dict(leaves(self.dataset[int(index)]))


class _Pickler(pickle.Pickler):
    """A tensor's own pickle is many times slower than an array's."""

    def reducer_override(self, value: Any) -> Any:
        is_plain = type(value) is torch.Tensor and value.layout is torch.strided and not value.requires_grad
        if is_plain and value.is_cpu and value.dtype is not torch.bfloat16:
            return torch.from_numpy, (value.numpy(),)
        return NotImplemented


def _packed(batch: Any) -> dict[str, Any]:
    """A batch of any structure, as one field."""
    file = io.BytesIO()
    _Pickler(file, pickle.HIGHEST_PROTOCOL).dump(batch)
    return {"pickled": np.frombuffer(file.getbuffer(), np.uint8)}


def unpacked(fields: Mapping[str, Any]) -> Any:
    return pickle.loads(fields["pickled"].numpy())


@dataclass
class Fetch:
    """All that a DataLoader's worker does for one batch."""

    items: Items
    collate: Any

    def __call__(self, index: Any) -> dict[str, Any]:
        dataset, places = self.items.dataset, index.tolist()
        if not index.ndim:
            return _packed(self.collate(dataset[places]))
        together = getattr(dataset, "__getitems__", None)
        return _packed(self.collate(together(places) if together else [dataset[place] for place in places]))


@dataclass
class Collate:
    """A collate_fn, for the photos of a batch that the engine has made."""

    collate: Any

    def __call__(self, image: Any, label: Any) -> dict[str, Any]:
        return _packed(self.collate(list(zip(torch.from_numpy(image), label.tolist(), strict=True))))


@dataclass
class Transforms:
    transforms: list[Any]
    before: Form
    gives_image: bool

    def __call__(self, image: Any) -> Any:
        value = self.before.as_theirs(image)
        for each in self.transforms:
            value = each(value)
        return as_ours(value) if self.gives_image else value.numpy()


def set_epoch(sampler: Any, epoch: int) -> None:
    """A sampler of batches may have another inside it."""
    for each in (sampler, getattr(sampler, "sampler", sampler)):
        if hasattr(each, "set_epoch"):
            each.set_epoch(epoch)


@dataclass
class Indices:
    """Any sampler, or sampler of batches."""

    sampler: Any

    def __call__(self) -> Iterator[dict[str, Any]]:
        set_epoch(self.sampler, fn.epoch())
        return ({"index": np.asarray(index, np.int64)} for index in self.sampler)


@dataclass
class Iterate:
    """An IterableDataset's batches."""

    items: Items
    settings: dict[str, Any]

    def __call__(self) -> Iterator[dict[str, Any]]:
        return map(_packed, torch.utils.data.DataLoader(self.items.dataset, **self.settings))
