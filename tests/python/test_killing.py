"""kill -9 at every step of every kind of write."""

import itertools
import os
import shutil
import signal
import subprocess

import numpy as np
import pytest

NODES = """
a: {type: range, stop: 300}
b: {type: map, input: a, fn: 'lambda x: zeros([99]) + x'}
"""


@pytest.fixture
def kills(binary, build):
    """Runs a command again and again, and yields after killing it one step later each time."""

    def run(*arguments, before=lambda: None):
        for step in itertools.count(1):
            before()
            switch = {"LD_PRELOAD": str(build / "tests/libkill_switch.so"), "KILL_AT_STEP": str(step)}
            done = subprocess.run([binary, *arguments], env=os.environ | switch, capture_output=True, timeout=120)
            if done.returncode != -signal.SIGKILL:
                assert done.returncode == 0 and step > 2, done.stderr
                return
            yield

    return run


@pytest.mark.parametrize(
    "command", ["run --report", "run --trace", "run --checkpoint", "stats -o", "export --to=tf.data -o"]
)
def test_the_earlier_file_stays(kills, pipeline, tmp_path, command):
    verb, *options = command.split()
    (tmp_path / "out").write_text("earlier")
    for _ in kills(verb, pipeline(NODES), *options, tmp_path / "out"):
        assert {path.read_text() for path in tmp_path.glob("out*")} == {"earlier"}
    assert (tmp_path / "out").read_text() != "earlier"


def test_a_pipeline_that_is_being_saved_stays(kills, pipeline):
    file = pipeline("a: {type: simulated, count: 20, read_ms: 5}\nb: {type: consumer, input: a, step_ms: 5}")
    earlier = file.read_text()
    for _ in kills("advise", file, "--apply", file):
        assert file.read_text() == earlier
    assert "prefetch" in file.read_text()


def test_saved_elements_are_whole(kills, pipeline, tmp_path):
    for _ in kills("run", pipeline(NODES), "--limit=3", "--save", tmp_path / "saved"):
        for path in (tmp_path / "saved").glob("*.npz"):
            assert np.load(path)["value"].tolist() == [int(path.stem)] * 99


def test_a_bundle_appears_whole(kills, pipeline, tmp_path):
    for _ in kills("export", pipeline(NODES), "--to=bundle", "-o", tmp_path / "job"):
        assert not (tmp_path / "job").exists()


def test_a_cache_is_used_only_once_it_is_whole(kills, pipeline, cli, tmp_path):
    expected = cli("print", pipeline(NODES), "--digest").stdout
    file = pipeline(NODES + "c: {type: cache, input: b, path: cache}")
    for _ in kills("run", file, before=lambda: shutil.rmtree(tmp_path / "cache", ignore_errors=True)):
        again = cli("print", file, "--digest")
        assert (again.stdout, again.stderr) == (expected, "")
        assert [path.suffix for path in (tmp_path / "cache").iterdir()] == [".hrcache"]


def test_statistics_go_on_from_one_checkpoint_or_the_other(kills, pipeline, cli, tmp_path):
    file = pipeline(NODES)
    expected = cli("stats", file, "-o", "-").stdout
    saved = ["--checkpoint", tmp_path / "saved", "--resume", tmp_path / "saved"]

    def begin():
        for path in tmp_path.glob("saved*"):
            path.unlink()
        cli("stats", file, "--limit=50", *saved)

    for _ in kills("stats", file, "--limit=50", *saved, before=begin):
        assert cli("stats", file, "-o", "-", *saved).stdout == expected
