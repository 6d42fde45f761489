"""Two real ranks under torchrun, which train together over gloo. ddp_job.py is what they run."""

import json
import subprocess
from pathlib import Path

import pytest
import torchrun

pytestmark = pytest.mark.frameworks

LINES = {"a.txt": range(0, 11), "b.txt": range(100, 103), "c.txt": range(200, 206), "d.txt": range(300, 302)}
NUMBERED = "{type: map, input: %s, fn: 'lambda line: {\"value\": int64(to_number(line))}'}"
PIPELINES = {
    "odd": """
  numbers: {type: range, stop: 37}
  mixed: {type: shuffle, input: numbers, buffer_size: all}
  mine: {type: shard, input: mixed}
  last: {type: map, input: mine, fn: 'lambda x: x * 1000 + random_int(0, 1000)'}""",
    "own_files": f"""
  lines: {{type: text_lines, path: '*.txt'}}
  mine: {{type: shard, input: lines, by: files}}
  last: {NUMBERED % "mine"}""",
    "own_files_cut": f"""
  lines: {{type: text_lines, path: '*.txt'}}
  mine: {{type: shard, input: lines, by: files, even: drop}}
  last: {NUMBERED % "mine"}""",
    "interleaved": f"""
  files: {{type: list_files, pattern: '*.txt'}}
  mine: {{type: shard, input: files}}
  lines: {{type: text_lines, path: '${{item.path}}'}}
  mixed: {{type: interleave, input: mine, each: lines}}
  last: {NUMBERED % "mixed"}""",
    "one_file": f"""
  lines: {{type: text_lines, path: a.txt}}
  mine: {{type: shard, input: lines, by: files}}
  last: {NUMBERED % "mine"}""",
    "nearly_even": """
  numbers: {type: range, stop: 26}
  mine: {type: shard, input: numbers}
  last: {type: filter, input: mine, fn: 'lambda x: x % 2 == 0 or x < 18'}""",
    "filtered": """
  numbers: {type: range, stop: 31}
  mine: {type: shard, input: numbers}
  last: {type: filter, input: mine, fn: 'lambda x: x % 2 == 1 or x < 7'}""",
}
BATCHES = "\n  batches: {type: batch, input: last, batch_size: 3}\n  ahead: {type: prefetch, input: batches}\n"


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """results(name) is what each rank wrote."""
    folder = tmp_path_factory.mktemp("ddp")
    for name, numbers in LINES.items():
        (folder / name).write_text("".join(f"{number}\n" for number in numbers))
    for name, nodes in PIPELINES.items():
        (folder / f"{name}.yaml").write_text(f"headrace: 1\nnodes:{nodes}{BATCHES}")
    command = [*torchrun.COMMAND, Path(__file__).with_name("ddp_job.py"), folder]
    options = {"env": torchrun.environment(), "capture_output": True, "text": True, "timeout": 600}
    killed = subprocess.run(command, **options)
    assert "SIGKILL" in killed.stderr, killed.stderr
    resumed = subprocess.run(command, **options)
    assert resumed.returncode == 0, resumed.stderr
    return lambda name: [json.loads((folder / f"{name}.{rank}.json").read_text()) for rank in range(2)]


def values_in(rank, epoch):
    return [value for number, values in rank["whole"] if number == epoch for value in values]


@pytest.mark.parametrize("name", PIPELINES)
def test_ranks_take_equal_steps_and_resume_after_any(results, name):
    first, second = results(name)
    assert [epoch for epoch, _ in first["whole"]] == [epoch for epoch, _ in second["whole"]]
    for rank in (first, second):
        assert rank["resumed"] == [rank["whole"][step + 1 :] for step in range(len(rank["whole"]))]
        assert not any("wait for ever" in warning for warning in rank["warnings"])


def test_an_odd_number_of_samples_comes_once_each(results):
    for epoch in range(2):
        first, second = (values_in(rank, epoch) for rank in results("odd"))
        assert sorted(value // 1000 for value in first + second) == list(range(37))


def test_an_epoch_that_the_first_release_was_padding_ends_so(results):
    for rank in results("version_1"):
        assert rank["found"] == rank["stored"] != []


def test_one_rank_may_take_a_state_alone_and_a_cut_batch_keeps_its_size(results):
    first, second = results("odd_moments")
    assert first["steps"] == second["steps"] == 10
    assert first["refusals"] == [False, False, True, True, False]


def test_a_killed_job_goes_on_with_the_same_batches(results):
    assert results("killed") == [rank["whole"] for rank in results("odd")]


def test_the_rank_with_shorter_files_cuts_its_last_batch_and_then_starts_over(results):
    first, second = results("own_files")
    own = [*LINES["b.txt"], *LINES["d.txt"]]
    assert values_in(first, 0) == [*LINES["a.txt"], *LINES["c.txt"]]
    assert [values for epoch, values in second["whole"] if epoch == 0] == [
        own[:3],
        [300],
        [301],
        own[:3],
        own[3:],
        own[:3],
    ]
    assert first["warnings"] == []
    assert "ran out before the others" in second["warnings"][0]


def test_or_the_others_stop_with_it(results):
    assert [values_in(rank, 1) for rank in results("own_files_cut")] == [[0, 1, 2, 3, 4, 5], [100, 101, 102, 300, 301]]


def test_fewer_files_than_ranks_are_shared_by_element(results):
    assert [values_in(rank, 0) for rank in results("one_file")] == [[0, 2, 4, 6, 8, 10], [1, 3, 5, 7, 9]]


def test_a_rank_that_is_two_steps_short_repeats_nothing(results):
    assert [values_in(rank, 0) for rank in results("nearly_even")] == [list(range(0, 26, 2)), list(range(1, 18, 2))]


def test_nothing_is_left_out_after_an_interleave_or_a_filter(results):
    for name, expected in [
        ("interleaved", {number for numbers in LINES.values() for number in numbers}),
        ("filtered", {*range(7), *range(1, 31, 2)}),
    ]:
        assert {value for rank in results(name) for value in values_in(rank, 0)} == expected
