"""What exported tf.data code joins, shards and splits streams with."""

import os
from typing import Any

import numpy as np
import tensorflow as tf


def merged(*elements: dict[str, Any]) -> dict[str, Any]:
    return {name: value for element in elements for name, value in element.items()}


def launched() -> tuple[int, int]:
    """This rank, and how many there are. A Slurm shell, batch or interactive, is one."""
    given = {name: value for name, value in os.environ.items() if value}
    step = given.get("SLURM_STEP_ID", "" if "SLURM_JOB_ID" in given else "0")
    in_step = step.isdigit() and int(step) < 0xFFFFFFF0 and "SLURM_PTY_PORT" not in given
    launchers = [("RANK", "WORLD_SIZE"), ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE")]
    if in_step or not step or "MPI_LOCALNRANKS" in given:
        launchers.append(("PMI_RANK", "PMI_SIZE"))
    if in_step:
        launchers += [("SLURM_PROCID", "SLURM_STEP_NUM_TASKS"), ("SLURM_PROCID", "SLURM_NTASKS")]
    for index, count in launchers:
        if count in given:
            return (0, 1) if given[count] == "1" else (int(given[index]), int(given[count]))
    return 0, 1


def ranks() -> int:
    return launched()[1]


def rank() -> int:
    return launched()[0]


def take_next(elements: Any, count: int) -> Any:
    """Each loop over it goes on where the last one stopped, by reading its way there."""
    loops = tf.Variable(0, dtype=tf.int64)
    stretch = tf.data.Dataset.range(1).flat_map(lambda _: elements.skip((loops.assign_add(1) - 1) * count))
    return stretch.take(count).apply(tf.data.experimental.assert_cardinality(count))


def length_of(elements: Any) -> Any:
    """Unless it is known, this reads them all."""
    length = elements.cardinality()
    return elements.reduce(np.int64(0), lambda seen, _: seen + 1) if length == tf.data.UNKNOWN_CARDINALITY else length


def even_steps(batches: Any, dealt: Any, count: int, index: int, size: int, drop: bool) -> Any:
    """A rank that would be a batch short gives its last element a batch of its own. With `drop`, all stop with it."""
    if count == 1:
        return batches
    length = length_of(dealt)
    steps = length // count // size
    if drop:
        return batches.take(steps)
    is_short = (length // count % size == 0) & (0 < length % count) & (length % count <= index)

    def parts(step: Any, batch: Any) -> Any:
        ends = tf.cond(
            is_short & (step == steps - 1), lambda: tf.constant([0, size - 1, size]), lambda: tf.constant([0, size])
        )
        bounds = tf.data.Dataset.from_tensor_slices((ends[:-1], ends[1:]))
        return bounds.map(lambda first, end: {name: values[first:end] for name, values in batch.items()})

    return batches.enumerate().flat_map(parts)


def even_shard(elements: Any, count: Any, index: Any, pad: bool) -> Any:
    """Drops a short last round, or pads it from the start."""
    if isinstance(count, int) and count == 1:
        return elements
    length = length_of(elements)
    if length != tf.data.INFINITE_CARDINALITY:
        elements = elements.repeat().take((length + (count - 1 if pad else 0)) // count * count)
    return elements.shard(count, index)


def split_hash(salt: int, values: Any) -> float:
    """Headrace's, from 0 to 1: each value goes through Philox-4x32, keyed by what the one before gave."""
    mask = 0xFFFFFFFF
    for value in np.ravel(values).astype(np.int64).tolist():
        a, b, c, d, key0, key1 = value & mask, value >> 32 & mask, mask, mask, salt & mask, salt >> 32
        for _ in range(10):
            first, second = 0xD2511F53 * a, 0xCD9E8D57 * c
            a, b, c, d = second >> 32 ^ b ^ key0, second & mask, first >> 32 ^ d ^ key1, first & mask
            key0, key1 = (key0 + 0x9E3779B9) & mask, (key1 + 0xBB67AE85) & mask
        salt = a << 32 | b
    return (salt >> 11) / 2**53


def in_part(key: Any, salt: int, low: float, high: float) -> Any:
    inside = tf.numpy_function(lambda values: low <= split_hash(salt, values) < high, [key], tf.bool, stateful=False)
    return tf.ensure_shape(inside, [])
