"""Keeps ranks in step where the pipeline alone cannot, as when each reads its own files of unknown length.

Ranks tell one another how many batches they have, through torch.distributed's key-value store. No collective call is
involved, so it cannot get in the way of the training loop's own, and one rank may peek at a batch alone.
"""

import collections
import contextlib
import os
import sys
import time
from typing import TYPE_CHECKING, Any

from headrace.errors import Error

if TYPE_CHECKING:
    from headrace.lib._engine import Facts

UNEVEN_RANKS = "ranks get different numbers of steps"  # in the engine's warnings

# A rank's entry is a number of batches, and then one of these.
_MAY_HAVE_MORE, _ENDED, _LEFT = "+", ".", "!"
_POLL_SECONDS = 0.001

_loads: collections.Counter[str] = collections.Counter()


class Tally:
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

    def _ends_before(self, step: int) -> bool:
        entries = [(int(entry[:-1]), chr(entry[-1])) for entry in self._store.multi_get(self._keys)]
        if self._pads:
            self._agreed = max(count for count, _ in entries)
            return step > self._agreed and all(state != _MAY_HAVE_MORE for _, state in entries)
        self._agreed = min(count for count, state in entries if state != _LEFT)
        return any(count < step and state == _ENDED for count, state in entries)


class Ranks:
    """One loader's dealings with its twins in the other processes."""

    def __init__(self, path: str, facts: "Facts") -> None:
        may_differ = not facts["endless"] and (facts["count"] is None or facts["may_fall_short"])
        automatic = [shard for shard in facts["shards"] if shard["count_is_auto"] and shard["index_is_auto"]]
        self._shard = automatic[0] if may_differ and automatic and automatic[0]["even"] != "off" else None
        self.epochs_finished = 0
        if self._shard:
            # Twins are known by their file's name, and by the order in which it was loaded.
            name = os.path.basename(path)
            _loads[name] += 1
            self._name = f"headrace/{name!a}/{_loads[name]}"

    def tally(self, epoch: int) -> Tally | None:
        """None where ranks need no help, or cannot be given any."""
        distributed = sys.modules.get("torch.distributed")
        if not (self._shard and distributed and distributed.is_available() and distributed.is_initialized()):
            return None
        ranks = distributed.get_world_size()
        if ranks == 1 or ranks != self._shard["count"]:
            return None
        keys = [f"{self._name}/{self.epochs_finished}/{epoch}/{rank}" for rank in range(ranks)]
        store = distributed.group.WORLD.get_group_store()
        return Tally(store, keys, distributed.get_rank(), pads=self._shard["even"] == "pad")
