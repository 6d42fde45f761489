"""A loader as what Keras's fit(), evaluate() and predict() take."""

import functools
import operator
from collections.abc import Iterator, Sequence
from typing import Any

from headrace.loader import Batch, Loader

Names = str | Sequence[str]


def data(loader: Loader, x: Names, y: Names | None = None, sample_weight: str | None = None) -> Any:
    """Each of Keras's epochs is the loader's next. A list of names gives a dict of those fields.

    With its `callback` among fit()'s, it follows initial_epoch and BackupAndRestore.
    """
    return _adapter_type()(loader, [names for names in (x, y, sample_weight) if names is not None])


def _chosen(batch: Batch, names: Names) -> Any:
    return batch[names] if isinstance(names, str) else {name: batch[name] for name in names}


@functools.cache
def _adapter_type() -> Any:
    # Keras's public PyDataset cannot end where the data does, and is read in any order.
    from keras.callbacks import LambdaCallback
    from keras.src.trainers.data_adapters.generator_data_adapter import GeneratorDataAdapter

    class Adapter(GeneratorDataAdapter):  # type: ignore[misc]
        def __init__(self, loader: Loader, parts: list[Names]) -> None:
            self._loader, self._parts, self._epoch = loader, parts, loader.epoch
            self.callback = LambdaCallback(on_epoch_begin=lambda epoch, _logs: setattr(self, "_epoch", epoch))
            super().__init__(self._batches(advances=False))  # which looks at the first two
            self.generator = self._batches

        @property
        def num_batches(self) -> int | None:
            try:
                return len(self._loader)
            except TypeError:
                return None

        def _batches(self, advances: bool = True) -> Iterator[tuple[Any, ...]]:
            """Keras also starts loops only to see the shapes, so an epoch counts once it has been read."""
            epoch, most = self._epoch, operator.length_hint(self._loader)
            self._loader.set_epoch(epoch)
            for step, batch in enumerate(self._loader, 1):
                self._epoch = epoch + (advances and step == most)
                yield tuple(_chosen(batch, names) for names in self._parts)
            self._epoch = epoch + advances

    return Adapter
