"""headrace write, read back by Headrace and by each format's own library."""

import json
import resource
import subprocess
import time

import headrace as hr
import numpy as np
import pytest

pytestmark = pytest.mark.frameworks

MAKE = """lambda n: {"n": n, "name": f"é{n}", "share": n / 8, "ids": int32(arange(n % 4)) - 1, "odd": n % 2 == 1,
    "grid": uint8(reshape(arange(n % 3 * 2), [-1, 2])), "words": ["a", f"{n}"]}"""
FORMATS = ["webdataset", "parquet", "tfrecord"]


def plain(elements):
    return [{name: np.asarray(value).tolist() for name, value in each.items()} for each in elements]


@pytest.fixture
def rows():
    return hr.range(stop=300, field="n").map(MAKE)


def test_parquet(rows, tmp_path):
    import pyarrow.parquet

    rows = rows.map(
        "lambda n, **rest: {'n': n, 'half': float16(n), 'wide': float64(ones([n % 2 + 1, n % 3 + 1])), **rest}"
    )
    rows.write(tmp_path, "parquet", "8KiB")
    assert len(list(tmp_path.glob("*"))) > 5
    wanted = plain(rows.loader())
    assert plain(hr.parquet(tmp_path / "*.parquet").loader()) == wanted
    assert pyarrow.parquet.read_table(tmp_path).to_pylist() == wanted


def test_tfrecord(rows, tmp_path):
    import tensorflow as tf

    rows.write(tmp_path, "tfrecord", "8KiB")
    types = {"n": "int64", "name": "bytes", "share": "float32", "ids": "int32[?]", "odd": "bool", "grid": "uint8[?,2]"}
    wanted = plain(rows.loader())
    assert plain(hr.tfrecord(tmp_path / "*", types | {"words": "bytes[2]"}).loader()) == wanted
    records = tf.data.TFRecordDataset(sorted(map(str, tmp_path.glob("shard*"))))
    for record, row in zip(records, wanted, strict=True):
        for name, feature in tf.train.Example.FromString(record.numpy()).features.feature.items():
            assert list(getattr(feature, feature.WhichOneof("kind")).value) == np.ravel(row[name]).tolist()


def test_webdataset(rows, tmp_path):
    import webdataset

    rows.write(tmp_path, "webdataset", "64KiB")
    wanted = plain(rows.loader())
    samples = list(webdataset.WebDataset(sorted(map(str, tmp_path.glob("shard*"))), shardshuffle=False).decode())
    assert len({sample["__key__"] for sample in samples}) == 300
    for sample, ours, row in zip(samples, hr.webdataset(tmp_path / "*.tar").loader(), wanted, strict=True):
        assert (int(sample["n"]), sample["name"]) == (int(ours["n"]), ours["name"]) == (row.pop("n"), row.pop("name"))
        assert {name: sample[f"{name}.npy"].tolist() for name in row} == row


@pytest.mark.parametrize(
    ("to", "fields", "said"),
    [
        ("tfrecord", "{'x': float64(n)}", "would round"),
        ("webdataset", "{'key': '../a', 'x': n}", "cannot name a sample"),
        ("webdataset", "{'key': 'a', 'x': n}", "cannot name a sample"),
        ("webdataset", "{'a/b': n}", "extension"),
    ],
)
def test_what_would_not_come_back_is_refused(to, fields, said, tmp_path):
    with pytest.raises(hr.Error, match=said):
        hr.range(stop=3).map(f"lambda n: {fields}").write(tmp_path, to)
    assert not list(tmp_path.glob("*shard*"))


JOB = """
    a: {type: range, stop: 1001}
    b: {type: shuffle, input: a, buffer_size: 50}
    c: {type: shard, input: b}
    d: {type: map, input: c, fn: 'lambda value: {"value": value, "noise": int32(random_int(0, 1 << 30, [200]))}'}"""


def contents(folder):
    return {path.name: path.read_bytes() for path in sorted(folder.glob("shard*"))}


@pytest.mark.parametrize("to", FORMATS)
def test_a_job_that_is_killed_or_runs_out_of_room_is_finished(to, pipeline, binary, cli, tmp_path):
    command = ["write", pipeline(JOB), "--to", to, "--shard-size", "16KiB", "-o"]
    cli(*command, tmp_path / "whole")
    whole, out = contents(tmp_path / "whole"), tmp_path / "out"
    for count in (3, 12):
        with subprocess.Popen([binary, *command, out]) as job:
            while len(list(out.glob("shard*"))) < count:
                time.sleep(0.001)
            job.kill()
        assert contents(out).items() <= whole.items()
    before = contents(out)
    done = subprocess.run(
        [binary, *command, out], preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))
    )
    assert contents(out) == before and (done.returncode == 1 or before == whole)
    for _ in range(2):
        assert "1,001 elements" in cli(*command, out).stdout
    assert contents(out) == whole and not list(out.glob(".*draft"))
    assert "another job" in cli(*command, out, "--set", "a.stop=5", status=2).stderr
    assert "another job" in cli(*command, out, "--rank", "0/2", status=1).stderr


def test_ranks_write_each_element_once(pipeline, cli, printed, tmp_path):
    for rank in range(3):
        cli("write", pipeline(JOB), "--to=parquet", "--shard-size=99KiB", f"--rank={rank}/3", "-o", tmp_path / "out")
    written = printed(pipeline("a: {type: parquet, path: 'out/*.parquet', columns: [value]}"))
    assert sorted(each["value"] for each in written) == list(range(1001))


def test_from_python_a_second_call_finds_the_job_done(tmp_path):
    (tmp_path / "a.txt").write_text("a\nb\n")
    for _ in range(2):
        hr.text_lines(tmp_path / "a.txt").python_map(lambda line: line * 2).write(tmp_path / "out", "parquet")
    assert plain(hr.parquet(tmp_path / "out/*.parquet").loader()) == [{"line": b"aa"}, {"line": b"bb"}]


def test_from_python_paths_are_stored_as_the_loader_gives_them(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.txt").touch()
    hr.list_files("*.txt").write("out", "parquet")
    assert plain(hr.parquet("out/*.parquet").loader()) == [{"path": b"a.txt"}]


def test_the_advisor_proposes_shrinking_oversized_photos(cli, pipeline, tmp_path):
    for side in (40, 1200):
        (tmp_path / str(side)).mkdir()
        for number in range(4):
            (tmp_path / f"{side}/{number}.pgm").write_bytes(b"P5 %d %d 255\n" % (side, side) + bytes(side * side))
    file = pipeline("""
    photos: {type: image_folder, path: "40"}
    small: {type: map, input: photos, fn: "lambda image: resize(decode_image(image), 32)"}
    """)
    advise = ["advise", file, "--json", "--seconds", 0.1]
    assert "are much larger" in json.loads(cli(*advise, "--set", f"photos.path={tmp_path}/1200").stdout)["shards"]
    assert "are much larger" not in (json.loads(cli(*advise).stdout)["shards"] or "")
