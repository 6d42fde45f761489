"""What exported tf.data code reads files with."""

import csv
import glob
import gzip
import io
import itertools
import json
import os
import re
import tarfile
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import tensorflow as tf
from tf_tensors import wait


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
                if re.fullmatch(r"[^.].*\.(jpe?g|jpe|jfif|png|webp|bmp|tiff?|gif|p[pgbn]m)", file, re.IGNORECASE):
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
        return csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != "\t", **quoting)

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
        if not lines.getvalue().strip():
            return
        if names := options.get("names"):
            first = lines.readline()
            delimiter = max(delimiters, key=first.count)
            lines.seek(0)
        else:
            headers = (([*map(str.strip, next(cells([line], each)))], each) for line in lines for each in delimiters)
            names, delimiter = next(header for header in headers if set(spec) <= set(header[0]))
        rows = [*filter(any, cells(lines, delimiter))]
        if all(len(row) == len(names) + 1 for row in rows) and any(row[-1].strip() for row in rows):
            names = ["column_1", *names]  # R's row names
        for row in rows:
            yield {name: value(name, row[names.index(name)], delimiter) for name in spec}

    return each_file(files, read, spec)


def json_lines(files: Any, spec: dict[str, Any], defaults: dict[str, Any]) -> Any:
    def value(record: dict[str, Any], name: str, field: Any) -> Any:
        found = record.get(name)
        if found is not None:
            return [found] if field.shape.rank == 1 and not isinstance(found, list) else found
        if any(f"{name}_".lower().startswith(f"{key}_".lower()) for key in record.keys() - spec.keys()):
            raise NotImplementedError(f"{name} may be within an object, or spelt otherwise")
        if field.shape.rank > 0 and not isinstance(defaults.get(name), list):
            return []
        return defaults.get(name, "") if field.dtype == tf.string else defaults[name]

    def read(path: Any) -> Iterator[dict[str, Any]]:
        lines = filter(bytes.strip, opened(path))
        for line in lines:
            is_array = line.lstrip().startswith(b"[")
            for record in json.loads(line + b"".join(lines)) if is_array else [json.loads(line)]:
                yield {name: shaped(value(record, name, field), field) for name, field in spec.items()}

    return each_file(files, read, spec)


def webdataset(files: Any, spec: dict[str, Any], defaults: dict[str, Any], listed: bool) -> Any:
    extensions = spec.keys() - {"key"} if listed else set()

    def parts(path: Any) -> Iterator[tuple[str, str, bytes]]:
        with tarfile.open(fileobj=opened(path), mode="r|") as archive:
            for member in archive:
                name, base = member.name, member.name.rfind("/") + 1
                dots = [at for at in range(base, len(name) - 1) if name[at] == "."]
                cuts = [(name[:at], name[at + 1 :].lower().replace(".", "_")) for at in dots]
                chosen = [cut for cut in cuts if cut[1] in extensions]
                if not chosen and not extensions - defaults.keys():  # any file may start a sample
                    chosen = cuts
                if chosen and dots[0] != base and (file := archive.extractfile(member)):
                    yield *chosen[0], file.read()

    def read(path: Any) -> Iterator[dict[str, Any]]:
        for key, group in itertools.groupby(parts(path), lambda part: part[0]):
            sample = {**defaults, "key": key, **{extension: data for _, extension, data in group}}
            yield {name: sample[name] for name in spec}

    return each_file(files, read, spec)
