"""Keeps ranks in step where the pipeline alone cannot, as when each reads its own files of unknown length.

Ranks tell one another how many batches they have, through torch.distributed's key-value store. No collective call is
involved, so it cannot get in the way of the training loop's own, and one rank may peek at a batch alone.
"""

import contextlib
import time
from typing import Any

from headrace.errors import DataError, Error
from headrace.lib._engine import Progress, Session, Tensor

Fields = dict[str, Tensor]

# A rank's entry is a number of batches, and then one of these.
_MAY_HAVE_MORE, _ENDED, _LEFT = "+", ".", "!"
_POLL_SECONDS = 0.001


class BatchCounts:
    """How many batches each rank has in one epoch."""

    def __init__(self, store: Any, keys: list[str], rank: int, pads: bool) -> None:
        self._store = store
        self._keys = keys
        self._rank = rank
        self._pads = pads
        self._agreed = 0  # steps that all ranks will take

    def announce(self, batches: int, ended: bool) -> None:
        self._store.set(self._keys[self._rank], f"{batches}{_ENDED if ended else _MAY_HAVE_MORE}")
        if self._pads:
            self._agreed = max(self._agreed, batches)

    def leave(self, steps: int) -> None:
        with contextlib.suppress(RuntimeError):  # the job may be ending, and its store gone
            self._store.set(self._keys[self._rank], f"{steps}{_LEFT}")

    def has_step(self, step: int) -> bool:
        """When padding, whether any rank has that many batches; else whether all have. It waits until it knows."""
        began = time.monotonic()
        while step > self._agreed:
            if self._store.check(self._keys) and self._ends_before(step):
                return False
            if step <= self._agreed:
                break
            if time.monotonic() - began > self._store.timeout.total_seconds():
                raise Error(
                    f"other ranks have not reached batch {step} of this epoch. Every rank must loop over the same "
                    "epochs of a sharded pipeline, unless its shard has even: off."
                )
            time.sleep(_POLL_SECONDS)
        return True

    def has_run_out(self, steps: int) -> bool:
        """Whether a rank is known to have begun on its last batch by then."""
        return self._store.check(self._keys) and any(
            state == _ENDED and count <= steps for count, state in self._entries()
        )

    def _entries(self) -> list[tuple[int, str]]:
        return [(int(entry[:-1]), chr(entry[-1])) for entry in self._store.multi_get(self._keys)]

    def _ends_before(self, step: int) -> bool:
        entries = self._entries()
        if self._pads:
            self._agreed = max(count for count, _ in entries)
            return step > self._agreed and all(state != _MAY_HAVE_MORE for _, state in entries)
        self._agreed = min(count for count, state in entries if state != _LEFT)
        return any(count < step and state == _ENDED for count, state in entries)


class SyncedEpoch:
    """One rank's epoch, with as many steps as the others'.

    A rank that runs out first spreads its last batch over the steps that remain, and only then repeats its first
    batches. What it gives depends on the step's number alone, so any rank's state serves them all.
    """

    def __init__(self, session: Session, counts: BatchCounts, steps: int, cuts: bool) -> None:
        self.steps = steps
        self.repeats = False
        self._session = session
        self._counts = counts
        self._cuts = cuts
        self._ahead: Fields | DataError | None = None  # read ahead, to recognise the last batch
        self._count: int | None = None  # of its own batches
        self._last: Fields | None = None
        self._ended_at: Progress | None = None

    def progress(self) -> Progress:
        """The engine's progress. The caller corrects its counts of batches, which include the read-ahead."""
        return self._ended_at.copy() if self._ended_at else self._session.progress()

    def has_more(self) -> bool:
        return self._counts.has_step(self.steps + 1)

    def is_evening_out(self) -> bool:
        """Whether a rank has run out, so that the steps no longer tell how many elements each rank has had."""
        return self._counts.has_run_out(self.steps)

    def leave(self) -> None:
        self._counts.leave(self.steps)

    def next(self) -> Fields | None:
        own = self._next_own() if self._count is None else None
        if not self.has_more():
            return None
        batch = own or self._past_own()
        self.steps += 1
        return batch

    def _read(self) -> Fields | None:
        return self._session.next(lambda tensor: tensor)

    def _next_own(self) -> Fields | None:
        """This rank's next batch. None from its last batch on, which _past_own() hands out."""
        if isinstance(self._ahead, DataError):
            raise self._ahead
        batch = self._ahead = self._ahead or self._read()
        if batch is None:
            self._find_last()
            return None
        try:
            self._ahead = self._read()
        except DataError as error:
            self._ahead = error
        if self._ahead is None:
            self._end(self.steps + 1, batch)
            return None
        self._counts.announce(self.steps + 2, ended=False)
        return batch

    def _find_last(self) -> None:
        """The epoch was resumed past this rank's own batches."""
        self._ended_at = self._session.progress()
        count, last, back = self.steps, None, 1
        while last is None and count > 0:
            count, back = max(0, self.steps - back), back * 2
            self._session.seek(count)
            while (batch := self._read()) is not None:
                count, last = count + 1, batch
        self._end(count, last)

    def _end(self, count: int, last: Fields | None) -> None:
        self._count, self._last = count, last
        self._ended_at = self._ended_at or self._session.progress()
        self._counts.announce(count, ended=True)

    def _past_own(self) -> Fields | None:
        if not self._count or not self._last:
            raise DataError("the pipeline gives this rank no batch at all, so it has none to pad with.", "bad-data")
        part = self.steps - (self._count - 1)
        rows = next(iter(self._last.values())).shape[0] if self._cuts else 1
        each = 2 if rows >= 4 else 1  # batch normalisation cannot learn from one row
        parts = rows // each
        if part >= parts:
            return self._repeated((part - parts) % self._count)
        is_final = part == parts - 1 or not self._counts.has_step(self.steps + 2)
        if part == 0 and is_final:
            return self._last
        size = rows - part * each if is_final else each
        return {name: tensor.rows(part * each, size) for name, tensor in self._last.items()}

    def _repeated(self, position: int) -> Fields | None:
        if position == 0 or not self.repeats:
            self._session.seek(position)
        self.repeats = True
        return self._read()
