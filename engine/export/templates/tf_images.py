"""The built-ins for images, in exported tf.data code."""

import itertools
import math
from collections.abc import Callable
from typing import Any

import tensorflow as tf
from tf_tensors import assigned, size


def decode_image(data: Any, channels: int) -> Any:
    decoded = tf.cond(
        tf.io.is_jpeg(data),
        lambda: tf.io.decode_jpeg(data, min(channels, 3), dct_method="INTEGER_ACCURATE"),
        lambda: tf.io.decode_image(data, channels, expand_animations=False),
    )
    opaque = tf.pad(decoded, [[0, 0], [0, 0], [0, channels - tf.shape(decoded)[2]]], constant_values=255)
    return tf.ensure_shape(opaque, [None, None, channels])


def sides(x: Any) -> tuple[Any, Any]:
    return size(x, 0), size(x, 1)


def rounded(x: Any) -> Any:
    return tf.cast(tf.round(x), tf.int64)


def resize(x: Any, target: Any, method: str) -> Any:
    """One number is the shorter side."""
    if x.shape.rank == 2:
        return resize(x[..., None], target, method)[..., 0]
    if len(target) == 1:
        target = [side * target[0] // tf.minimum(*sides(x)) for side in sides(x)]
    resized = tf.image.resize(x, tf.cast(target, tf.int32), method, antialias=True)
    return tf.saturate_cast(tf.round(resized) if x.dtype.is_integer and method != "nearest" else resized, x.dtype)


def padded(x: Any, left: Any, top: Any, right: Any, bottom: Any) -> Any:
    return tf.pad(x, [[top, bottom], [left, right], *[[0, 0]] * (x.shape.rank - 2)])


def center_crop(x: Any, target: Any) -> Any:
    height, width = target[0], target[-1]
    rows, columns = tf.maximum(height - size(x, 0), 0), tf.maximum(width - size(x, 1), 0)
    x = padded(x, columns // 2, rows // 2, (columns + 1) // 2, (rows + 1) // 2)
    top, left = rounded((size(x, 0) - height) / 2), rounded((size(x, 1) - width) / 2)
    return x[top : top + height, left : left + width]


def random_place(x: Any, height: Any, width: Any) -> tuple[Any, Any]:
    top = tf.random.uniform([], 0, size(x, 0) - height + 1, tf.int64)
    return top, tf.random.uniform([], 0, size(x, 1) - width + 1, tf.int64)


def random_crop(x: Any, target: Any, padding: list[int], pad_if_needed: bool = False) -> Any:
    height, width = target[0], target[-1]
    x = padded(x, *padding)
    if pad_if_needed:
        rows, columns = tf.maximum(height - size(x, 0), 0), tf.maximum(width - size(x, 1), 0)
        x = padded(x, columns, rows, columns, rows)
    top, left = random_place(x, height, width)
    return x[top : top + height, left : left + width]


def random_sides(x: Any, scale: list[float], ratio: list[float]) -> tuple[Any, Any]:
    """Ten tries at a rectangle: the long and short sides of each, if the ratio is above 1."""
    area = tf.cast(size(x, 0) * size(x, 1), tf.float32) * tf.random.uniform([10], *scale)
    aspect = tf.exp(tf.random.uniform([10], math.log(ratio[0]), math.log(ratio[1])))
    return rounded(tf.sqrt(area * aspect)), rounded(tf.sqrt(area / aspect))


def random_resized_crop(x: Any, target: Any, scale: list[float], ratio: list[float], method: str) -> Any:
    rows, columns = sides(x)
    widths, heights = random_sides(x, scale, ratio)
    fits = (heights > 0) & (heights <= rows) & (widths > 0) & (widths <= columns)
    if tf.reduce_any(fits):
        height, width = heights[fits][0], widths[fits][0]
        top, left = random_place(x, height, width)
    else:
        height = tf.minimum(rows, rounded(tf.cast(columns, tf.float64) / ratio[0]))
        width = tf.minimum(columns, rounded(tf.cast(rows, tf.float64) * ratio[1]))
        top, left = (rows - height) // 2, (columns - width) // 2
    return resize(x[top : top + height, left : left + width], [target[0], target[-1]], method)


def random_flip(x: Any, p: float) -> Any:
    return tf.reverse(x, [1]) if tf.random.uniform([]) < p else x


def random_erasing(x: Any, p: float, scale: list[float], ratio: list[float], noise: bool = False) -> Any:
    heights, widths = random_sides(x, scale, ratio)
    fits = (heights < size(x, 0)) & (widths < size(x, 1)) & (tf.random.uniform([]) < p)
    height, width = (tf.concat([side[fits], [0]], 0)[0] for side in (heights, widths))
    top, left = random_place(x, height, width)
    shape = [height, width, *(size(x, axis) for axis in range(2, x.shape.rank))]
    filling = tf.saturate_cast(tf.random.normal(shape), x.dtype) if noise else tf.zeros(shape, x.dtype)
    return assigned(x, lambda whole: whole[top : top + height, left : left + width], filling)


def color_jitter(x: Any, **ranges: list[float]) -> Any:
    def grey(image: Any) -> Any:
        return tf.image.rgb_to_grayscale(image) if image.shape[-1] == 3 else image

    def blended(image: Any, other: Any, amount: Any) -> Any:
        return tf.clip_by_value(other + amount * (image - other), 0, 1)

    changes: dict[str, Callable[[Any, Any], Any]] = {
        "brightness": lambda image, amount: blended(image, 0.0, amount),
        "contrast": lambda image, amount: blended(image, tf.reduce_mean(grey(image)), amount),
        "saturation": lambda image, amount: blended(image, grey(image), amount),
        "hue": lambda image, amount: tf.image.adjust_hue(image, amount) if image.shape[-1] == 3 else image,
    }
    image = tf.image.convert_image_dtype(x, tf.float32)
    order = tf.random.shuffle(tf.range(len(ranges)))
    for turn, (index, name) in itertools.product(range(len(ranges)), enumerate(ranges)):
        if order[turn] == index:
            image = changes[name](image, tf.random.uniform([], *ranges[name]))
    return tf.image.convert_image_dtype(image, x.dtype, saturate=True)


def normalize(x: Any, mean: list[float], std: list[float]) -> Any:
    return (tf.cast(x, tf.float32) - (mean if mean[1:] else mean[0])) / (std if std[1:] else std[0])
