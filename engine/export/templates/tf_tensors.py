"""The built-ins for numbers and text, in exported tf.data code."""

import importlib
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf


def untranslated(why: str) -> Any:
    raise NotImplementedError(why)


def wait(milliseconds: Any) -> Any:
    def sleep(amount: Any) -> bool:
        time.sleep(float(amount) / 1000)
        return True

    return tf.numpy_function(sleep, [milliseconds], tf.bool)


def to_integer(x: Any, dtype: Any) -> Any:
    """Truncates and saturates, and NaN gives 0."""
    x = tf.cast(x, tf.float64)
    clipped = tf.cast(tf.maximum(tf.where(tf.math.is_nan(x), tf.zeros_like(x), x), dtype.min), dtype)
    return tf.where(x >= dtype.max, tf.constant(dtype.max, dtype), clipped)


def checked(x: Any, low: Any, high: Any) -> Any:
    wide = tf.cast(x, tf.int64)
    with tf.control_dependencies([tf.Assert(tf.reduce_all((low <= wide) & (wide <= high)), ["out of range:", x])]):
        return tf.identity(x)


def arange(start: Any, stop: Any, step: Any) -> Any:
    """Empty where tf.range would fail."""
    return tf.range(start, tf.where((stop - start) * step < 0, start, stop), step)


def size(x: Any, axis: int) -> Any:
    return tf.shape(x, tf.int64)[axis]


def matmul(a: Any, b: Any) -> Any:
    """NumPy's, where one side is a vector."""
    product = (a[None] if a.shape.rank == 1 else a) @ (b[:, None] if b.shape.rank == 1 else b)
    return tf.squeeze(product, [-2] * (a.shape.rank == 1) + [-1] * (b.shape.rank == 1))


def pick(x: Any, positions: dict[int, Any], in_front: bool) -> Any:
    """NumPy's indexing by arrays of positions, along these axes."""
    axes = list(positions)
    others = [axis for axis in range(x.shape.rank) if axis not in axes]
    wide = [tf.cast(positions[axis], tf.int64) for axis in axes]
    zeros = sum(map(tf.zeros_like, wide))
    wrapped = [zeros + tf.where(at < 0, at + size(x, axis), at) for axis, at in zip(axes, wide, strict=True)]
    picked = tf.gather_nd(tf.transpose(x, axes + others), tf.stack(wrapped, -1))
    new, before = picked.shape.rank - len(others), 0 if in_front else axes[0]
    return tf.transpose(picked, [*range(new, new + before), *range(new), *range(new + before, picked.shape.rank)])


def assigned(x: Any, part: Callable[[Any], Any], value: Any) -> Any:
    """A copy of x in which part(x) is the value."""
    places = part(tf.reshape(tf.range(tf.size(x)), tf.shape(x)))
    values = tf.reshape(tf.broadcast_to(value, tf.shape(places)), [-1])
    changed = tf.tensor_scatter_nd_update(tf.reshape(x, [-1]), tf.reshape(places, [-1, 1]), values)
    return tf.reshape(changed, tf.shape(x))


def roll_patch(x: Any, top: Any, bottom: Any, left: Any, right: Any, axis: int) -> Any:
    rows, columns = tf.range(size(x, axis)), tf.range(size(x, axis + 1))
    inside = ((top <= rows) & (rows < bottom))[:, None] & ((left <= columns) & (columns < right))
    return tf.where(inside[(..., *[None] * (x.shape.rank - axis - 2))], tf.roll(x, 1, 0), x)


def random_uniform(low: Any, high: Any, shape: Any) -> Any:
    return low + (high - low) * tf.random.uniform(shape, dtype=low.dtype)


def random_normal(mean: Any, std: Any, shape: Any) -> Any:
    return mean + std * tf.random.normal(shape, dtype=mean.dtype)


def random_int(low: Any, high: Any, shape: Any) -> Any:
    return low + tf.random.uniform(shape, 0, 1 << 62, tf.int64) % (high - low)


def random_beta(a: Any, b: Any, shape: Any) -> Any:
    x, y = (tf.random.gamma([], tf.broadcast_to(tf.cast(each, tf.float64), shape), dtype=tf.float64) for each in (a, b))
    return tf.cast(x / (x + y), a.dtype)


def on_texts(function: Callable[..., Any], dtype: Any, *texts: Any) -> Any:
    """Calls Python for each value, where TensorFlow has no such operation."""

    def run(*values: Any) -> Any:
        results = np.frompyfunc(function, len(values), 1)(*(np.asarray(each, object) for each in values))
        return np.asarray(results, dtype.as_numpy_dtype)

    shape = max((tf.convert_to_tensor(each).shape for each in texts), key=len)
    return tf.ensure_shape(tf.numpy_function(run, texts, dtype, stateful=False), [None] * len(shape))


def hash_bucket(text: Any, buckets: int) -> Any:
    xxhash = importlib.import_module("xxhash")
    return on_texts(lambda value: xxhash.xxh3_64_intdigest(value) % buckets, tf.int64, text)


def as_text(x: Any, how: str = "") -> Any:
    if not how and x.shape.rank == 0 and (x.dtype == tf.string or x.dtype.is_integer):
        return x if x.dtype == tf.string else tf.strings.as_string(tf.cast(x, tf.int64))

    def write(value: Any) -> bytes:
        plain = value.decode() if isinstance(value, bytes) else value.tolist() if how or value.ndim else value
        return (repr(plain) if how == "!r" else format(plain, how) if how else str(plain)).encode()

    return tf.ensure_shape(tf.numpy_function(write, [x], tf.string, stateful=False), [])


def slice_text(text: Any, start: Any = None, stop: Any = None) -> Any:
    return tf.strings.reduce_join(tf.strings.bytes_split(text)[start:stop])


def lookup(x: Any, vocabulary: list[Any]) -> Any:
    """Each value's position, or -1."""
    keys = x if x.dtype == tf.string else tf.cast(x, tf.int64)
    positions = {key: position for position, key in reversed(list(enumerate(vocabulary)))}
    with tf.init_scope():
        entries = tf.lookup.KeyValueTensorInitializer(list(positions), list(positions.values()), keys.dtype, tf.int64)
        table = tf.lookup.StaticHashTable(entries, -1)
    return table[keys]
