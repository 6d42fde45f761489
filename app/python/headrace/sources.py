"""The nodes that start or join pipelines. Written by generate.py."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from headrace.pipeline import Pipeline
from headrace.settings import Function, StrPath

__all__ = [
    "image_folder", "coco", "yolo", "list_files", "text_lines", "csv", "jsonl", "idx", "npy", "binary", "parquet",
    "tfrecord", "webdataset", "range", "values", "simulated", "python_source", "python_dataset", "zip",
    "concatenate", "mix",
]


def image_folder(
    path: StrPath,
    classes: Sequence[str] | None = None,
    on_error: Literal["stop", "skip"] | None = None,
    *,
    name: str | None = None,
    accept: Sequence[Literal["split-leak", "frozen-randomness", "normalize-scale", "no-shard"]] | None = None,
    bypass: bool | None = None,
    note: str | None = None,
) -> "Pipeline":
    """Photos in a sub-folder for each class, as `image` (the file, read at first use), `label` and `path`.

    Args:
        path: The folder of class folders. A flat folder is one class.
        classes: The sub-folders to read, in the order of their labels. Default: all, sorted.
        on_error: When an element fails here: stop the run, or skip that element and report it. Default: stop.
    """
    return Pipeline._start("image_folder", locals())


def coco(
    path: StrPath | Sequence[StrPath],
    images: StrPath | None = None,
    with_: Sequence[Literal["boxes", "masks", "keypoints", "captions"]] | None = None,
    on_error: Literal["stop", "skip"] | None = None,
    *,
    name: str | None = None,
    accept: Sequence[Literal["split-leak", "frozen-randomness", "normalize-scale", "no-shard"]] | None = None,
    bypass: bool | None = None,
    note: str | None = None,
) -> "Pipeline":
    """Each image of a COCO annotation file, as `image` (the file, read at first use), `image_id` and `path`. Its
    objects come as `labels`, `iscrowd` and what `with` names.

    Args:
        path: The JSON file.
        images: The folder that each file_name starts from. Default: the file's own.
        with_: What to read: any of boxes, masks, keypoints and captions. Default: boxes.
        on_error: When an element fails here: stop the run, or skip that element and report it. Default: stop.
    """
    return Pipeline._start("coco", locals())


def yolo(
    path: StrPath | Sequence[StrPath],
    part: str | None = None,
    on_error: Literal["stop", "skip"] | None = None,
    *,
    name: str | None = None,
    accept: Sequence[Literal["split-leak", "frozen-randomness", "normalize-scale", "no-shard"]] | None = None,
    bypass: bool | None = None,
    note: str | None = None,
) -> "Pipeline":
    """Each image of a YOLO data set, as `image` (the file), `boxes` in pixels, `labels`, `path`, and for poses
    `keypoints`.

    Args:
        path: The data.yaml.
        part: Which of its parts to read, such as val. Default: train.
        on_error: When an element fails here: stop the run, or skip that element and report it. Default: stop.
    """
    return Pipeline._start("yolo", locals())


def list_files(
    pattern: StrPath | Sequence[StrPath],
    on_error: Literal["stop", "skip"] | None = None,
    *,
    name: str | None = None,
    accept: Sequence[Literal["split-leak", "frozen-randomness", "normalize-scale", "no-shard"]] | None = None,
    bypass: bool | None = None,
    note: str | None = None,
) -> "Pipeline":
    """The paths of files, in sorted order, for read_file or an interleave to open.

    Args:
        pattern: A file, a glob such as photos/**/*.jpg, a range such as train-{000..127}.idx, or a list of
            those.
        on_error: When an element fails here: stop the run, or skip that element and report it. Default: stop.
    """
    return Pipeline._start("list_files", locals())


def text_lines(
    path: StrPath | Sequence[StrPath],
    encoding: str | None = None,
    on_error: Literal["stop", "skip"] | None = None,
    *,
    name: str | None = None,
    accept: Sequence[Literal["split-leak", "frozen-randomness", "normalize-scale", "no-shard"]] | None = None,
    bypass: bool | None = None,
    note: str | None = None,
) -> "Pipeline":
    """Each line of text files, empty ones too, without its line end.

    Args:
        path: A file, a glob, a brace range, or a list of those.
        encoding: What the files were saved in, such as windows-1252; or none, to take their bytes as they
            are. A byte-order mark outranks it. Default: utf-8.
        on_error: When an element fails here: stop the run, or skip that element and report it. Default: stop.
    """
    return Pipeline._start("text_lines", locals())


def csv(
    path: StrPath | Sequence[StrPath],
    columns: Sequence[str] | None = None,
    types: Any = None,
    defaults: Any = None,
    missing: Sequence[str] | None = None,
    names: Sequence[str] | None = None,
    header_line: int | None = None,
    delimiter: str | None = None,
    quote: str | None = None,
    decimal: Literal["auto", "point", "comma"] | None = None,
    encoding: str | None = None,
    on_error: Literal["stop", "skip"] | None = None,
    *,
    name: str | None = None,
    accept: Sequence[Literal["split-leak", "frozen-randomness", "normalize-scale", "no-shard"]] | None = None,
    bypass: bool | None = None,
    note: str | None = None,
) -> "Pipeline":
    """The rows of CSV or TSV files, with a field for each column.

    Args:
        path: A file, a glob, a brace range, or a list of those.
        columns: The columns to read, in this order. Letter case need not match. Default: all.
        types: A map by column, such as {zip: bytes}, or one type for all. To infer a type, up to 1 GiB of the
            files is read once more. Default: inferred.
        defaults: What stands in for a missing value: a map by column, such as {age: -1}, or one value for
            all. Default: a missing number is an error.
        missing: The spellings of no value, besides an empty cell. Default: NA, N/A, null and their like,
            among numbers.
        names: The columns' names, for files with no header. Default: from the header.
        header_line: The line that the header is on, from 1. Default: the first below any titles.
        delimiter: One character, or tab or space. Default: from the header.
        quote: The character around a cell that holds a delimiter or a line break, or none. Default: ".
        decimal: The decimal mark. Stating it also allows thousands separators. auto is a point or, between
            semicolons, a comma. Default: auto.
        encoding: What the files were saved in, such as windows-1252; or none, to take their bytes as they
            are. A byte-order mark outranks it. Default: utf-8.
        on_error: When an element fails here: stop the run, or skip that element and report it. Default: stop.
    """
    return Pipeline._start("csv", locals())


def jsonl(
    path: StrPath | Sequence[StrPath],
    columns: Sequence[str] | None = None,
    types: Any = None,
    defaults: Any = None,
    encoding: str | None = None,
    on_error: Literal["stop", "skip"] | None = None,
    *,
    name: str | None = None,
    accept: Sequence[Literal["split-leak", "frozen-randomness", "normalize-scale", "no-shard"]] | None = None,
    bypass: bool | None = None,
    note: str | None = None,
) -> "Pipeline":
    """One JSON object a line, or one array of them, with a field for each key. Lists are tensors, and a nested
    object's members are called parent_child. What is no tensor arrives as its JSON text.

    Args:
        path: A file, a glob, a brace range, or a list of those.
        columns: The columns to read, in this order. Letter case need not match. Default: all.
        types: A map by column, such as {id: bytes, tokens: "int32[?]"}, or one type for all. To infer a type,
            up to 1 GiB of the files is read once more. Default: inferred.
        defaults: What stands in for a missing value: a map by column, such as {age: -1}, or one value for
            all. Default: a missing number is an error.
        encoding: What the files were saved in, such as windows-1252; or none, to take their bytes as they
            are. A byte-order mark outranks it. Default: utf-8.
        on_error: When an element fails here: stop the run, or skip that element and report it. Default: stop.
    """
    return Pipeline._start("jsonl", locals())


def idx(
    path: StrPath | Sequence[StrPath],
    field: str | None = None,
    on_error: Literal["stop", "skip"] | None = None,
    *,
    name: str | None = None,
    accept: Sequence[Literal["split-leak", "frozen-randomness", "normalize-scale", "no-shard"]] | None = None,
    bypass: bool | None = None,
    note: str | None = None,
) -> "Pipeline":
    """The rows of MNIST-style files, plain or compressed.

    Args:
        path: A file, a glob, a brace range, or a list of those.
        field: The name of the field. Default: value.
        on_error: When an element fails here: stop the run, or skip that element and report it. Default: stop.
    """
    return Pipeline._start("idx", locals())


def npy(
    path: StrPath | Sequence[StrPath],
    field: str | None = None,
    columns: Sequence[str] | None = None,
    on_error: Literal["stop", "skip"] | None = None,
    *,
    name: str | None = None,
    accept: Sequence[Literal["split-leak", "frozen-randomness", "normalize-scale", "no-shard"]] | None = None,
    bypass: bool | None = None,
    note: str | None = None,
) -> "Pipeline":
    """The rows of .npy files, or one row of each array in .npz files, under the arrays' own names.

    Args:
        path: A file, a glob, a brace range, or a list of those.
        field: The name of the field. Default: value.
        columns: Which arrays of an .npz, or fields of a structured array, to read. Default: all.
        on_error: When an element fails here: stop the run, or skip that element and report it. Default: stop.
    """
    return Pipeline._start("npy", locals())


def binary(
    path: StrPath | Sequence[StrPath],
    dtype: Literal["uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64", "float16", "bfloat16", "float32", "float64", "bool"],
    length: int,
    stride: int | None = None,
    header_bytes: int | None = None,
    byte_order: Literal["little", "big"] | None = None,
    compression: Literal["auto", "none", "gzip", "zlib", "zstd"] | None = None,
    field: str | None = None,
    on_error: Literal["stop", "skip"] | None = None,
    *,
    name: str | None = None,
    accept: Sequence[Literal["split-leak", "frozen-randomness", "normalize-scale", "no-shard"]] | None = None,
    bypass: bool | None = None,
    note: str | None = None,
) -> "Pipeline":
    """Windows over files of bare numbers, such as tokens. What is too short for a window at a file's end is left
    out.

    Args:
        path: A file, a glob, a brace range, or a list of those.
        dtype: The type of the stored numbers. uint32 and uint64 become int64.
        length: How many numbers make a window.
        stride: How many numbers on the next window starts. Default: length.
        header_bytes: How many bytes to pass over at the start of each file. Default: 0.
        byte_order: Which end of a number is stored first. Default: little.
        compression: auto goes by each file's first bytes. Default: auto.
        field: The name of the field. Default: value.
        on_error: When an element fails here: stop the run, or skip that element and report it. Default: stop.
    """
    return Pipeline._start("binary", locals())


def parquet(
    path: StrPath | Sequence[StrPath],
    columns: Sequence[str] | None = None,
    types: Any = None,
    defaults: Any = None,
    on_error: Literal["stop", "skip"] | None = None,
    *,
    name: str | None = None,
    accept: Sequence[Literal["split-leak", "frozen-randomness", "normalize-scale", "no-shard"]] | None = None,
    bypass: bool | None = None,
    note: str | None = None,
) -> "Pipeline":
    """The rows of Parquet files. Lists are tensors, a struct's members are named parent_child, and name=value
    folders are columns.

    Args:
        path: A file, a glob, a brace range, or a list of those.
        columns: The columns to read. A struct's name stands for all its members. Default: all.
        types: A map by column, such as {score: float32, boxes: "int64[?,4]"}. bytes gives any value as its
            JSON text. Default: the widest of the files'.
        defaults: What stands in for a null, or for a column that a file lacks. A map by field, or one value
            for all the fields that it suits. Default: none.
        on_error: When an element fails here: stop the run, or skip that element and report it. Default: stop.
    """
    return Pipeline._start("parquet", locals())


def tfrecord(
    path: StrPath | Sequence[StrPath],
    features: Any = None,
    defaults: Any = None,
    raw: bool | None = None,
    compression: Literal["auto", "none", "gzip", "zlib", "zstd"] | None = None,
    on_error: Literal["stop", "skip"] | None = None,
    *,
    name: str | None = None,
    accept: Sequence[Literal["split-leak", "frozen-randomness", "normalize-scale", "no-shard"]] | None = None,
    bypass: bool | None = None,
    note: str | None = None,
) -> "Pipeline":
    """The features of each tf.train.Example in TFRecord files. Checksums are verified.

    Args:
        path: A file, a glob, a brace range, or a list of those.
        features: The features to read, and their types, such as {x: "float32[16]", tokens: "int64[?]", label:
            int64}. Default: those of the first records.
        defaults: What stands in for a missing feature. A map by field, or one value for all the fields that
            it suits. Default: none.
        raw: Give each record unparsed, as the field record. Default: false.
        compression: auto goes by each file's first bytes. Default: auto.
        on_error: When an element fails here: stop the run, or skip that element and report it. Default: stop.
    """
    return Pipeline._start("tfrecord", locals())


def webdataset(
    path: StrPath | Sequence[StrPath],
    columns: Sequence[str] | None = None,
    defaults: Any = None,
    on_error: Literal["stop", "skip"] | None = None,
    *,
    name: str | None = None,
    accept: Sequence[Literal["split-leak", "frozen-randomness", "normalize-scale", "no-shard"]] | None = None,
    bypass: bool | None = None,
    note: str | None = None,
) -> "Pipeline":
    """The samples of tar files: key, and the bytes of each file that shares it, named by its extension.

    Args:
        path: A file, a glob, a brace range, or a list of those.
        columns: The extensions to read. Default: those of the first samples.
        defaults: The text that stands in for a file that a sample lacks. A map by field, or one value for all
            the fields that it suits. Default: none.
        on_error: When an element fails here: stop the run, or skip that element and report it. Default: stop.
    """
    return Pipeline._start("webdataset", locals())


def range(
    stop: int,
    *,
    start: int | None = None,
    step: int | None = None,
    field: str | None = None,
    on_error: Literal["stop", "skip"] | None = None,
    name: str | None = None,
    accept: Sequence[Literal["split-leak", "frozen-randomness", "normalize-scale", "no-shard"]] | None = None,
    bypass: bool | None = None,
    note: str | None = None,
) -> "Pipeline":
    """Whole numbers, as Python's range gives them.

    Args:
        stop: The number to stop before.
        start: The first number. Default: 0.
        step: What is added each time. It may be negative. Default: 1.
        field: The name of the field. Default: value.
        on_error: When an element fails here: stop the run, or skip that element and report it. Default: stop.
    """
    return Pipeline._start("range", locals())


def values(
    fields: Mapping[str, Any],
    on_error: Literal["stop", "skip"] | None = None,
    *,
    name: str | None = None,
    accept: Sequence[Literal["split-leak", "frozen-randomness", "normalize-scale", "no-shard"]] | None = None,
    bypass: bool | None = None,
    note: str | None = None,
) -> "Pipeline":
    """Rows written in the pipeline itself, as int64, float32, bool or bytes.

    Args:
        fields: Each field's name, and its list of rows. Rows may differ in length, and a quoted value is
            text.
        on_error: When an element fails here: stop the run, or skip that element and report it. Default: stop.
    """
    return Pipeline._start("values", locals())


def simulated(
    count: int | None = None,
    open_ms: float | None = None,
    read_ms: float | None = None,
    bytes: int | None = None,
    on_error: Literal["stop", "skip"] | None = None,
    *,
    name: str | None = None,
    accept: Sequence[Literal["split-leak", "frozen-randomness", "normalize-scale", "no-shard"]] | None = None,
    bypass: bool | None = None,
    note: str | None = None,
) -> "Pipeline":
    """Counts from 0, and waits as slow storage would. It is for experiments.

    Args:
        count: How many elements. Default: 3.
        open_ms: Milliseconds to wait at the start of each pass. Default: 30.
        read_ms: Milliseconds to wait for each element. Default: 15.
        bytes: The size of a `payload` field that is really filled. With 0 there is none. Default: 0.
        on_error: When an element fails here: stop the run, or skip that element and report it. Default: stop.
    """
    return Pipeline._start("simulated", locals())


def python_source(
    callable: Function,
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
    """Runs a Python generator of yours in a worker process, once for each pass.

    Args:
        callable: A function that yields dicts, written module:function. The module is beside the pipeline
            file, or installed; a path ending in .py works too.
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
    return Pipeline._start("python_source", locals())


def python_dataset(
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
    """The items of an object with `__len__` and `__getitem__`, made in worker processes. A shuffle, split,
    sample, shard, take, skip or repeat straight after it moves only their positions.

    Args:
        callable: A class or function that returns the object, written module:function. The module is beside
            the pipeline file, or installed; a path ending in .py works too.
        num_parallel_calls: How many workers. Each makes its own copy of the object. Default: auto.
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
    return Pipeline._start("python_dataset", locals())


def zip(
    inputs: Sequence["Pipeline"],
    *,
    name: str | None = None,
    accept: Sequence[Literal["split-leak", "frozen-randomness", "normalize-scale", "no-shard"]] | None = None,
    bypass: bool | None = None,
    note: str | None = None,
) -> "Pipeline":
    """Merges the fields of one element from each input. It ends with the shortest.

    Args:
        inputs: The nodes to read side by side.
    """
    return Pipeline._start("zip", locals())


def concatenate(
    inputs: Sequence["Pipeline"],
    *,
    name: str | None = None,
    accept: Sequence[Literal["split-leak", "frozen-randomness", "normalize-scale", "no-shard"]] | None = None,
    bypass: bool | None = None,
    note: str | None = None,
) -> "Pipeline":
    """All of each input in turn. They must have the same fields and types.

    Args:
        inputs: The nodes to read, in order.
    """
    return Pipeline._start("concatenate", locals())


def mix(
    inputs: Sequence["Pipeline"],
    weights: Sequence[float] | None = None,
    *,
    name: str | None = None,
    accept: Sequence[Literal["split-leak", "frozen-randomness", "normalize-scale", "no-shard"]] | None = None,
    bypass: bool | None = None,
    note: str | None = None,
) -> "Pipeline":
    """Takes each element from an input drawn at random. When one ends the others go on, so repeat them to keep
    the proportions.

    Args:
        inputs: The nodes to draw from. They must have the same fields and types.
        weights: How often each input is drawn, relative to the others. Default: equal.
    """
    return Pipeline._start("mix", locals())
