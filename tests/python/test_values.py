"""Values arrive as they were."""

import zipfile

import headrace
import numpy as np
import pytest


@pytest.mark.parametrize("mode", [[], ["--eager"], ["--no-optimize"]])
@pytest.mark.parametrize(
    "expression",
    [
        "[-100] * n",
        "n * [1, 2]",
        "[0.5] * (n - 1)",
        "[[1, 2], [3, n]] * n",
        "[7] * n + [n]",
        "([n] * n) * 2",
        "(1, 2) * (n > 0)",
    ],
)
def test_a_list_times_an_integer_repeats(pipeline, printed, expression, mode):
    file = pipeline(
        f"a: {{type: values, fields: {{n: [3, 0, -2, 1]}}}}\nb: {{type: map, input: a, fn: 'lambda n: {expression}'}}"
    )
    assert [element["n"] for element in printed(file, *mode)] == [
        list(eval(expression, {"n": n})) for n in (3, 0, -2, 1)
    ]


def test_a_python_float_keeps_its_digits(pipeline, tmp_path):
    (tmp_path / "mine.py").write_text("def rows():\n    yield {'time': 1700000001.5, 'pair': [0.1, 2]}\n")
    [element] = headrace.load(pipeline("a: {type: python_source, callable: 'mine:rows'}"), allow_python=True)
    assert (element["time"].tolist(), element["pair"].tolist()) == (1700000001.5, [0.1, 2])


@pytest.mark.frameworks
def test_jax_gets_no_integer_that_it_would_wrap(pipeline):
    import jax

    file = pipeline("a: {type: values, fields: {n: [-2147483648, 1700000000000]}}")
    elements = iter(headrace.load(file, framework="jax"))
    assert next(elements)["n"] == -(2**31)
    with pytest.raises(headrace.DataError, match="1700000000000 does not fit in int32"):
        next(elements)
    with jax.enable_x64():
        assert [int(element["n"]) for element in headrace.load(file, framework="jax")][1] == 1700000000000


@pytest.mark.frameworks
def test_a_sequence_examples_feature_lists_are_read(pipeline, printed, cli, tmp_path):
    import tensorflow as tf

    rows = [
        {"id": 1, "tokens": [5, 6, 7], "frames": [[1.0, 2.0], [3.0, 4.0]], "words": ["a", "bc"]},
        {"id": 2, "tokens": [], "frames": [[5.0, 6.0]], "words": [""]},
    ]
    with tf.io.TFRecordWriter(str(tmp_path / "a.tfrecord")) as writer:
        for row in rows:
            example = tf.train.SequenceExample()
            example.context.feature["id"].int64_list.value.append(row["id"])
            lists = example.feature_lists.feature_list
            for token in row["tokens"]:
                lists["tokens"].feature.add().int64_list.value.append(token)
            for frame in row["frames"]:
                lists["frames"].feature.add().float_list.value.extend(frame)
            for word in row["words"]:
                lists["words"].feature.add().bytes_list.value.append(word.encode())
            writer.write(example.SerializeToString())
    features = "{id: int64, tokens: 'int64[?]', frames: 'float32[?,2]', words: 'bytes[?]'}"
    file = pipeline(f"a: {{type: tfrecord, path: a.tfrecord, features: {features}}}")
    assert printed(file) == rows
    assert "float32[?,2]" in cli("print", file, "--set=a.features={frames: 'float32[?]'}", status=1).stderr


@pytest.mark.parametrize(("batch_size", "kinds"), [(1, "SVVS"), (2, "VO"), (4, "O")])
def test_saved_bytes_keep_the_zeros_that_end_them(pipeline, cli, tmp_path, batch_size, kinds):
    contents = [b"ab", b"a\0", b"\0\0\0", b"c"]
    for number, content in enumerate(contents):
        (tmp_path / f"{number}.bin").write_bytes(content)
    file = pipeline(f"""
        a: {{type: list_files, pattern: '*.bin'}}
        b: {{type: map, input: a, fn: 'lambda path: read_file(path)'}}
        c: {{type: batch, input: b, batch_size: {batch_size}}}""")
    cli("run", file, "--save", tmp_path / "out")
    arrays = [np.load(path, allow_pickle=True)["path"] for path in sorted((tmp_path / "out").iterdir())]
    assert [value for array in arrays for value in array.tolist()] == contents
    assert "".join(array.dtype.kind for array in arrays) == kinds


def test_saved_names_stay_inside_their_folder(pipeline, cli, tmp_path):
    file = pipeline("a: {type: values, fields: {'../up': [1], /root: [2], image/encoded: [3], 'a/../../b': [4]}}")
    cli("run", file, "--save", tmp_path / "out")
    names = zipfile.ZipFile(tmp_path / "out/000000.npz").namelist()
    assert names == ["..%2Fup.npy", "%2Froot.npy", "image/encoded.npy", "a%2F..%2F..%2Fb.npy"]
