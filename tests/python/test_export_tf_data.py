"""Exported tf.data code gives the elements that Headrace gives."""

import gzip
import json
import struct
import tarfile
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from PIL import Image
from tf_export import elements, exported, same

pytestmark = pytest.mark.frameworks

ROWS = """
rows:
  type: values
  fields:
    n: [3, -7, 0, 27]
    v: [[1, 5, -2, 9], [0, 0, 3, -4], [8, 8, 1, 2], [-1, -6, 60, 4]]
    f: [[[0.5, -2.5], [1.5, 300]], [[1, 2], [3, 4]], [[0, 0], [-1, 1]], [[9.25, 7], [-400, 2]]]
    s: ["A cat", " dog ", "Émile,x", "cat"]
"""


@pytest.fixture
def agrees(binary, printed):
    def check(file, levels=0):
        got, wanted = elements(exported(binary, file)), printed(file)
        assert wanted and same(got, wanted, levels), (got, wanted, file.with_suffix(".py").read_text())

    return check


@pytest.mark.parametrize(
    "fn",
    [
        "lambda n, v: {'a': n // 2 + v % -3, 'b': n / 4, 'c': (v << 2) ^ n, 'd': -(v**2), 'e': 1 - (n - v)}",
        "lambda v, f: {'a': uint8(v) * 40, 'b': int8(f), 'c': float16(f) * 2, 'd': -uint16(v), 'e': abs(int16(v))}",
        "lambda f: {'a': f @ f[0], 'b': f[0] @ f, 'c': argmax(f), 'd': max(f, axis=0, keepdims=True), 'e': log10(abs(f) + 1)}",  # noqa: E501
        "lambda v, f: {'a': v[v > 1], 'b': v[[-1, 0]], 'c': f[[0, 1], [1, 0]], 'd': f[:, [1]], 'e': f[None, ::-1, 0]}",
        "def g(v, n):\n  v[1:3] = n\n  v[v < 0] = 0\n  return v",
        "def g(v):\n  seen = v[:1]\n  for x in v:\n    if x > 0:\n      seen = concatenate([seen, [x]])\n  return seen",
        "def g(n):\n  a, b = 0, 1\n  while a < n:\n    a, b = b, a + b\n  return a",
        "def g(n):\n  for _ in range(9):\n    n = n * 3\n  return n",
        "def g(n, v):\n  size = n + 1\n  tf = size * size\n  element = tf + len(v[v > 0])\n  return element * element",
        "lambda f: map_fn(lambda row: row / 2 if sum(row) > 0 else -row, f)",
        "lambda n, v: {'a': one_hot(abs(n) % 3, 3), 'b': pad(v, [0, abs(n) % 2]), 'c': arange(n), 'd': roll(v, n, 0)}",
        "lambda s, n: {'a': f'{s}/{n:03d}-{n}', 'b': lower(strip(s)), 'c': split(s, ','), 'd': utf8_bytes(s)}",
        "lambda s: {'a': lookup(s, ['dog', 'cat'], default=9), 'b': 'at' in s, 'c': replace(s, 'a', 'o'), 'd': s[2:]}",
        "lambda s, n: {'a': len(s), 'b': s == 'cat', 'c': s + '!', 'd': to_number(f'{n}'), 'e': s.startswith('A')}",
    ],
)
def test_functions(pipeline, agrees, fn):
    agrees(pipeline(ROWS + f"out: {{type: map, input: rows, fn: {json.dumps(fn)}}}"))


HERE = Path(__file__).parents[1] / "support/kernel_cases"
BUILTINS = (HERE / "builtins.txt").read_text().splitlines()
FIELDS, *CALLS = (line for line in BUILTINS if not line.startswith("#"))


@pytest.mark.parametrize(("outcome", "call"), [line.split(maxsplit=2)[1:] for line in CALLS])
def test_every_builtin_is_translated_or_listed_as_not(pipeline, binary, agrees, outcome, call):
    fn = f"lambda n, x, image, s, file: {{'y': {call.replace('HERE', str(HERE))}}}"
    file = pipeline(
        f"a: {{type: range, stop: 3}}\nb: {{type: map, input: a, fn: {json.dumps(FIELDS)}}}\n"
        f"c: {{type: map, input: b, fn: {json.dumps(fn)}}}"
    )
    if outcome == "same":
        agrees(file)
    elif outcome == "runs":
        assert len(elements(exported(binary, file))) == 3
    elif outcome == "written":
        assert not hasattr(exported(binary, file), "untranslated")
    else:
        with pytest.raises(NotImplementedError, match="c: tf.data code cannot be made"):
            exported(binary, file).dataset()


@pytest.mark.parametrize(
    "stages",
    [
        "a: {type: filter, input: source, fn: 'lambda x: x % 3 > 0'}\nb: {type: batch, input: a, batch_size: 4}",
        "a: {type: shard, input: source, count: 4, index: 3, even: pad}\nb: {type: repeat, input: a, count: 2}",
        "a: {type: shard, input: source, count: 4, index: 1, even: drop}\nb: {type: consumer, input: a, epochs: 2}",
        *(
            f"a: {{type: shard, input: source, count: {count}, index: {index}, even: steps}}\n"
            f"b: {{type: batch, input: a, batch_size: {size}, drop_remainder: {drop}}}"
            for count, size, drop in [(3, 3, False), (4, 2, False), (4, 3, False), (3, 2, True)]
            for index in (0, count - 1)
        ),
        "a: {type: repeat, input: source}\nb: {type: take, input: a, count: 7}\n"
        "c: {type: consumer, input: b, epochs: 3}",
        "a: {type: split, input: source, fractions: {x: 1, y: 1}, part: y, seed: 5}",
        "a: {type: map, input: source, fn: 'lambda x: int8([x - 5, x % 2])'}\n"
        "b: {type: split, input: a, fractions: {x: 1, y: 1}, part: x, key: value}",
        "a: {type: skip, input: source, count: 8, bypass: true}\nb: {type: concatenate, inputs: [a, source]}",
        "a: {type: map, input: source, fn: 'lambda x: {\"y\": x * 0.5}'}\nb: {type: zip, inputs: [source, a]}",
        "a: {type: range, stop: '${item.value}'}\nb: {type: interleave, input: source, each: a, num_parallel_calls: 9}",
        "a: {type: map, input: source, fn: 'lambda x: arange(x)'}\n"
        "b: {type: padded_batch, input: a, batch_size: 3, pad_value: -1}",
        "a: {type: map, input: source, fn: 'lambda x: 6 // (x % 4)', on_error: skip}\nb: {type: cache, input: a}",
    ],
)
def test_stages(pipeline, agrees, stages):
    agrees(pipeline("source: {type: range, stop: 10}\n" + stages))


@pytest.fixture
def data(tmp_path):
    numbers = np.arange(24, dtype=np.uint16)
    np.save(tmp_path / "a.npy", numbers.reshape(4, 6))
    np.savez(tmp_path / "a.npz", x=numbers, y=np.float32(numbers) / 2)
    numbers.tofile(tmp_path / "tokens.bin")
    (tmp_path / "a.idx.gz").write_bytes(gzip.compress(struct.pack(">4B2I", 0, 0, 8, 2, 2, 3) + bytes(range(6))))
    (tmp_path / "a.csv").write_text('Prices\n\nname;Sale Price;n\nx;1,5;3\n\n"y;z"; 2;\n')
    (tmp_path / "a.jsonl").write_text('{"t": [1, 2], "s": "a"}\n\n{"t": [], "s": "b"}\n')
    for index in range(2):
        (tmp_path / f"part-{index}.txt").write_text(f"one {index}\ntwo {index}\n")
    with tarfile.open(tmp_path / "a.tar", "w") as archive:
        for key, extension in [("k0", "txt"), ("k0", "cls"), ("k1", "txt"), ("k1", "cls")]:
            archive.add(tmp_path / f"part-{key[1]}.txt", f"{key}.{extension}")
    with tf.io.TFRecordWriter(str(tmp_path / "a.tfrecord")) as writer:
        for index in range(3):
            example = tf.train.Example()
            example.features.feature["ids"].int64_list.value.extend(range(index + 1))
            example.features.feature["name"].bytes_list.value.append(b"n%d" % index)
            writer.write(example.SerializeToString())
    for index, name in enumerate(["cat/a.png", "cat/b.PNG", "dog/a.png"]):
        (tmp_path / "photos" / name).parent.mkdir(parents=True, exist_ok=True)
        ramp = np.add.outer(np.add.outer(np.arange(30 + index) * 3, np.arange(41) * 2), [0, 20, 50])
        Image.fromarray(np.uint8(ramp)).save(tmp_path / "photos" / name)


@pytest.mark.usefixtures("data")
@pytest.mark.parametrize(
    "nodes",
    [
        "a: {type: npy, path: a.npy}",
        "a: {type: npy, path: a.npz}",
        "a: {type: idx, path: a.idx.gz, field: image}",
        "a: {type: binary, path: tokens.bin, dtype: uint16, length: 5, stride: 4, header_bytes: 2}",
        "a: {type: csv, path: a.csv, defaults: {n: -1}}",
        "a: {type: jsonl, path: a.jsonl}",
        "a: {type: webdataset, path: a.tar}",
        "a: {type: tfrecord, path: a.tfrecord}",
        "a: {type: text_lines, path: 'part-{0..1}.txt'}",
        "a: {type: simulated, open_ms: 1, read_ms: 1}",
        "a: {type: list_files, pattern: '*.txt'}\nb: {type: map, input: a, fn: 'lambda path: read_file(path)'}",
        "a: {type: range, stop: 2}\nb: {type: text_lines, path: 'part-${item.value}.txt'}\n"
        "c: {type: interleave, input: a, each: b}",
        "a: {type: list_files, pattern: '*.tfrecord'}\nb: {type: tfrecord, path: '${item.path}'}\n"
        "c: {type: map, input: b, fn: 'lambda ids: ids * 2'}\nd: {type: interleave, input: a, each: c}\n"
        "e: {type: padded_batch, input: d, batch_size: 2}\nf: {type: map, input: e, fn: 'lambda ids: sum(ids, 1)'}",
    ],
)
def test_sources(pipeline, agrees, nodes):
    agrees(pipeline(nodes))


PHOTOS = "a: {type: image_folder, path: photos}\nb: {type: map, input: a, fn: 'lambda image: %s'}"


def test_photos_of_every_format_are_listed(pipeline, agrees, tmp_path):
    (tmp_path / "photos").mkdir()
    for extension in ["JPG", "png", "webp", "bmp", "tif", "tiff", "gif", "ppm", "pgm"]:
        Image.new("L", (2, 2)).save(tmp_path / f"photos/a.{extension}")
    agrees(pipeline(PHOTOS % "len(image)"))


@pytest.mark.usefixtures("data")
def test_images_agree_to_two_levels(pipeline, agrees):
    agrees(pipeline(PHOTOS % "center_crop(resize(decode_image(image), 16), 12)[1:, :9]"), levels=2)


@pytest.mark.usefixtures("data")
def test_augmentation_keeps_its_shapes_and_varies(pipeline, binary):
    crop = "random_flip(random_resized_crop(random_crop(decode_image(image), 30, padding=2), 8))"
    fn = f"random_erasing(normalize(color_jitter({crop}, 0.4, 0.4, 0.4, 0.1), [9, 9, 9], 50), 1) * random_beta(1, 1)"
    module = exported(binary, pipeline(PHOTOS % fn + "\nc: {type: batch, input: b, batch_size: 3}"))
    assert module.dataset().element_spec["image"] == tf.TensorSpec([None, 8, 8, 3], tf.float32)
    assert elements(module) != elements(module)


@pytest.mark.parametrize("shares", [["{x: 0.75, y: 0.25}"] * 2, ["{x: 75%, y: 25%}", "{y: 1, x: 3}"]])
def test_a_split_has_headraces_members(pipeline, binary, printed, shares):
    nodes = "a: {type: range, stop: 400}\nb: {type: split, input: a, fractions: %s, part: %s}"
    files = [pipeline(nodes % (listed, part), name=f"{part}.yaml") for listed, part in zip(shares, "xy", strict=True)]
    x, y = ([each["value"] for each in elements(exported(binary, file))] for file in files)
    assert sorted(x + y) == list(range(400)) and 70 < len(y) < 130
    assert y == [each["value"] for each in printed(files[1])]


def test_a_split_by_text_is_refused(pipeline, binary):
    file = pipeline(ROWS + "part: {type: split, input: rows, fractions: {x: 1, y: 1}, part: x, key: s}")
    with pytest.raises(NotImplementedError, match="a split by text"):
        exported(binary, file).dataset()


@pytest.mark.usefixtures("data")
def test_what_cannot_be_translated_is_named(pipeline, cli, binary, tmp_path):
    file = pipeline(PHOTOS % "rand_augment(decode_image(image))")
    said = cli("export", file, "--to", "tf.data", "-o", tmp_path / "out.py").stderr
    assert "not translated: b: tf.data code cannot be made for rand_augment" in said
    with pytest.raises(NotImplementedError, match="b: .*rand_augment"):
        exported(binary, file).dataset()


def test_names_and_notes_stay_text(pipeline, agrees, tmp_path):
    text = json.dumps(f'"""\'\\\r\nopen({str(tmp_path / "ran")!r}, "w") # {{x}}\f\u2028')
    agrees(
        pipeline(
            f"import: {{type: values, note: {text}, fields: {{{text}: [{text}], tf: [1]}}}}\n"
            f"tf: {{type: map, input: import, note: {text}, fn: 'lambda tf, **rest: {{**rest, \"x\": tf + tf}}'}}"
        )
    )
    assert not (tmp_path / "ran").exists()
