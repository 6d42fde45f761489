"""Compares a DataLoader, as it is now, with the pipeline that was made from it."""

import contextlib
import copy
import itertools
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch.utils import data

from headrace import sources
from headrace.errors import Error
from headrace.pipeline import Pipeline
from headrace.pytorch import workers
from headrace.pytorch.tables import table
from headrace.pytorch.transforms import Step, as_ours, flattened
from headrace.pytorch.translation import TorchPipeline, parts_of

_DRAWS_OF_A_STEP, _DRAWS_OF_A_BATCH, _DRAWS_OF_INDICES = 1500, 200, 5000
_TRIES_FOR_A_DRAW = 20
_FIXED_BATCHES, _RANDOM_BATCHES = 24, 3
# As shares of an image's range. Resizing differs by up to two levels of 255.
_EXACT, _ROUNDED = 1e-5, 0.012
# Kolmogorov and Smirnov's bound, which like samples pass in all but about one comparison in ten million.
_BOUND = 2.9


@dataclass(frozen=True)
class Check:
    subject: str
    method: str
    difference: str | None  # None if they agree


@dataclass(frozen=True)
class Verification:
    checks: list[Check]
    speedup: float  # the pipeline's batches a second over the DataLoader's
    python_steps: list[str]

    @property
    def agrees(self) -> bool:
        """Whether every part was compared, and none differs."""
        return all(check.difference is None for check in self.checks)

    def __bool__(self) -> bool:
        return self.agrees

    def __repr__(self) -> str:
        lines = [f"{'agrees' if self.agrees else 'DOES NOT AGREE'}, at {self.speedup:.1f} times the DataLoader's speed"]
        lines += [f"  {each.subject}, {each.method}: {each.difference or 'same'}" for each in self.checks]
        return "\n".join(lines + [f"  still Python: {', '.join(self.python_steps)}"] * bool(self.python_steps))


class _Differs(Exception):
    pass


def _structure(value: Any) -> Any:
    """All but the numbers and the sizes."""
    if isinstance(value, Mapping):
        return type(value).__name__, {key: _structure(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value).__name__, list(dict.fromkeys(repr(_structure(item)) for item in value))
    if isinstance(value, torch.Tensor | np.ndarray):
        return type(value).__name__, str(value.dtype), value.ndim
    return type(value).__name__


def _arrays(value: Any) -> list[Any]:
    arrays = [
        np.asarray(leaf.float() if getattr(leaf, "dtype", None) is torch.bfloat16 else leaf)
        for _, leaf in workers.leaves(value)
    ]
    for each in arrays:
        if each.dtype.kind == "O" and each.item() is not None:
            raise _Differs(f"not compared, as it holds a {type(each.item()).__name__}")
    return arrays


def _slack(array: Any, share: float) -> float:
    """Only images may be rounded another way."""
    if array.size == 0 or array.dtype.kind not in "fu" or (array.dtype.kind == "u" and array.ndim < 3):
        return 0
    finite = np.nan_to_num(array.astype(float), posinf=0, neginf=0)
    return float(max(np.ptp(finite), np.abs(finite).max()) * (share if array.ndim >= 3 else _EXACT))


def _compare_values(ours: Any, theirs: Any, share: float) -> None:
    mine, wanted = _arrays(ours), _arrays(theirs)
    if [each.shape for each in mine] != [each.shape for each in wanted]:
        raise _Differs(f"the shapes are {[each.shape for each in mine]:}, not {[each.shape for each in wanted]}")
    for got, want in zip(mine, wanted, strict=True):
        if not (slack := _slack(want, share)):
            if not np.array_equal(got, want, equal_nan=want.dtype.kind == "f"):
                raise _Differs(f"it gives {got!r:.60}, not {want!r:.60}")
        elif (
            not np.allclose(got, want, 0, slack, True)
            or abs(np.nan_to_num(got - want.astype(float)).mean()) > slack / 5
        ):
            raise _Differs(f"values differ by up to {np.abs(got - want.astype(float)).max():.3g}")


def _measures(value: Any, share: float) -> tuple[list[float], list[float]]:
    """Some numbers that any change to an image's geometry or colours moves, and how far rounding may move each."""
    numbers: list[float] = []
    slacks: list[float] = []
    for array in _arrays(value)[:8]:
        own = [*array.shape, hash(str(array))] if array.dtype.kind not in "biuf" else [*array.shape]
        numbers, slacks = numbers + own, slacks + [0.0] * len(own)
        if array.dtype.kind not in "biuf":
            continue
        planes = np.atleast_2d(array if array.size else np.zeros(1))
        planes = planes.reshape(-1, *planes.shape[-2:])[:3]
        height, width = planes.shape[1:]
        grid = planes[:, np.linspace(0, height - 1, 16).astype(int)][
            :, :, np.linspace(0, width - 1, 16).astype(int)
        ].astype(float)
        row = planes[:, height // 2].astype(float)
        own = np.concatenate(
            [
                grid.mean((1, 2)),
                grid.std((1, 2)),
                grid[:, 1::13, 1::13].ravel(),
                grid[:, 8, 8],
                np.abs(np.diff(row, append=0)).mean(1),
                [np.abs(grid[0] - grid[-1]).mean()],
            ]
        ).tolist()
        numbers, slacks = (
            numbers + own,
            slacks
            + [_slack(grid.astype(array.dtype) if array.ndim >= 3 else grid[0].astype(array.dtype), share) / 2]
            * len(own),
        )
    return numbers, slacks


def _compare_samples(ours: Any, theirs: Any, slack: float, what: str) -> None:
    ours, theirs = np.sort(ours), np.sort(theirs)
    lead = max(
        (
            np.searchsorted(one, one, "right") / len(one) - np.searchsorted(other, one + slack, "right") / len(other)
        ).max()
        for one, other in ((ours, theirs), (theirs, ours))
    )
    if lead > _BOUND * np.sqrt(1 / len(ours) + 1 / len(theirs)):
        raise _Differs(f"{what} is {ours.mean():.3g} ± {ours.std():.2g}, not {theirs.mean():.3g} ± {theirs.std():.2g}")


def _compare_draws(ours: Iterable[Any], theirs: Iterable[Any], share: float) -> None:
    mine, wanted = ([_measures(each, share) for each in draws] for draws in (ours, theirs))
    # Where the number of values varies, as of boxes, the first ones are compared.
    for place in range(min(len(numbers) for numbers, _ in mine + wanted)):
        samples = ([numbers[place] for numbers, _ in side] for side in (mine, wanted))
        _compare_samples(
            next(samples), next(samples), max(slacks[place] for _, slacks in wanted), "a measure of its results"
        )


def _varies(make: Callable[[], Any]) -> bool:
    first = _arrays(make())
    return any(
        not all(a.tobytes() == b.tobytes() for a, b in zip(first, _arrays(make()), strict=False))
        for _ in range(_TRIES_FOR_A_DRAW)
    )


def _check_step(step: Step, live: Any) -> str:
    """On a picture in which red and green tell each pixel's place."""
    assert step.after and step.lines is not None
    side = max(np.max(getattr(step.transform, "size", 0) or 0), 48)
    y, x = np.mgrid[: side + 17, : side + 40]
    planes = [x * 255 // x.max(), y * 255 // y.max(), 60 + 120 * ((x // 5 + y // 7) % 2)]
    picture: Any = np.dstack(planes[: len(getattr(step.transform, "mean", "rgb"))]).astype(np.uint8)
    if step.before.is_float and not step.before.is_unscaled:
        picture = picture / np.float32(255)
    is_random = step.is_random
    count = _DRAWS_OF_A_STEP if is_random else 1
    body = "".join(f"    {line}\n" for line in [*step.lines, f"return transpose({step.after.scaled}, [2, 0, 1])"])
    pipeline = (
        table({"x": picture[None]}, "picture").cache().repeat(count).map(f"def step(x):\n{body}", accept=["no-shard"])
    )

    def theirs() -> Any:
        return as_ours(live(step.before.as_theirs(picture.copy()))).transpose(2, 0, 1)

    share = _EXACT if step.is_exact else _ROUNDED
    with pipeline.loader() as loader:
        ours = (element["x"] for element in loader)
        if is_random:
            _compare_draws(ours, (theirs() for _ in range(count)), share)
        elif _varies(theirs):
            raise _Differs("it is random, but was translated as fixed")
        else:
            _compare_values(next(ours), theirs(), share)
    return f"by {count:,} draws" if is_random else "by values"


def _check_batches(made: TorchPipeline) -> str:
    """From the file or the Dataset to the batch, for pairs of items from all over the data set."""
    loader, items, source = made._data_loader, made._items, made._source
    assert source
    dataset = loader.dataset
    size = None if loader.batch_size is None and loader.batch_sampler is None else min(2, len(dataset))

    def theirs(first: int) -> Any:
        return loader.collate_fn([dataset[first + place] for place in range(size)] if size else dataset[first])

    @contextlib.contextmanager
    def ours(firsts: list[int], count: int) -> Iterator[Iterator[Any]]:
        pairs = [source.skip(first).take(size or 1).repeat(count) for first in firsts]
        chosen = sources.concatenate(pairs, accept=["no-shard"]) if len(pairs) > 1 else pairs[0]
        with items.finish(chosen, lambda each: each.batch(size) if size else each)._loader(
            {"framework": "torch"}, items.rebuild
        ) as batches:
            yield iter(batches)

    share = _EXACT if all(step.is_exact for step in items.steps) else _ROUNDED
    last = len(dataset) - (size or 1)
    spread = np.unique(np.linspace(0, last, _FIXED_BATCHES).astype(int)).tolist()
    is_random = (
        any(step.is_random for step in items.steps) or _varies(lambda: theirs(0)) or _varies(lambda: theirs(last))
    )
    if not is_random:
        with ours(spread, 1) as batches:
            for first, batch in zip(spread, batches, strict=True):
                _compare_values(batch, theirs(first), share)
        return f"by the values of {len(spread)} batches"
    firsts = np.unique(np.linspace(0, last, _RANDOM_BATCHES).astype(int)).tolist()
    with ours(firsts, _DRAWS_OF_A_BATCH) as batches:
        for first in firsts:
            _compare_draws(
                itertools.islice(batches, _DRAWS_OF_A_BATCH), (theirs(first) for _ in range(_DRAWS_OF_A_BATCH)), share
            )
    return f"by {_DRAWS_OF_A_BATCH} draws each of {len(firsts)} batches"


def _check_order(made: TorchPipeline) -> str:
    loader, order = made._data_loader, made._order
    sampler = copy.copy(
        loader.sampler
        if order or loader.batch_size is not None or loader.batch_sampler is None
        else loader.batch_sampler
    )
    if hasattr(sampler, "sampler"):
        sampler.sampler = copy.copy(sampler.sampler)
    if getattr(sampler, "generator", None):
        sampler.generator = torch.Generator()
    if order:
        indices = order.apply(table({"index": np.arange(len(loader.dataset)), **order.columns}, "indices")).batch(
            1 << 14
        )
    else:
        indices = Pipeline(made._nodes()[0])
    theirs: list[Any] = []
    ours: list[Any] = []
    with indices.loader(seed=made._seed) as epochs:
        while len(theirs) < 2 or (sum(map(len, theirs)) < _DRAWS_OF_INDICES and len(theirs) < 100):
            workers.set_epoch(sampler, len(theirs))
            theirs.append(np.hstack([np.zeros(0, int), *sampler]) if not order else np.fromiter(sampler, np.int64))
            ours.append(np.hstack([np.zeros(0, int), *(batch["index"] for batch in epochs)]))
    if order and len(ours[0]) != len(theirs[0]):
        raise _Differs(f"an epoch has {len(ours[0]):,} items, not {len(theirs[0]):,}")
    if all(np.array_equal(each, theirs[0]) for each in theirs):
        if not all(np.array_equal(each, theirs[0]) for each in ours):
            raise _Differs("the DataLoader's order is fixed, and the pipeline's is another")
        return "by its indices"
    if len({tuple(np.sort(each).tolist()) for each in theirs}) == 1 and not all(
        np.array_equal(np.sort(each), np.sort(theirs[0])) for each in ours
    ):
        raise _Differs("each of the DataLoader's epochs has the same items, and the pipeline's have others")
    shares = [np.mean([len(np.unique(each)) / max(len(each), 1) for each in side]) for side in (ours, theirs)]
    if abs(shares[0] - shares[1]) > _BOUND / np.sqrt(sum(map(len, theirs))):
        raise _Differs(f"{shares[0]:.0%} of an epoch's items are distinct, not {shares[1]:.0%}")
    mine, wanted = np.concatenate(ours), np.concatenate(theirs)
    _compare_samples(mine, wanted, 0, "the index")
    _compare_samples(np.diff(mine), np.diff(wanted), 0, "the step from one index to the next")
    if hasattr(sampler, "weights"):
        weights = np.asarray(sampler.weights)
        _compare_samples(weights[mine], weights[wanted], 0, "the weight of an item")
    return f"by {len(wanted):,} draws"


def _timed(loader: Iterable[Any], seconds: float, kept: list[Any], together: int = 1) -> float:
    """Batches a second, after the first that come `together`, one from each worker. A few are kept."""
    count, began = -together, 0.0
    while True:
        before = count
        for batch in loader:
            kept += [batch] * (len(kept) < 4)
            count += 1
            if count == 0:
                began = time.perf_counter()
            elif count > 3 and count % together == 0 and time.perf_counter() - began > seconds:
                return count / (time.perf_counter() - began)
        if count == before:
            return float("nan")


def _check_first_batches(made: TorchPipeline, ours: list[Any], theirs: list[Any]) -> str:
    if not ours or not theirs:
        raise _Differs("not compared, as there are no batches")
    if _structure(ours[0]) != _structure(theirs[0]):
        raise _Differs(f"a batch is {_structure(ours[0])}, not {_structure(theirs[0])}")
    loader = made._data_loader
    if isinstance(loader.dataset, data.IterableDataset):
        try:
            for pair in zip(ours, theirs, strict=False):
                _compare_values(*pair, _EXACT)
        except _Differs as difference:
            raise _Differs(f"{difference}. A random IterableDataset cannot be compared") from None
        return "by the first ones' values"
    with made.loader() as batches:
        count = len(batches)
    sizes = [_arrays(each[0])[0].shape[:1] for each in (ours, theirs)]
    if count != len(loader) or (
        loader.collate_fn is data.default_collate and loader.batch_size and sizes[0] != sizes[1]
    ):
        raise _Differs(f"there are {count:,} of size {sizes[0]}, not {len(loader):,} of {sizes[1]}")
    return "by their structure, types and number"


def verify(made: TorchPipeline, seconds: float) -> Verification:
    checks: list[Check] = []

    def check(subject: str, compare: Callable[..., str], *arguments: Any) -> None:
        try:
            checks.append(Check(subject, compare(*arguments), None))
        except (_Differs, Error) as difference:
            checks.append(Check(subject, "compared" if isinstance(difference, _Differs) else "failed", str(difference)))

    loader, steps = made._data_loader, made._items.steps
    ours: list[Any] = []
    theirs: list[Any] = []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        their_rate = _timed(loader, seconds, theirs, max(loader.num_workers, 1))
        with made.loader() as batches:
            # Buffers are first touched, and workers import their modules, during the earlier tries.
            our_rate = [_timed(batches, seconds, ours) for _ in range(4 if made.python_steps else 2)][-1]
        check("the batches", _check_first_batches, made, ours, theirs)
        if made._source:
            check("the sampler", _check_order, made)
            check("the items", _check_batches, made)
        live = flattened(parts_of(loader.dataset)[0][0].transform) if steps else []
        if len(live) != len(steps):
            checks.append(
                Check("the transforms", "compared", f"there are {len(live)} now, but there were {len(steps)}")
            )
            live = []
        for step, transform in zip(steps, live, strict=False):
            if step.lines is not None:
                check(step.title, _check_step, step, transform)
    return Verification(checks, our_rate / their_rate, made.python_steps)
