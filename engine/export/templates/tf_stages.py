"""What exported tf.data code joins, shards and splits streams with."""

import os
from typing import Any

import numpy as np
import tensorflow as tf


def merged(*elements: dict[str, Any]) -> dict[str, Any]:
    return {name: value for element in elements for name, value in element.items()}


def launcher_setting(variables: list[str], otherwise: int) -> int:
    return next((int(os.environ[name]) for name in variables if name in os.environ), otherwise)


def ranks() -> int:
    return launcher_setting(["WORLD_SIZE", "OMPI_COMM_WORLD_SIZE", "SLURM_NTASKS"], 1)


def rank() -> int:
    return launcher_setting(["RANK", "OMPI_COMM_WORLD_RANK", "SLURM_PROCID"], 0)


def even_shard(elements: Any, count: Any, index: Any, pad: bool) -> Any:
    """Drops a short last round, or pads it from the start. Unless its length is known, it reads the input twice."""
    if isinstance(count, int) and count == 1:
        return elements
    length = elements.cardinality()
    if length == tf.data.UNKNOWN_CARDINALITY:
        length = elements.reduce(np.int64(0), lambda seen, _: seen + 1)
    if length != tf.data.INFINITE_CARDINALITY:
        elements = elements.repeat().take((length + (count - 1 if pad else 0)) // count * count)
    return elements.shard(count, index)


def in_part(key: Any, seed: int, low: float, high: float) -> Any:
    """Whether the key's hash, from 0 to 1, is in this range."""
    text = key if key.dtype == tf.string else tf.strings.as_string(key)
    bucket = tf.strings.to_hash_bucket_strong(tf.strings.reduce_join(text, separator=","), 1 << 30, [seed, 0])
    return (low <= bucket / (1 << 30)) & (bucket / (1 << 30) < high)
