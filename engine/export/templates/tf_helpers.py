"""What exported tf.data code calls. An export copies the functions that it uses, and the imports that those need."""

import csv
import glob
import gzip
import importlib
import io
import itertools
import json
import math
import os
import re
import tarfile
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import tensorflow as tf


def untranslated(why: str) -> Any:
    raise NotImplementedError(why)


def spelt_out(pattern: str) -> list[str]:
    """Expands {a,b} and {000..127}."""
    braces = re.search(r"\{(\d+)\.\.(\d+)\}|\{([^{}]*,[^{}]*)\}", pattern)
    if not braces:
        return [pattern]
    first, last, listed = braces.groups()
    parts = listed.split(",") if listed else [str(n).zfill(len(first)) for n in range(int(first), int(last) + 1)]
    return [each for part in parts for each in spelt_out(pattern[: braces.start()] + part + pattern[braces.end() :])]


def matching(folder: str, patterns: Iterable[Any]) -> list[str]:
    """The files that the patterns name, as seen from the folder."""
    names = []
    for pattern in (each for written in patterns for each in spelt_out(os.fsdecode(written))):
        if "://" in pattern:
            found = tf.io.gfile.glob(pattern)
        elif os.path.isfile(os.path.join(folder, pattern)):
            found = [pattern]
        else:
            found = glob.glob(pattern, root_dir=folder, recursive=True)
        if not found:
            raise FileNotFoundError(f"no file matches {pattern}")
        names += sorted(found)
    return names


def file_names(folder: str, *patterns: Any) -> Any:
    def find(*texts: Any) -> Any:
        return np.array(
            [os.fsencode(name) for name in matching(folder, (np.asarray(t, object).item() for t in texts))], object
        )

    return tf.ensure_shape(tf.numpy_function(find, patterns, tf.string), [None])


def within_folder(folder: str, path: Any) -> Any:
    as_written = tf.strings.regex_full_match(path, r"(?s)(/|\w+://).*")
    return tf.where(as_written, path, tf.strings.join([os.path.join(folder, ""), path]))


def files_of(folder: str, *patterns: Any) -> Any:
    return within_folder(folder, file_names(folder, *patterns))


def opened(path: Any) -> Any:
    file = tf.io.gfile.GFile(os.fsdecode(path), "rb")
    is_gzip = file.read(2) == b"\x1f\x8b"
    file.seek(0)
    return gzip.GzipFile(fileobj=file) if is_gzip else file


def each_file(files: Any, read: Callable[[Any], Iterable[Any]], spec: Any) -> Any:
    """The elements that a Python reader finds in each file in turn."""
    return tf.data.Dataset.from_generator(
        lambda paths: itertools.chain.from_iterable(map(read, paths)), args=[files], output_signature=spec
    )


def rows_of_varied_length(spec: dict[str, Any], fields: dict[str, list[Any]]) -> Any:
    def rows() -> Iterator[dict[str, Any]]:
        for row in zip(*fields.values(), strict=True):
            yield {name: shaped(value, spec[name]) for name, value in zip(fields, row, strict=True)}

    return tf.data.Dataset.from_generator(rows, output_signature=spec)


def shaped(value: Any, spec: Any) -> Any:
    """An empty list has lost its inner axes."""
    tensor = tf.constant(value, spec.dtype)
    return tf.reshape(tensor, [*tensor.shape, *(size or 0 for size in spec.shape[tensor.shape.rank :])])


def wait(milliseconds: Any) -> Any:
    def sleep(amount: Any) -> bool:
        time.sleep(amount / 1000)
        return True

    return tf.numpy_function(sleep, [milliseconds], tf.bool)


def simulated(count: Any, open_ms: Any, read_ms: Any, size: Any) -> Any:
    def read(value: Any) -> dict[str, Any]:
        with tf.control_dependencies([wait(read_ms + open_ms * tf.cast(value == 0, tf.float64))]):
            element = {"value": tf.identity(value)}
        return {**element, "payload": tf.fill([size], tf.cast(value, tf.uint8))} if size else element

    return tf.data.Dataset.range(count).map(read)


def image_folder(folder: str, path: str, classes: list[str]) -> Any:
    """`image` holds the file's path until it is read."""
    paths, labels = [], []
    for label, name in enumerate(classes or [""]):
        for inside, folders, files in tf.io.gfile.walk(os.path.join(folder, path, name)):
            folders[:] = sorted(each for each in folders if not each.startswith("."))
            for file in sorted(files):
                if re.fullmatch(r"[^.].*\.(jpe?g|jpe|jfif|png|webp|bmp)", file, re.IGNORECASE):
                    paths.append(os.path.join(inside, file))
                    labels.append(label)
    names = [os.path.join(path, os.path.relpath(each, os.path.join(folder, path))) for each in paths]
    return tf.data.Dataset.from_tensor_slices({"image": paths, "label": np.array(labels, np.int64), "path": names})


def compression_of(path: Any) -> Any:
    return tf.where(tf.strings.regex_full_match(path, r"(?is).*\.gz(ip)?"), "GZIP", "")


def text_lines(files: Any) -> Any:
    paths = tf.data.Dataset.from_tensor_slices(files)
    return paths.flat_map(lambda path: tf.data.TextLineDataset(path, compression_of(path)))


def records(files: Any, compression: str | None) -> Any:
    paths = tf.data.Dataset.from_tensor_slices(files)
    return paths.flat_map(
        lambda path: tf.data.TFRecordDataset(path, compression_of(path) if compression is None else compression)
    )


def parse_example(record: Any, spec: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    features = {}
    for name, field in spec.items():
        stored = tf.string if field.dtype == tf.string else tf.float32 if field.dtype.is_floating else tf.int64
        if field.shape.is_fully_defined():
            default = tf.broadcast_to(tf.constant(defaults[name], stored), field.shape) if name in defaults else None
            features[name] = tf.io.FixedLenFeature(field.shape, stored, default)
        else:
            features[name] = tf.io.FixedLenSequenceFeature(field.shape[1:], stored, allow_missing=True)
    parsed = tf.io.parse_single_example(record, features)
    return {name: tf.cast(parsed[name], field.dtype) for name, field in spec.items()}


def arrays(files: Any, read: Callable[[Any], dict[str, Any]], spec: dict[str, Any]) -> Any:
    """The rows of whole arrays, read from each file in turn."""
    tables = {name: tf.TensorSpec([None, *field.shape], field.dtype) for name, field in spec.items()}
    return each_file(files, lambda path: [read(path)], tables).unbatch()


def idx(files: Any, spec: dict[str, Any]) -> Any:
    def read(path: Any) -> dict[str, Any]:
        data = opened(path).read()
        shape = np.frombuffer(data, ">u4", data[3], 4)
        dtype = np.dtype({8: "u1", 9: "i1", 11: "i2", 12: "i4", 13: "f4", 14: "f8"}[data[2]])
        values = np.frombuffer(data, dtype.newbyteorder(">"), offset=4 + 4 * data[3])
        return dict.fromkeys(spec, values.astype(dtype).reshape(shape))

    return arrays(files, read, spec)


def npy(files: Any, spec: dict[str, Any]) -> Any:
    def read(path: Any) -> dict[str, Any]:
        stored = np.load(io.BytesIO(opened(path).read()))
        is_plain = isinstance(stored, np.ndarray) and not stored.dtype.names
        return {name: stored if is_plain else stored[name] for name in spec}

    return arrays(files, read, spec)


def windows(files: Any, spec: dict[str, Any], stored: str, stride: int, header_bytes: int) -> Any:
    ((name, field),) = spec.items()

    def read(path: Any) -> Iterator[dict[str, Any]]:
        count = (os.path.getsize(path) - header_bytes) // np.dtype(stored).itemsize
        numbers = np.memmap(path, stored, "r", header_bytes, (count,))
        for start in range(0, count - field.shape[0] + 1, stride):
            yield {name: numbers[start : start + field.shape[0]]}

    return each_file(files, read, spec)


def csv_rows(files: Any, spec: dict[str, Any], defaults: dict[str, Any], **options: Any) -> Any:
    missing = {word.lower() for word in options.get("missing", ["NA", "N/A", "null", "NaN", "None"])} | {""}
    quoting = {"quoting": csv.QUOTE_NONE} if options["quote"] == "none" else {"quotechar": options["quote"]}

    def cells(lines: Iterable[str], delimiter: str) -> Any:
        return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, **quoting)

    def value(name: str, cell: str, delimiter: str) -> Any:
        dtype = spec[name].dtype
        if dtype == tf.string:
            return cell or defaults.get(name, "")
        if cell.strip().lower() in missing:
            return defaults[name]
        if dtype == tf.bool:
            return cell.strip().lower() in ("true", "yes", "1")
        return float(cell.replace(",", ".") if delimiter == ";" else cell) if dtype.is_floating else int(cell)

    def read(path: Any) -> Iterator[dict[str, Any]]:
        lines = io.StringIO(opened(path).read().decode(options["encoding"]).lstrip("\ufeff"), newline="")
        delimiters = options.get("delimiter", ",;\t|")
        if names := options.get("names"):
            first = lines.readline()
            delimiter = max(delimiters, key=first.count)
            lines.seek(0)
        else:
            headers = (([*map(str.strip, next(cells([line], each)))], each) for line in lines for each in delimiters)
            names, delimiter = next(header for header in headers if set(spec) <= set(header[0]))
        for row in cells(lines, delimiter):
            if any(row):
                yield {name: value(name, row[names.index(name)], delimiter) for name in spec}

    return each_file(files, read, spec)


def json_lines(files: Any, spec: dict[str, Any], defaults: dict[str, Any]) -> Any:
    def read(path: Any) -> Iterator[dict[str, Any]]:
        for record in map(json.loads, filter(bytes.strip, opened(path))):
            found = {name: value for name, value in record.items() if value is not None}
            yield {name: shaped({**defaults, **found}[name], field) for name, field in spec.items()}

    return each_file(files, read, spec)


def webdataset(files: Any, spec: dict[str, Any], defaults: dict[str, Any]) -> Any:
    def parts(path: Any) -> Iterator[tuple[str, str, bytes]]:
        with tarfile.open(fileobj=opened(path), mode="r|") as archive:
            for member in archive:
                named = re.fullmatch(r"((?:.*/)?[^./]+)\.([^/]+)", member.name)
                if named and (file := archive.extractfile(member)):
                    yield named[1], named[2].lower().replace(".", "_"), file.read()

    def read(path: Any) -> Iterator[dict[str, Any]]:
        for key, group in itertools.groupby(parts(path), lambda part: part[0]):
            sample = {**defaults, "key": key, **{extension: data for _, extension, data in group}}
            yield {name: sample[name] for name in spec}

    return each_file(files, read, spec)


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


def random_erasing(x: Any, p: float, scale: list[float], ratio: list[float], noise: bool) -> Any:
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
