"""What PyTorch, Lightning and Accelerate do to a loader without telling it.

They read ahead of the step, deal batches out themselves, or copy a loader into workers. Unless the loader knows, each
of these loses or repeats data and gives no sign. So it looks at who is calling, once an epoch.
"""

import inspect
import sys
from typing import Any


def _caller(module: str, *classes: str) -> Any:
    """The object of one of those classes whose method has led here, or None."""
    if module not in sys.modules:
        return None
    kinds = tuple(getattr(sys.modules[module], name) for name in classes if hasattr(sys.modules[module], name))
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        # Accelerate's classes lie about their __class__.
        if frame.f_globals.get("__name__") == module and issubclass(type(frame.f_locals.get("self")), kinds):
            return frame.f_locals["self"]
    return None


def caller_shards() -> bool:
    """Accelerate shares out an IterableDataset itself, so each process that reads it must get all of it."""
    return _caller("accelerate.data_loader", "DataLoaderDispatcher", "IterableDatasetShard") is not None


def caller_reading_ahead() -> Any:
    """Lightning's fetcher. Over a loader with no len(), its `batches` have been read, but not yet trained on."""
    modules = ("lightning.pytorch.loops.fetchers", "pytorch_lightning.loops.fetchers")
    return next(filter(None, (_caller(module, "_PrefetchDataFetcher") for module in modules)), None)


def accelerate_wrapper() -> Any:
    """What Accelerate's prepare() has put around a DataLoader."""
    return _caller("accelerate.data_loader", "DataLoaderDispatcher", "DataLoaderShard")


def held_by(wrapper: Any, read: int) -> int:
    """How many of the `read` elements it holds beyond the step under way: those of one step, on all ranks."""
    # A stateful DataLoader takes its state before it reads ahead.
    if wrapper is None or wrapper.end_of_dataloader or accelerate_wrapper() is not None:
        return 0
    if hasattr(wrapper.dataset, "process_index"):  # an IterableDatasetShard
        step = wrapper.dataset.batch_size * (1 if wrapper.dataset.split_batches else wrapper.dataset.num_processes)
    else:
        is_dispatched = hasattr(wrapper, "split_batches") and not wrapper.split_batches
        step = (wrapper.batch_size or 1) * (wrapper.state.num_processes if is_dispatched else 1)
    return int(read % step or step)  # the last step may be short


def data_loader_workers() -> int:
    """The DataLoader's number of workers if this process is one of them, else 0."""
    data = sys.modules.get("torch.utils.data")
    worker = data.get_worker_info() if data else None
    return worker.num_workers if worker else 0


def pass_for_iterable_dataset(kind: type) -> None:
    """Makes DataLoader and Hugging Face's Trainer accept it. Subclassing would import PyTorch for everyone."""
    if data := sys.modules.get("torch.utils.data"):
        data.IterableDataset.register(kind)
