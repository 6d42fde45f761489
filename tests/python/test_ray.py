"""headrace.ray, on a local Ray that keeps to loopback."""

import os
import tempfile
from pathlib import Path

import headrace
import numpy as np
import pyarrow
import pyarrow.parquet
import pytest

pytestmark = pytest.mark.frameworks


@pytest.fixture(scope="module", autouse=True)
def cluster():
    # Short, as the paths of Ray's sockets start with it.
    with tempfile.TemporaryDirectory() as home, pytest.MonkeyPatch.context() as patch:
        # Without this file Ray asks the clouds' metadata services where it is, even with its statistics off.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        patch.setenv("HOME", home)
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # on any system, this chooses 127.0.0.1
        import ray  # which reads those

        ray.init("local", num_cpus=2, include_dashboard=False, object_store_memory=256 << 20, _temp_dir=home)
        assert [node["NodeManagerAddress"] for node in ray.nodes()] == ["127.0.0.1"]
        yield
        ray.shutdown()


def column(dataset, name):
    return sorted(np.asarray(row[name]).tolist() for row in dataset.iter_rows())


def test_each_share_is_a_task_and_every_row_comes_once(pipeline, printed):
    file = pipeline("""
        numbers: {type: range, stop: 23}
        mixed: {type: shuffle, input: numbers, buffer_size: all}
        mine: {type: shard, input: mixed}
        rows: {type: map, input: mine, fn: 'lambda x: {"x": x, "noise": random_int(0, 999, [2, 3]), "name": f"n{x}"}'}
        batches: {type: batch, input: rows, batch_size: 4}""")
    dataset = headrace.ray.read(file, shards=3, seed=7, epoch=1).materialize()
    assert dataset.num_blocks() == 3
    rows = sorted((int(row["x"]), row["noise"].tolist(), row["name"].decode()) for row in dataset.iter_rows())
    assert [row[0] for row in rows] == list(range(23))

    expected = []
    for index in range(3):
        flags = ["--node=rows", "--seed=7", "--epochs=2", "--set=mine.count=3", f"--set=mine.index={index}"]
        both = printed(file, *flags)
        expected += [tuple(element.values()) for element in both[len(both) // 2 :]]
    assert rows == sorted(expected)


def test_tasks_take_whole_files_and_paths_start_from_the_callers_folder(pipeline, tmp_path, monkeypatch):
    (tmp_path / "texts").mkdir()
    for number, length in enumerate([5, 1, 3]):
        (tmp_path / "texts" / f"{number}.txt").write_text(f"{number}\n" * length)
    file = pipeline("lines: {type: text_lines, path: absent}\nmine: {type: shard, input: lines}")
    monkeypatch.chdir(tmp_path / "texts")
    dataset = headrace.ray.read(file, set={"lines.path": "*.txt"})  # a task for each of the two CPUs
    blocks = [block["line"].tolist() for block in dataset.iter_batches(batch_size=None)]
    assert sorted(blocks) == [[b"0"] * 5 + [b"2"] * 3, [b"1"]]


def test_more_tasks_than_rows_from_parquet_with_rows_of_any_length(pipeline, tmp_path):
    rows = [[1], [2, 3], [4, 5, 6]]
    pyarrow.parquet.write_table(pyarrow.table({"ids": rows}), tmp_path / "rows.parquet")
    file = pipeline("rows: {type: parquet, path: rows.parquet}\nmine: {type: shard, input: rows}")
    assert [column(headrace.ray.read(file, shards=count), "ids") for count in (2, 4)] == [rows, rows]


@pytest.mark.parametrize("join", ["zip", "concatenate", "mix"])
def test_joined_elements_are_not_taken_for_batches(pipeline, join):
    file = pipeline(f"""
        rows: {{type: values, fields: {{ids: [[1, 2], [3, 4]]}}}}
        mine: {{type: shard, input: rows}}
        joined: {{type: {join}, inputs: [mine]}}""")
    assert column(headrace.ray.read(file, shards=1), "ids") == [[1, 2], [3, 4]]


def test_a_zip_of_two_shards_stays_lined_up(pipeline, tmp_path):
    for name, text in {"a0": "0\n1\n2\n", "a1": "3\n", "b0": "0\n", "b1": "1\n2\n3\n"}.items():
        (tmp_path / name).write_text("value\n" + text)
    file = pipeline("""
        a: {type: csv, path: 'a?'}
        b: {type: csv, path: 'b?'}
        my_a: {type: shard, input: a}
        my_b: {type: shard, input: b}
        other: {type: map, input: my_b, fn: 'lambda value: {"other": value}'}
        pairs: {type: zip, inputs: [my_a, other]}""")
    pairs = sorted((row["value"], row["other"]) for row in headrace.ray.read(file, shards=2).iter_rows())
    assert pairs == [(number, number) for number in range(4)]


def test_python_nodes_run_in_the_tasks(pipeline, tmp_path):
    (tmp_path / "where.py").write_text("import os\ndef parent(value):\n    return {'parent': os.getppid()}\n")
    file = pipeline("""
        numbers: {type: range, stop: 4}
        mine: {type: shard, input: numbers}
        called: {type: python_map, input: mine, callable: 'where:parent'}""")
    parents = column(headrace.ray.read(file, shards=2, allow_python=True), "parent")
    assert len(parents) == 4
    assert os.getpid() not in parents


def test_mistakes_are_raised_at_once_and_bad_data_in_its_own_words(pipeline):
    file = pipeline("""
        numbers: {type: range, stop: 4}
        mine: {type: shard, input: numbers}
        endless: {type: repeat, input: mine}
        bad: {type: map, input: mine, fn: 'lambda x: 1 // (x - 3)'}""")
    with pytest.raises(ValueError, match="never ends"):
        headrace.ray.read(file, node="endless")
    with pytest.raises(ValueError, match="no shard"):
        headrace.ray.read(file, node="numbers", shards=2)
    with pytest.warns(headrace.PipelineWarning, match="one task reads it all"):
        assert headrace.ray.read(file, node="numbers").count() == 4
    with pytest.raises(headrace.DataError, match="bad: .*by zero"):
        headrace.ray.read(file, node="bad").materialize()
