"""The nodes that continue a pipeline. Written by generate.py."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

from headrace.settings import Function, StrPath

if TYPE_CHECKING:
    from headrace.pipeline import Pipeline


class Stages:
    def _then(self, kind: str, given: dict[str, Any]) -> "Pipeline":
        raise NotImplementedError

    def map(
        self,
        fn: Function,
        num_parallel_calls: int | Literal["auto"] | None = None,
        deterministic: bool | None = None,
        on_error: Literal["stop", "skip"] | None = None,
        device: Literal["cpu", "cuda", "auto"] | None = None,
        decoder: Literal["cpu", "gpu"] | None = None,
        *,
        name: str | None = None,
        accept: Sequence[Literal["split-leak", "frozen-randomness", "normalize-scale", "no-shard"]] | None = None,
        bypass: bool | None = None,
        note: str | None = None,
    ) -> "Pipeline":
        """Applies a function to each element. Write it for one element: the engine vectorises it.

        Args:
            fn: A lambda, or defs of which the last is called. Parameters take fields by name. A returned dict is
                the new element; any other value replaces the first parameter's field.
            num_parallel_calls: How many calls overlap. With 1, the work happens when the reader asks. Default:
                auto.
            deterministic: Keep the order. Without it, an element that is ready may overtake one that is not.
                Default: true.
            on_error: When an element fails here: stop the run, or skip that element and report it. Default: stop.
            device: Where it runs: cuda is an NVIDIA GPU, and auto one if it is usable, else the CPU. cpu leaves
                what is on a GPU there until a node needs it. Default: cpu.
            decoder: Who decodes JPEG files, where the map runs on a GPU. gpu is nvJPEG, whose pixels differ a
                little, and which may make some up for a damaged file. Default: cpu.
        """
        return self._then("map", locals())

    def python_map(
        self,
        callable: Function,
        num_parallel_calls: int | Literal["auto"] | None = None,
        arguments: Any = None,
        fields: Sequence[str] | None = None,
        signature: Any = None,
        interpreter: str | None = None,
        timeout_s: float | None = None,
        on_error: Literal["stop", "skip"] | None = None,
        *,
        name: str | None = None,
        accept: Sequence[Literal["split-leak", "frozen-randomness", "normalize-scale", "no-shard"]] | None = None,
        bypass: bool | None = None,
        note: str | None = None,
    ) -> "Pipeline":
        """Applies a Python function of yours to each element, in worker processes.

        Args:
            callable: A function, written module:function. It takes fields by name as NumPy values, and returns as
                a map's does, or a tuple. The module is beside the pipeline file, or installed; a path ending in
                .py works too.
            num_parallel_calls: How many workers. With 1, the work happens when the reader asks. Default: auto.
            arguments: Constant keyword arguments for it, as in {path: train.h5}. Default: none.
            fields: Names for the parts of a tuple that it gives. A nested dict's values get names such as
                target.boxes. Default: its parameters' names, or field_0, field_1 and so on.
            signature: Each field of the result and its type, as in {tokens: "int32[?]"}. Values are converted to
                it. Default: learnt from a first call.
            interpreter: The Python that runs it, such as .venv/bin/python. It needs NumPy. Default: the caller's,
                HEADRACE_PYTHON or python3.
            timeout_s: After so many seconds on one element, it is taken to hang, and the run fails. Default: 600.
            on_error: When an element fails here: stop the run, or skip that element and report it. Default: stop.
        """
        return self._then("python_map", locals())

    def python_flat_map(
        self,
        callable: Function,
        num_parallel_calls: int | Literal["auto"] | None = None,
        arguments: Any = None,
        fields: Sequence[str] | None = None,
        signature: Any = None,
        interpreter: str | None = None,
        timeout_s: float | None = None,
        on_error: Literal["stop", "skip"] | None = None,
        *,
        name: str | None = None,
        accept: Sequence[Literal["split-leak", "frozen-randomness", "normalize-scale", "no-shard"]] | None = None,
        bypass: bool | None = None,
        note: str | None = None,
    ) -> "Pipeline":
        """Gives all that a Python generator of yours yields for each element, in worker processes.

        Args:
            callable: A function, written module:function. It takes fields by name as NumPy values, and yields
                dicts or tuples. The module is beside the pipeline file, or installed; a path ending in .py works
                too.
            num_parallel_calls: How many workers. With 1, the work happens when the reader asks. Default: auto.
            arguments: Constant keyword arguments for it, as in {path: train.h5}. Default: none.
            fields: Names for the parts of a tuple that it gives. A nested dict's values get names such as
                target.boxes. Default: its parameters' names, or field_0, field_1 and so on.
            signature: Each field of the result and its type, as in {tokens: "int32[?]"}. Values are converted to
                it. Default: learnt from a first call.
            interpreter: The Python that runs it, such as .venv/bin/python. It needs NumPy. Default: the caller's,
                HEADRACE_PYTHON or python3.
            timeout_s: After so many seconds on one element, it is taken to hang, and the run fails. Default: 600.
            on_error: When an element fails here: stop the run, or skip that element and report it. Default: stop.
        """
        return self._then("python_flat_map", locals())

    def filter(
        self,
        fn: Function,
        on_error: Literal["stop", "skip"] | None = None,
        num_parallel_calls: int | Literal["auto"] | None = None,
        *,
        name: str | None = None,
        accept: Sequence[Literal["split-leak", "frozen-randomness", "normalize-scale", "no-shard"]] | None = None,
        bypass: bool | None = None,
        note: str | None = None,
    ) -> "Pipeline":
        """Keeps the elements for which a function is true. Fields that it does not use are not read.

        Args:
            fn: A lambda, or defs of which the last is called. Parameters take fields by name, and it returns one
                bool.
            on_error: When an element fails here: stop the run, or skip that element and report it. Default: stop.
            num_parallel_calls: How many calls overlap. With 1, the work happens when the reader asks. Default:
                auto.
        """
        return self._then("filter", locals())

    def python_filter(
        self,
        callable: Function,
        num_parallel_calls: int | Literal["auto"] | None = None,
        arguments: Any = None,
        interpreter: str | None = None,
        timeout_s: float | None = None,
        on_error: Literal["stop", "skip"] | None = None,
        *,
        name: str | None = None,
        accept: Sequence[Literal["split-leak", "frozen-randomness", "normalize-scale", "no-shard"]] | None = None,
        bypass: bool | None = None,
        note: str | None = None,
    ) -> "Pipeline":
        """Keeps the elements for which a Python function of yours is true, in worker processes.

        Args:
            callable: A function, written module:function. It takes fields by name as NumPy values, and returns
                True or False. The module is beside the pipeline file, or installed; a path ending in .py works
                too.
            num_parallel_calls: How many workers. With 1, the work happens when the reader asks. Default: auto.
            arguments: Constant keyword arguments for it, as in {path: train.h5}. Default: none.
            interpreter: The Python that runs it, such as .venv/bin/python. It needs NumPy. Default: the caller's,
                HEADRACE_PYTHON or python3.
            timeout_s: After so many seconds on one element, it is taken to hang, and the run fails. Default: 600.
            on_error: When an element fails here: stop the run, or skip that element and report it. Default: stop.
        """
        return self._then("python_filter", locals())

    def shuffle(
        self,
        buffer_size: int | Literal["all"],
        reshuffle_each_epoch: bool | None = None,
        method: Literal["buffer", "permutation"] | None = None,
        *,
        name: str | None = None,
        accept: Sequence[Literal["split-leak", "frozen-randomness", "normalize-scale", "no-shard"]] | None = None,
        bypass: bool | None = None,
        note: str | None = None,
    ) -> "Pipeline":
        """Draws elements at random from a buffer. Straight after a folder or a cache it holds only their positions.

        Args:
            buffer_size: How many elements to draw from. all is a perfect shuffle.
            reshuffle_each_epoch: Take a new order for each epoch and each repeat. Default: true.
            method: permutation computes each position, so billions take no memory and resume at once. It needs
                buffer_size: all, and an input that can be read in any order. Default: buffer.
        """
        return self._then("shuffle", locals())

    def sample(
        self,
        weight: str | None = None,
        balance: str | None = None,
        count: int | None = None,
        *,
        name: str | None = None,
        accept: Sequence[Literal["split-leak", "frozen-randomness", "normalize-scale", "no-shard"]] | None = None,
        bypass: bool | None = None,
        note: str | None = None,
    ) -> "Pipeline":
        """Draws elements with replacement, anew each epoch and the same on all ranks. Put it before the shard, and
        before decoding.

        Args:
            weight: The field that says how likely each element is. Default: all alike.
            balance: A field, such as the label, whose values are to be equally likely. Default: none.
            count: How many to draw in each pass. Default: as many as the input has.
        """
        return self._then("sample", locals())

    def interleave(
        self,
        each: "Pipeline",
        cycle_length: int | None = None,
        block_length: int | None = None,
        num_parallel_calls: int | Literal["auto"] | None = None,
        deterministic: bool | None = None,
        *,
        name: str | None = None,
        accept: Sequence[Literal["split-leak", "frozen-randomness", "normalize-scale", "no-shard"]] | None = None,
        bypass: bool | None = None,
        note: str | None = None,
    ) -> "Pipeline":
        """Opens a branch for each input element, and takes from several branches in turn. Parameters in the branch
        may use ${item.FIELD}.

        Args:
            each: The last node of the branch to open for each item.
            cycle_length: How many branches take turns. Default: 4.
            block_length: How many elements a branch gives in its turn. Default: 1.
            num_parallel_calls: How many branches are read at once. With 1, nothing is read ahead. Default: auto.
            deterministic: Keep the order. Without it, an element that is ready may overtake one that is not.
                Default: true.
        """
        return self._then("interleave", locals())

    def repeat(
        self,
        count: int | None = None,
        *,
        name: str | None = None,
        accept: Sequence[Literal["split-leak", "frozen-randomness", "normalize-scale", "no-shard"]] | None = None,
        bypass: bool | None = None,
        note: str | None = None,
    ) -> "Pipeline":
        """Goes through its input again and again, with fresh shuffles and random draws each time.

        Args:
            count: How many passes. Default: for ever.
        """
        return self._then("repeat", locals())

    def take(
        self,
        count: int,
        restart: bool | None = None,
        *,
        name: str | None = None,
        accept: Sequence[Literal["split-leak", "frozen-randomness", "normalize-scale", "no-shard"]] | None = None,
        bypass: bool | None = None,
        note: str | None = None,
    ) -> "Pipeline":
        """The first elements of its input. Over an endless one, each epoch goes on where the last stopped.

        Args:
            count: How many, at most.
            restart: Start an endless input afresh each epoch. Default: false.
        """
        return self._then("take", locals())

    def skip(
        self,
        count: int,
        *,
        name: str | None = None,
        accept: Sequence[Literal["split-leak", "frozen-randomness", "normalize-scale", "no-shard"]] | None = None,
        bypass: bool | None = None,
        note: str | None = None,
    ) -> "Pipeline":
        """Leaves out the first elements of its input, where it can without making them.

        Args:
            count: How many to leave out.
        """
        return self._then("skip", locals())

    def split(
        self,
        fractions: Any,
        part: str,
        key: str | None = None,
        stratify: str | None = None,
        seed: int | None = None,
        *,
        name: str | None = None,
        accept: Sequence[Literal["split-leak", "frozen-randomness", "normalize-scale", "no-shard"]] | None = None,
        bypass: bool | None = None,
        note: str | None = None,
    ) -> "Pipeline":
        """Keeps one part of the data, chosen by a hash, so that no epoch, rank or run moves an element to another.

        Args:
            fractions: Each part's name and share. The parts' real sizes come close to these.
            part: The part to keep.
            key: The field to hash. Elements with the same value stay together, and stay put when data is added.
                Default: the position.
            stratify: A field, such as the label, whose every value keeps the shares. The input is read once more
                to count them. Default: none.
            seed: Another number gives another split. The pipeline's seed has no effect. Default: 0.
        """
        return self._then("split", locals())

    def exclude(
        self,
        origins: Sequence[str],
        *,
        name: str | None = None,
        accept: Sequence[Literal["split-leak", "frozen-randomness", "normalize-scale", "no-shard"]] | None = None,
        bypass: bool | None = None,
        note: str | None = None,
    ) -> "Pipeline":
        """Leaves out the samples that it lists, such as broken files and duplicates. The data is not touched.

        Args:
            origins: Files or records as `inspect` names them, such as photos/cat/7.jpg or rows.csv line 12. The
                folders at the start may be left off.
        """
        return self._then("exclude", locals())

    def shard(
        self,
        count: int | Literal["auto"] | None = None,
        index: int | Literal["auto"] | None = None,
        even: Literal["off", "drop", "pad", "steps"] | None = None,
        by: Literal["elements", "files"] | None = None,
        *,
        name: str | None = None,
        accept: Sequence[Literal["split-leak", "frozen-randomness", "normalize-scale", "no-shard"]] | None = None,
        bypass: bool | None = None,
        note: str | None = None,
    ) -> "Pipeline":
        """Deals the elements out to the ranks of a training job in turn, and keeps this rank's. Put it before any
        costly map.

        Args:
            count: How many ranks. auto asks torch.distributed or the launcher, and is 1 without them. Default:
                auto.
            index: This rank, from 0. Default: auto.
            even: When the last round is short: leave ranks uneven, drop that round, pad it from the start, or
                give each element once and every rank as many steps. Default: steps when count is auto, else off.
            by: Straight after a source of records, files lets each rank read only its own part of the files.
                Default: elements.
        """
        return self._then("shard", locals())

    def batch(
        self,
        batch_size: int,
        drop_remainder: bool | None = None,
        *,
        name: str | None = None,
        accept: Sequence[Literal["split-leak", "frozen-randomness", "normalize-scale", "no-shard"]] | None = None,
        bypass: bool | None = None,
        note: str | None = None,
    ) -> "Pipeline":
        """Stacks consecutive elements along a new first axis. Their shapes must agree.

        Args:
            batch_size: Elements in each batch.
            drop_remainder: Leave out a last batch that is not full. Default: false.
        """
        return self._then("batch", locals())

    def padded_batch(
        self,
        batch_size: int,
        drop_remainder: bool | None = None,
        pad_value: Any = None,
        *,
        name: str | None = None,
        accept: Sequence[Literal["split-leak", "frozen-randomness", "normalize-scale", "no-shard"]] | None = None,
        bypass: bool | None = None,
        note: str | None = None,
    ) -> "Pipeline":
        """Stacks consecutive elements, and pads each at its end to the largest size in the batch.

        Args:
            batch_size: Elements in each batch.
            drop_remainder: Leave out a last batch that is not full. Default: false.
            pad_value: What fills the gaps: one value, or one for each field, as in {tokens: -1}. Otherwise
                numbers get 0, and text nothing. Default: 0.
        """
        return self._then("padded_batch", locals())

    def bucket_by_length(
        self,
        field: str,
        boundaries: Sequence[int],
        batch_sizes: Sequence[int],
        pad_value: Any = None,
        drop_remainder: bool | None = None,
        *,
        name: str | None = None,
        accept: Sequence[Literal["split-leak", "frozen-randomness", "normalize-scale", "no-shard"]] | None = None,
        bypass: bool | None = None,
        note: str | None = None,
    ) -> "Pipeline":
        """Makes padded batches of elements of similar length, so that there is little padding.

        Args:
            field: The field whose first axis is the length. For text, its bytes count.
            boundaries: The lengths at which the next bucket starts, in rising order.
            batch_sizes: One for each bucket, which is one more than there are boundaries.
            pad_value: What fills the gaps: one value, or one for each field, as in {tokens: -1}. Otherwise
                numbers get 0, and text nothing. Default: 0.
            drop_remainder: Leave out a last batch that is not full. Default: false.
        """
        return self._then("bucket_by_length", locals())

    def pack(
        self,
        length: int,
        method: Literal["concatenate", "best_fit"] | None = None,
        pad_value: Any = None,
        *,
        name: str | None = None,
        accept: Sequence[Literal["split-leak", "frozen-randomness", "normalize-scale", "no-shard"]] | None = None,
        bypass: bool | None = None,
        note: str | None = None,
    ) -> "Pipeline":
        """Joins vectors, such as documents' tokens, into rows of one length. It adds position_ids, and segment_ids
        that count a row's documents from 1 and are 0 in padding.

        Args:
            length: How many values a row has.
            method: concatenate cuts wherever a row ends, and pads only the last. best_fit never cuts an element
                that fits in a row. Default: concatenate.
            pad_value: What fills the gaps: one value, or one for each field, as in {tokens: -1}. Otherwise
                numbers get 0, and text nothing. Default: 0.
        """
        return self._then("pack", locals())

    def unbatch(
        self,
        *,
        name: str | None = None,
        accept: Sequence[Literal["split-leak", "frozen-randomness", "normalize-scale", "no-shard"]] | None = None,
        bypass: bool | None = None,
        note: str | None = None,
    ) -> "Pipeline":
        """Splits each element along its first axis, which must be as long in every field.
        """
        return self._then("unbatch", locals())

    def cache(
        self,
        path: StrPath | None = None,
        *,
        name: str | None = None,
        accept: Sequence[Literal["split-leak", "frozen-randomness", "normalize-scale", "no-shard"]] | None = None,
        bypass: bool | None = None,
        note: str | None = None,
    ) -> "Pipeline":
        """Keeps the first complete pass, in memory or on disk, so that later ones skip everything upstream.

        Args:
            path: A folder in which to keep it for later runs. It is made again when anything upstream changes.
                Default: in memory.
        """
        return self._then("cache", locals())

    def prefetch(
        self,
        buffer_size: int | Literal["auto"] | None = None,
        device: Literal["cpu", "cuda", "auto"] | None = None,
        *,
        name: str | None = None,
        accept: Sequence[Literal["split-leak", "frozen-randomness", "normalize-scale", "no-shard"]] | None = None,
        bypass: bool | None = None,
        note: str | None = None,
    ) -> "Pipeline":
        """Makes the next elements while its reader is busy with this one.

        Args:
            buffer_size: How many elements to hold. auto finds the fewest that keep its reader from waiting.
                Default: auto.
            device: Where it runs: cuda is an NVIDIA GPU, and auto one if it is usable, else the CPU. cpu leaves
                what is on a GPU there until a node needs it. Default: cpu.
        """
        return self._then("prefetch", locals())

    def consumer(
        self,
        step_ms: float | None = None,
        epochs: int | None = None,
        *,
        name: str | None = None,
        accept: Sequence[Literal["split-leak", "frozen-randomness", "normalize-scale", "no-shard"]] | None = None,
        bypass: bool | None = None,
        note: str | None = None,
    ) -> "Pipeline":
        """Stands in for the training loop: it takes an element, waits as a step would, and takes the next.

        Args:
            step_ms: Milliseconds that each step takes. Default: 0.
            epochs: How many passes over the input. Default: 1.
        """
        return self._then("consumer", locals())
