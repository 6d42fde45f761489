"""Bundles and training scripts, run as they would be on another machine."""

import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

NUMBERS = """
    rows: {type: npy, path: data/rows.npz}
    mine: {type: shard, input: rows}
    scaled: {type: map, input: mine, fn: 'lambda x, label: {"x": x * stats["scale"], "label": label}'}
    batches: {type: batch, input: scaled, batch_size: 4}"""


@pytest.fixture
def numbers(pipeline, tmp_path):
    (tmp_path / "data").mkdir()
    np.savez(tmp_path / "data/rows.npz", x=np.float32(np.arange(63).reshape(21, 3)), label=np.arange(21) % 2)
    (tmp_path / "stats.json").write_text('{"scale": 0.01}')
    return pipeline(NUMBERS, top="variables: {stats: {file: stats.json}}")


@pytest.fixture
def run(binary, tmp_path):
    def run(*command, **variables):
        environment = {**os.environ, "HEADRACE": str(binary), "PYTHON": sys.executable, **variables}
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=240)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


def test_a_bundle_runs_wherever_it_and_its_data_are_moved(numbers, cli, printed, run, tmp_path):
    wanted = printed(numbers, "--set", "batches.batch_size=5")
    cli("export", numbers, "--to", "bundle", "-o", tmp_path / "out", "--set", "batches.batch_size=5")
    moved = (tmp_path / "out").rename(tmp_path / "it's $far away")
    (tmp_path / "data").rename(tmp_path / "scratch")
    (tmp_path / "stats.json").unlink()

    assert printed(moved / "pipeline.yaml", "--set", f"data={tmp_path}/scratch") == wanted
    assert json.loads(run(moved / "run.sh", "--set", "data=scratch", "--report", "-"))["elements"] == 5


@pytest.mark.parametrize("callable", ["tools.text:double", "tools/text.py:double"])
def test_a_bundle_carries_the_modules_beside_the_pipeline(pipeline, cli, run, tmp_path, callable):
    (tmp_path / "tools").mkdir()
    (tmp_path / "tools/text.py").write_text("def double(value):\n    return value * 2\n")
    file = pipeline(f"a: {{type: range, stop: 3}}\nb: {{type: python_map, input: a, callable: '{callable}'}}")
    cli("export", file, "--to", "bundle", "-o", tmp_path / "out")
    shutil.rmtree(tmp_path / "tools")
    assert json.loads(run("out/run.sh", "--report", "-", HEADRACE_PYTHON=sys.executable))["elements"] == 3


def test_an_export_loses_nothing_that_was_there(numbers, cli, tmp_path):
    script = tmp_path / "train.py"
    cli("export", numbers, "--to", "torch", "-o", script)
    edited = script.read_text() + "# my model\n"
    script.write_text(edited)
    cli("export", numbers, "--to", "torch", "-o", script)
    assert [file for file in tmp_path.glob("train*") if file.read_text() == edited]


def test_the_stand_in_model_suits_the_fields_after_an_interleave(pipeline, cli, tmp_path):
    np.savez(tmp_path / "part.npz", image=np.zeros((4, 8, 8, 3), np.uint8), label=np.arange(4))
    file = pipeline("""
        parts: {type: list_files, pattern: "*.npz"}
        rows: {type: npy, path: "${item.path}"}
        mixed: {type: interleave, input: parts, each: rows}
        pairs: {type: batch, input: mixed, batch_size: 2}""")
    cli("export", file, "--to", "torch", "-o", tmp_path / "train.py")
    assert "nn.Conv2d(3, 16" in (tmp_path / "train.py").read_text()


def test_an_invalid_pipeline_is_not_exported(pipeline, cli, tmp_path):
    said = cli("export", pipeline("a: {type: range, stpo: 3}"), "--to", "bundle", "-o", tmp_path / "out", status=2)
    assert "stop" in said.stderr and not (tmp_path / "out").exists()


@pytest.mark.frameworks
def test_names_stay_text_in_a_training_script_that_runs(pipeline, cli, run, tmp_path):
    text = '"""\'\\\nopen("ran", "w") # $(touch ran)'
    nodes = f"a: {{type: values, note: {json.dumps(text)}, fields: {{{json.dumps(text)}: [[1.5], [2.5]]}}}}"
    file = pipeline(nodes, name="x\nopen('ran','w')\n$(touch ran).yaml")
    cli("export", file, "--to", "torch", "-o", tmp_path / "train.py")
    cli("export", file, "--to", "bundle", "-o", tmp_path / "out")
    assert "loss" in run(sys.executable, "train.py")
    run("out/run.sh")
    assert not list(tmp_path.rglob("ran"))


@pytest.mark.frameworks
def test_the_slurm_script_trains_two_ranks_under_torchrun(numbers, cli, run, tmp_path):
    cli("export", numbers, "--to", "bundle", "-o", tmp_path / "out")
    for name, body in {"scontrol": "echo 127.0.0.1", "srun": 'shift; exec "$@"'}.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)
    job = {"SLURM_JOB_ID": str(os.getpid()), "SLURM_JOB_NODELIST": "here", "SLURM_JOB_NUM_NODES": "1", "RANKS": "2"}
    said = run("out/slurm.sh", SLURM_SUBMIT_DIR=str(tmp_path / "out"), PATH=f"{tmp_path}:{os.defpath}", **job)
    assert "loss" in said
