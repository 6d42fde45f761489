"""A pipeline as an iterable of batches: its epochs, and where it stands in them."""

import json
import os
import sys
import warnings
import weakref
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NoReturn

from headrace.errors import DataError, Error, PipelineError, PipelineWarning
from headrace.frameworks import FrameworkName, framework_named
from headrace.lib._engine import Progress, Session, is_forked
from headrace.ranks import UNEVEN_RANKS, Ranks, Tally
from headrace.settings import StrPath, bytes_of, overrides_of, whole_number

Batch = dict[str, Any]

_STATE_VERSION = 1


@dataclass(frozen=True)
class _Place:
    progress: Progress
    # The batches of this epoch before the rank ran out and started over, to keep in step with the others.
    before: int = 0


class Loader:
    """Each loop over it is the next epoch. See load()."""

    def __init__(self, path: StrPath, session: Session, convert: Any) -> None:
        self._path = os.fsdecode(path)
        self._session = session
        self._convert = convert
        self._close = weakref.finalize(self, session.close)  # which also runs when the interpreter exits
        self._facts = session.facts()
        self._ranks = Ranks(self._path, self._facts)
        self._next = _Place(Progress())
        self._left_at: _Place | None = None  # in an epoch that was cut short
        self._under_way: _Turn | None = None
        self._skipped = 0
        self._said: set[str] = set()

    @property
    def classes(self) -> list[str] | None:
        """An image_folder's classes, by label."""
        return list(self._facts["classes"]) or None

    @property
    def epoch(self) -> int:
        """The epoch under way, or else the one that the next loop gives. The first is 0."""
        return self._under_way.epoch if self._under_way else self._next.progress.epoch

    def __iter__(self) -> Iterator[Batch]:
        return _Epoch(self)

    def __len__(self) -> int:
        """This rank's batches in a whole epoch."""
        count = self._facts["count"]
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
        """Chooses what the next loop gives. Naming the epoch that load_state_dict() left off in keeps that place."""
        epoch = whole_number("epoch", epoch, 0, 2**62)
        self._left_at = None
        if epoch != self._next.progress.epoch:
            self._next = _start_of(epoch)

    def state_dict(self) -> dict[str, Any]:
        """Where this rank stands, after the last batch delivered. It holds only numbers and text."""
        place = self._place_in(self._under_way) if self._under_way else self._left_at or self._upcoming()
        return {
            "version": _STATE_VERSION,
            "checkpoint": self._session.save(place.progress),
            "before_padding": place.before,
        }

    def load_state_dict(self, state: Mapping[str, Any], *, ignore_file_times: bool = False) -> None:
        """Makes the next loop give the rest of the saved epoch."""
        version = state.get("version") if isinstance(state, Mapping) else None
        if isinstance(version, int) and version > _STATE_VERSION:
            raise PipelineError(
                f"cannot resume from this state: it has format version {version}, and this release reads up to "
                f"{_STATE_VERSION}. Use a later Headrace."
            )
        if version != _STATE_VERSION or not isinstance(state.get("checkpoint"), str) or "before_padding" not in state:
            raise PipelineError("cannot resume from this state: it did not come from a loader's state_dict().")
        before = whole_number("before_padding", state["before_padding"], 0, 2**62)
        progress = self._session.restore(state["checkpoint"], ignore_file_times)
        self._leave(self._under_way)
        self._next, self._left_at = _Place(progress, before), None
        if (node := self._facts["inexact_node"]) and progress.in_epoch > 0:
            self._warn([f"{node} is not deterministic, so some elements may be repeated or left out."])

    def report(self) -> dict[str, Any]:
        """The figures of `headrace run --report`, over all epochs so far. The loop's body is the consumer."""
        report: dict[str, Any] = json.loads(self._session.report())
        return report

    def close(self) -> None:
        """Stops its threads and frees its memory. Batches and report() remain."""
        self._under_way = None
        self._close()

    def __enter__(self) -> "Loader":
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def __reduce__(self) -> NoReturn:
        raise TypeError("a loader cannot be pickled or copied. Load one in each process, and pass its state_dict().")

    def __repr__(self) -> str:
        return f"<headrace.Loader of {self._path!r}, epoch {self.epoch}>"

    def _warn(self, lines: list[str], stacklevel: int = 3) -> None:
        for line in lines:
            if line not in self._said:
                self._said.add(line)
                warnings.warn(line, PipelineWarning, stacklevel=stacklevel)

    def _upcoming(self) -> _Place:
        progress = self._next.progress
        progress.in_all = progress.in_all or self._session.progress().in_all
        return self._next

    def _place_in(self, turn: "_Turn") -> _Place:
        return _Place(self._session.progress(), turn.before)

    def _begin(self) -> "_Turn":
        self._leave(self._under_way)
        start = self._upcoming()
        epoch = start.progress.epoch
        tally = self._ranks.tally(epoch)
        if tally is None:
            self._warn(self._facts["warnings"], stacklevel=4)
        elif start.before:
            tally.announce(start.before, ended=True)
        self._session.begin_epoch(start.progress)
        self._next, self._left_at = _start_of(epoch + 1), None
        self._under_way = _Turn(epoch, start.before, start.before + start.progress.in_epoch, tally)
        return self._under_way

    def _next_in_step(self, turn: "_Turn", tally: Tally) -> Batch | None:
        batch = self._session.next(self._convert)
        if not turn.before:
            tally.announce(turn.steps + (batch is not None), ended=batch is None)
        if not tally.has_step(turn.steps + 1):
            return None
        if batch is None:
            turn.before = turn.steps
            self._session.start_over()
            batch = self._session.next(self._convert)
            if batch is None:
                raise DataError(f"{self._path} gives this rank no batch at all, so it has none to pad with.")
            self._warn([f"{self._path}: this rank ran out before the others, so it repeats its first batches."], 4)
        turn.steps += 1
        return batch

    def _leave(self, turn: "_Turn | None") -> None:
        """Cuts an epoch short."""
        if turn is None or turn is not self._under_way or not self._close.alive or is_forked():
            return
        self._left_at = self._place_in(turn)
        self._under_way = None
        self._session.end_epoch()
        if turn.tally:
            turn.tally.leave(turn.steps)

    def _finish(self) -> None:
        self._under_way = None
        self._session.end_epoch()
        self._ranks.epochs_finished += 1
        skipped, examples = self._session.skipped()
        if skipped > max(self._skipped, len(examples)):
            examples.append(f"{self._path}: {skipped:,} elements skipped so far.")
        self._skipped = skipped
        self._warn(examples, stacklevel=4)


@dataclass
class _Turn:
    """An epoch under way. The steps are counted only where there is a tally."""

    epoch: int
    before: int
    steps: int
    tally: Tally | None


def _start_of(epoch: int) -> _Place:
    progress = Progress()
    progress.epoch = epoch
    return _Place(progress)


class _Epoch(Iterator[Batch]):
    """It begins at its first next(), as training frameworks make iterators that they never use. It is no generator,
    which KeyboardInterrupt would end."""

    def __init__(self, loader: Loader) -> None:
        self._loader = loader
        self._turn: _Turn | None = None
        self._over = False

    def __next__(self) -> Batch:
        loader, turn = self._loader, self._turn
        if turn is None:
            turn = self._turn = loader._begin()
        elif turn is not loader._under_way:
            self._refuse()
        try:
            batch = loader._next_in_step(turn, turn.tally) if turn.tally else loader._session.next(loader._convert)
        except DataError:
            loader._leave(turn)
            raise
        if batch is None:
            self._over = True
            loader._finish()
            raise StopIteration
        return batch

    def _refuse(self) -> NoReturn:
        if self._over:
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
    node: str | None = None,
    seed: int | None = None,
    threads: int | None = None,
    memory_budget: float | str | None = None,
    allow_python: bool = False,
    watch: bool = False,
) -> Loader:
    """Reads and checks a pipeline file. Its consumer node is ignored, as the caller's loop takes that place.

    Args:
        set: Values for variables, or for "node.parameter". Text is read as it would be after --set.
        framework: Whose arrays the batches hold.
        node: The node to read, in place of the file's output.
        seed: In place of the file's.
        threads: Cores to compute on. The default is all that the process may use.
        memory_budget: Bytes, or a size such as "512MiB". The default is half of what the process may use.
        allow_python: Lets python_map and python_source run their code, under this interpreter.
        watch: Lets this user's designer attach to the run.

    Raises:
        PipelineError: The file or a setting is invalid.
        DataError: What it reads is missing or unreadable.
    """
    chosen = framework_named(framework)
    session = Session(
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
    )
    loader = Loader(path, session, chosen.convert)
    # Whether ranks stay uneven is known only once the first epoch begins.
    loader._warn([line for line in loader._facts["warnings"] if UNEVEN_RANKS not in line])
    return loader
