"""Which rank of a training job this process is."""

import sys
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Job:
    rank: tuple[int, int] | None = (0, 1)  # and how many there are; None if the launcher's variables make no sense
    local_ranks: int = 1  # on this machine, in case the launcher does not say
    has_store: bool = False
    store: Any = field(default=None, compare=False)  # torch.distributed's


def find_job(group: Any, launched: tuple[int, int] | None) -> Job:
    """From the given process group, else an initialised torch.distributed, else the launcher."""
    distributed = sys.modules.get("torch.distributed")
    if not (distributed and distributed.is_available() and distributed.is_initialized()):
        return Job(launched)
    group = distributed.group.WORLD if group is None else group
    if distributed.get_rank(group) < 0:
        raise ValueError("this process is not in the process_group that it gave.")
    if group.size() == 1:
        return Job(local_ranks=_local_ranks(distributed))
    return Job((group.rank(), group.size()), _local_ranks(distributed), True, group.get_group_store())


def _local_ranks(distributed: Any) -> int:
    """Guesses how many ranks share this machine: all if their store is local, else one for each GPU."""
    store = distributed.group.WORLD.get_group_store()
    while isinstance(store, distributed.PrefixStore):
        store = store.underlying_store
    ranks: int = distributed.get_world_size()
    if getattr(store, "host", "") in ("127.0.0.1", "localhost", "::1"):
        return ranks
    gpus: int = sys.modules["torch"].cuda.device_count()
    return min(ranks, max(gpus, 1))
