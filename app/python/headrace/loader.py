"""A pipeline as an iterable of batches: its epochs, and where it stands in them."""

import collections
import functools
import json
import math
import os
import sys
import warnings
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NoReturn, TypedDict

from headrace import trainers
from headrace.errors import DataError, Error, PipelineError, PipelineWarning
from headrace.frameworks import Framework, FrameworkName, framework_named
from headrace.lib._engine import Progress, Session, choose_gpu, is_forked, launched_rank
from headrace.live import SharedPickle
from headrace.notebook import Report
from headrace.position import Position
from headrace.ranks import Job, find_job
from headrace.settings import StrPath, bytes_of, in_folder, overrides_of, whole_number
from headrace.steps import BatchCounts, SyncedEpoch

Batch = dict[str, Any]

_STATE_VERSION = 2
_UNEVEN_RANKS = "uneven-ranks"
# How long leaving a loop waits to learn whether that was its last batch.
_SECONDS_TO_SEE_THE_END = 0.25

_loads: collections.Counter[str] = collections.Counter()


class LoadOptions(TypedDict, total=False):
    """See load()."""

    set: Mapping[str, Any] | None
    framework: FrameworkName
    text: Literal["bytes", "str"]
    node: str | None
    seed: int | None
    threads: int | None
    memory_budget: float | str | None
    allow_python: bool
    watch: bool
    process_group: Any


@dataclass(frozen=True)
class Built:
    """A pipeline that was built in Python, and so has no file."""

    text: str
    places: dict[str, list[str]]  # see LoadOptions in loaded_pipeline.h
    pickles: dict[str, SharedPickle]  # by callable
    finish: Callable[[Batch], Any] | None  # gives each batch another structure


@dataclass
class _ActiveEpoch:
    """An epoch under way."""

    start: Progress
    steps: int
    synced: SyncedEpoch | None
    fetcher: Any  # see trainers.caller_reading_ahead()
    wrapper: Any = None  # see trainers.accelerate_wrapper()
    is_over: bool = False
    reached: Progress | None = None  # once it is left

    def untrained(self) -> int:
        """Batches that a trainer has read ahead of its step."""
        read = self.steps - self.start.in_epoch
        return min(len(self.fetcher.batches) if self.fetcher else trainers.held_by(self.wrapper, read), read)


class Loader:
    """Each loop over it is the next epoch. See load()."""

    def __init__(
        self,
        path: StrPath,
        open_session: Callable[..., Session],
        framework: Framework,
        group: Any,
        built: Built | None = None,
    ) -> None:
        self._built = built
        self._path = os.fsdecode(path)
        self._open_session = open_session
        self._framework = framework
        self._group = group
        self._data_loader: Any = None  # the one that it stands in for
        self._folder = os.getcwd()
        # The other ranks' loaders are matched to this one by the file's name and the order of loading.
        name = os.path.basename(self._path)
        _loads[name] += 1
        self._name = f"headrace/{name!a}/{_loads[name]}"
        self._position = Position()
        self._restored: tuple[Mapping[str, Any], bool] | None = None  # kept until its epoch begins
        self._under_way: _ActiveEpoch | None = None
        self._latest: _ActiveEpoch | None = None
        self._epochs_finished = 0
        self._skipped = 0
        self._warned: set[str] = set()
        self._is_sharded_by_caller = False
        self._launched = launched_rank()
        job = find_job(group, self._launched)
        # On Lightning's later machines, only torch.distributed will know the rank.
        self._open(Job() if job.rank is None and "NODE_RANK" in os.environ else job)
        trainers.pass_for_iterable_dataset(Loader)

    @property
    def classes(self) -> list[str] | None:
        """An image_folder's classes, by label."""
        return list(self._facts["classes"]) or None

    @property
    def epoch(self) -> int:
        """The epoch under way, or else the one that the next loop gives. The first is 0."""
        return self._under_way.start.epoch if self._under_way else self._position.upcoming().epoch

    @property
    def sampler(self) -> "_Sampler":
        """Where trainers look for set_epoch()."""
        return _Sampler(self)

    def __getattr__(self, name: str) -> Any:
        """Training code reads these of a DataLoader."""
        if name in ("dataset", "batch_size", "drop_last") and self._data_loader is not None:
            return getattr(self._data_loader, name)
        raise AttributeError(f"'Loader' object has no attribute {name!r}")

    def __iter__(self) -> Iterator[Batch]:
        return _EpochIterator(self)

    def __len__(self) -> int:
        """This rank's batches in a whole epoch."""
        self._follow_job()
        count = self._facts["count"]
        if count is None and self._data_loader is not None:
            return len(self._data_loader)
        if count is None:
            why = "never ends" if self._facts["endless"] else "cannot tell how many batches it has until it has run"
            raise TypeError(f"{self._path} {why}, so it has no len().")
        if self._facts["may_fall_short"]:
            raise TypeError(
                f"{self._path} has on_error: skip, so it has no len(). operator.length_hint() gives the most, {count}."
            )
        return count

    def __length_hint__(self) -> int:
        return self._facts["count"] or 0

    def __bool__(self) -> bool:
        return True

    def set_epoch(self, epoch: int) -> None:
        """Chooses what the next loop gives. Naming the epoch that a restored state was taken in keeps that place."""
        self._position.choose(whole_number("epoch", epoch, 0, 2**62))

    def state_dict(self) -> dict[str, Any]:
        """Where the job stands, after the last batch delivered. It holds only numbers and text."""
        self._follow_job()
        position = self._position
        active = self._latest
        # Accelerate meets the end while it reads a short last step, and trains on that later.
        is_held = active and active.is_over and active.wrapper is not None and position.chosen_epoch is None
        if active and (self._under_way or (is_held and active.untrained())):
            place = self._place_in(active, math.inf)
        else:
            place = position.left_at or position.upcoming()
        state = {"version": _STATE_VERSION, "checkpoint": self._session.save(place)}
        if place.epoch == position.padded_epoch:
            state["pads_only"] = 1
        if active and active.synced and place.epoch == active.start.epoch and active.synced.is_evening_out():
            state["evening_out"] = place.legs
        if place.epoch - 1 == position.unfinished_epoch:
            state["after_last_batch"] = 1
        return state

    def load_state_dict(self, state: Mapping[str, Any], *, ignore_file_times: bool = False) -> None:
        """Makes the next loop give the rest of the saved epoch. Any rank's state serves every rank."""
        version = state.get("version") if isinstance(state, Mapping) else None
        if isinstance(version, int) and version > _STATE_VERSION:
            _refuse_state(
                f"it has format version {version}, and this release reads up to {_STATE_VERSION}. Use a later Headrace."
            )
        if version not in (1, _STATE_VERSION) or not isinstance(state.get("checkpoint"), str):
            _refuse_state("it did not come from a loader's state_dict().")
        self._restored = None
        self._follow_job()
        progress = self._session.restore(state["checkpoint"], ignore_file_times)
        if version == 1:  # its position started again from 0 where a rank began to pad
            progress.in_epoch += whole_number("before_padding", state.get("before_padding", -1), 0, 2**62)
        if progress.legs != state.get("evening_out", progress.legs):
            _refuse_state("a rank had run out of batches, so the rest of this epoch needs the same batch size.")
        self._leave(self._under_way)
        self._position = Position.restored(
            progress, pads_only=version == 1 or "pads_only" in state, after_last_batch="after_last_batch" in state
        )
        self._restored, self._latest = (dict(state), ignore_file_times), None
        if (node := self._facts["inexact_node"]) and progress.in_epoch > 0:
            message = f"{node} is not deterministic, so some elements may be repeated or left out."
            self._warn([("inexact-resume", message)])

    def report(self) -> dict[str, Any]:
        """The figures of `headrace run --report`, over all epochs so far. The loop's body is the consumer."""
        return Report(json.loads(self._session.report()))

    def close(self) -> None:
        """Stops its threads and frees its memory. Batches and report() remain."""
        self._under_way = None
        self._close()

    def __enter__(self) -> "Loader":
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "a loader cannot be pickled or copied. Load one in each process, and pass its state_dict(). A DataLoader "
            "around it needs num_workers=0."
        )

    def __repr__(self) -> str:
        return f"<headrace.Loader of {self._path!r}, epoch {self.epoch}>"

    def _open(self, job: Job) -> None:
        with in_folder(self._folder):
            session = self._open_session(rank=job.rank, local_ranks=job.local_ranks, evens_steps=job.has_store)
        self._job, self._session, self._facts = job, session, session.facts()
        self._close = weakref.finalize(self, session.close)  # which also runs when the interpreter exits
        # Whether ranks stay uneven is known only once an epoch begins.
        self._warn([warning for warning in self._facts["warnings"] if warning[0] != _UNEVEN_RANKS], stacklevel=5)

    def _follow_job(self) -> None:
        """Checks the pipeline again if the rank has changed, as it does when torch.distributed starts after load()."""
        if self._under_way or not self._close.alive or is_forked():
            return
        self._is_sharded_by_caller |= trainers.caller_shards()
        job = Job() if self._is_sharded_by_caller else find_job(self._group, self._launched)
        if job == self._job:
            self._job = job  # its store may be a new one
            return
        if self._job.has_store and not job.has_store and not self._is_sharded_by_caller:
            return  # keep the rank after its process group is destroyed
        close_old, position = self._close, self._position
        self._open(job)
        close_old()
        position.next, position.left_at, self._skipped = Progress().start_of(position.next.epoch), None, 0
        if self._restored:
            self.load_state_dict(self._restored[0], ignore_file_times=self._restored[1])
            self._position.chosen_epoch = position.chosen_epoch

    def _warn(self, problems: Iterable[tuple[str, str]], stacklevel: int = 3) -> None:
        for code, line in problems:
            if line not in self._warned:
                self._warned.add(line)
                warnings.warn(PipelineWarning(line, code), stacklevel=stacklevel)

    def _place_in(self, active: _ActiveEpoch, seconds: float) -> Progress:
        """Waits up to `seconds` to learn whether the epoch has another batch."""
        untrained = active.untrained()
        place = (active.reached or (active.synced or self._session).progress()).copy()
        place.in_epoch = active.steps - untrained
        place.in_all = active.start.in_all + place.in_epoch - active.start.in_epoch
        if not (active.is_over or untrained or self._facts["endless"]) and active.steps > active.start.in_epoch:
            if active.synced:
                active.is_over = seconds == math.inf and not active.synced.has_more()
            elif self._facts["count"] is None or self._facts["may_fall_short"] or place.legs:
                active.is_over = bool(self._session.at_end(seconds))
        return place.start_of(place.epoch + 1) if active.is_over and not untrained else place

    def _synced_epoch(self, start: Progress) -> SyncedEpoch | None:
        """What keeps the ranks' step counts equal. None if they are equal anyway, or the ranks share no store."""
        facts, job = self._facts, self._job
        automatic = [shard for shard in facts["shards"] if shard["count_is_auto"] and shard["index_is_auto"]]
        even = automatic[0]["even"] if automatic else "off"
        may_differ = not facts["endless"] and (facts["count"] is None or facts["may_fall_short"])
        if not (job.rank and job.has_store and may_differ) or even == "off":
            return None
        keys = [f"{self._name}/{self._epochs_finished}/{start.epoch}/{rank}" for rank in range(job.rank[1])]
        counts = BatchCounts(
            job.store, keys, job.rank[0], pads=even == "pad" or (even == "steps" and not facts["drops_remainder"])
        )
        cuts = even == "steps" and facts["ends_in_batch"] and start.epoch != self._position.padded_epoch
        return SyncedEpoch(self._session, counts, start.in_epoch, cuts)

    def _refuse_in_workers(self) -> None:
        """A DataLoader's worker is made anew each epoch, and knows nothing of the other workers."""
        workers = trainers.data_loader_workers()
        has_own_share = workers == 1 or any(not shard["index_is_auto"] for shard in self._facts["shards"])
        if workers and not (has_own_share and self._position.chosen_epoch is not None):
            raise Error(
                "each of a DataLoader's workers would give the same elements, and in every epoch the first one's. A "
                "loader is already parallel, so give the DataLoader num_workers=0."
            )

    def _begin(self) -> _ActiveEpoch:
        if self._position.take_spent_epoch():
            return _ActiveEpoch(self._position.next, 0, None, None, is_over=True)
        self._refuse_in_workers()
        self._leave(self._under_way)
        self._follow_job()
        start = self._position.upcoming()
        synced = self._synced_epoch(start)
        if synced is None:
            self._warn(self._facts["warnings"], stacklevel=4)
        if self._facts["uses_gpu"]:
            choose_gpu(self._framework.current_gpu())
        self._session.begin_epoch(start)
        self._position.begin(start)
        self._restored = None
        self._under_way = self._latest = _ActiveEpoch(
            start, start.in_epoch, synced, trainers.caller_reading_ahead(), trainers.accelerate_wrapper()
        )
        if not self._under_way.fetcher:  # Lightning's fetcher starts reading before it calls set_epoch()
            self._position.spent_epoch = None
        return self._under_way

    def _next_of(self, active: _ActiveEpoch) -> Batch | None:
        convert = self._framework.convert
        if active.synced:
            fields = active.synced.next()
            batch = fields and {name: convert(tensor) for name, tensor in fields.items()}
            if active.synced.repeats:
                message = f"{self._path}: this rank ran out before the others, so it repeats its first batches."
                self._warn([("padded", message)], stacklevel=4)
        else:
            batch = self._session.next(convert)
        active.steps += batch is not None
        if active.steps == self._facts["count"] and not active.synced:
            # A trainer stops at len(), but a cache is complete only once it has seen the end.
            active.is_over = bool(self._session.at_end(math.inf))
        return batch

    def _leave(self, active: _ActiveEpoch | None) -> None:
        """Ends an epoch, at its end or short of it."""
        if active is None or active is not self._under_way or not self._close.alive or is_forked():
            return
        place = self._place_in(active, _SECONDS_TO_SEE_THE_END)
        active.reached = (active.synced or self._session).progress()
        self._position.leave(active.start.epoch, place)
        self._under_way = None
        self._session.end_epoch()
        if not active.is_over:
            if active.synced:
                active.synced.leave()
            return
        self._position.spent_epoch = None
        skipped, examples = self._session.skipped()
        if skipped > max(self._skipped, len(examples)):
            examples.append(f"{self._path}: {skipped:,} elements skipped so far.")
        self._skipped = skipped
        self._warn([("skipped", line) for line in examples], stacklevel=4)


def _refuse_state(why: str) -> NoReturn:
    raise PipelineError(f"cannot resume from this state: {why}", "cannot-resume")


class _Sampler:
    def __init__(self, loader: Loader) -> None:
        self._loader = loader

    def __len__(self) -> int:
        if self._loader._data_loader is None:
            raise TypeError("this loader's sampler has no len().")
        return len(self._loader._data_loader.sampler)

    def __bool__(self) -> bool:
        return True

    def set_epoch(self, epoch: int) -> None:
        self._loader.set_epoch(epoch)
        # When it resumes, Lightning has read its first batch before it says which epoch it is in.
        active = self._loader._under_way
        if (
            active
            and active.fetcher
            and active.fetcher.batches
            and active.fetcher.fetched == 1
            and active.start.epoch != epoch
        ):
            iter(active.fetcher)
            if self._loader.epoch == epoch:  # after reloading its loaders, Lightning starts once more
                self._loader.set_epoch(epoch)


class _EpochIterator(Iterator[Batch]):
    """The epoch begins at the first next(), because training frameworks make iterators that they never use. This is
    not a generator, because KeyboardInterrupt would end one."""

    def __init__(self, loader: Loader) -> None:
        self._loader = loader
        self._turn: _ActiveEpoch | None = None

    def __next__(self) -> Batch:
        loader, active = self._loader, self._turn
        if active is None:
            active = self._turn = loader._begin()
        if active is not loader._under_way:
            self._refuse(active)
        try:
            batch = loader._next_of(active)
        except DataError:
            loader._leave(active)
            raise
        if batch is None:
            active.is_over = True
            loader._leave(active)
            loader._position.unfinished_epoch = None
            loader._epochs_finished += 1  # counted only here, because every rank reaches this point
            raise StopIteration
        return loader._built.finish(batch) if loader._built and loader._built.finish else batch

    def _refuse(self, active: _ActiveEpoch) -> NoReturn:
        if active.is_over:
            raise StopIteration
        if not self._loader._close.alive:
            raise Error("this loader is closed.")
        raise Error("this epoch was ended by an error, by load_state_dict() or by another loop over the same loader.")

    def __del__(self) -> None:
        self._loader._leave(self._turn)


def load(
    path: StrPath,
    *,
    set: Mapping[str, Any] | None = None,
    framework: FrameworkName = "numpy",
    text: Literal["bytes", "str"] = "bytes",
    node: str | None = None,
    seed: int | None = None,
    threads: int | None = None,
    memory_budget: float | str | None = None,
    allow_python: bool = False,
    watch: bool = False,
    process_group: Any = None,
    _built: Built | None = None,
) -> Loader:
    """Reads and checks a pipeline file. Its consumer node is ignored, as the caller's loop takes that place.

    Args:
        set: Values for variables, or for "node.parameter". Text is read as it would be after --set.
        framework: Whose arrays the batches hold.
        text: What text comes as. With "str", bytes that are not UTF-8 become surrogates, as in a file's name.
        node: The node to read, in place of the file's output.
        seed: In place of the file's.
        threads: Cores to compute on. The default is this rank's share of the machine's.
        memory_budget: Bytes, or a size such as "512MiB". The default is this rank's share of half the memory.
        allow_python: Lets the Python nodes run the code that they name, under this interpreter.
        watch: Lets this user's designer attach to the run.
        process_group: The torch.distributed group whose ranks share out the data, if that is not all of them.

    Raises:
        PipelineError: The file or a setting is invalid.
        DataError: What it reads is missing or unreadable.
    """
    chosen = framework_named(framework, text)
    open_session = functools.partial(
        Session,
        path=os.fsencode(path),
        overrides=overrides_of(set or {}),
        node=node or "",
        seed=None if seed is None else whole_number("seed", seed, -(2**63), 2**64 - 1) % 2**64,
        threads=0 if threads is None else whole_number("threads", threads, 1, 1024),
        memory_budget=0 if memory_budget is None else bytes_of(memory_budget),
        allow_python=bool(allow_python),
        python=os.fsencode(sys.executable),
        watch=bool(watch),
        takes_gpu_tensors=chosen.takes_gpu_tensors,
        alignment=chosen.alignment,
        text=_built.text if _built else None,
        places=_built.places if _built else {},
        live={name: each.path for name, each in _built.pickles.items()} if _built else {},
    )
    return Loader(path, open_session, chosen, process_group, _built)
