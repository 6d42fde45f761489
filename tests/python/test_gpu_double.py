"""Batches on a GPU, on the stand-in for NVIDIA's driver. It aborts at any two uses of memory that are not ordered."""

import json
import os
import subprocess
import sys
import types
from pathlib import Path

import headrace
import numpy as np
import pytest
from headrace.frameworks import framework_named

CUDA = 2  # in DLPack
EXPECTED = [[float(row) for row in range(first, first + 4) for _ in range(3)] for first in range(0, 80, 4)]


@pytest.fixture
def on_double(pipeline, build, tmp_path):
    folder = build / "tests" / "cuda_double"
    file = pipeline("""
        numbers: {type: range, stop: 80}
        rows: {type: map, input: numbers, fn: 'lambda x: ones([3]) * x'}
        batches: {type: batch, input: rows, batch_size: 4}
        ahead: {type: prefetch, input: batches, buffer_size: 2, device: cuda}""")
    environment = {name: value for name, value in os.environ.items() if name != "CUDA_VISIBLE_DEVICES"}
    environment |= {"HEADRACE_CUDA_PATH": str(folder), "XDG_CACHE_HOME": str(tmp_path)}

    def run(program, how):
        command = [sys.executable, *program, folder / "libcuda.so.1", file, how]
        return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)

    return run


READER = [Path(__file__).with_name("dlpack_reader.py")]


@pytest.mark.parametrize("how", ["names another stream", "borrows"])
def test_a_batch_stays_on_the_gpu_and_is_ordered_with_its_reader(on_double, how):
    result = on_double(READER, how)
    assert (result.returncode, result.stderr) == (0, "")
    assert json.loads(result.stdout) == [[[CUDA, 0], values] for values in EXPECTED]


def test_the_double_would_notice_a_missing_wait(on_double):
    result = on_double(READER, "borrows for another stream")
    assert result.returncode != 0
    assert "a download" in result.stderr


@pytest.mark.parametrize("framework", ["numpy", pytest.param("tensorflow", marks=pytest.mark.frameworks)])
def test_a_framework_without_cuda_gets_copies(on_double, framework):
    script = """
import headrace, numpy, sys
loader = headrace.load(sys.argv[2], framework=sys.argv[3])
print([numpy.ravel(batch["value"]).tolist() for batch in loader])"""
    result = on_double(["-c", script], framework)
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout) == EXPECTED


def test_values_come_back_to_the_host_when_asked(on_double):
    script = """
import headrace, numpy, sys
loader = headrace.load(sys.argv[2], framework="dlpack")
print([numpy.ravel(batch["value"].on_host()).tolist() for batch in loader])"""
    result = on_double(["-c", script], "")
    assert json.loads(result.stdout) == EXPECTED, result.stderr


@pytest.mark.frameworks
@pytest.mark.parametrize("name", ["torch", "jax", "tensorflow"])
def test_a_framework_gets_its_own_copy_of_what_is_on_a_gpu(pipeline, monkeypatch, name):
    """The host's memory stands in for a GPU's, and is overwritten as the next batch would overwrite it."""
    if name == "torch":
        monkeypatch.setattr("torch.cuda.current_stream", lambda _device: types.SimpleNamespace(cuda_stream=0))
    file = pipeline("a: {type: range, stop: 1}\nb: {type: map, input: a, fn: 'lambda x: ones([4096]) + x'}")
    [batch] = headrace.load(file, framework="dlpack")
    tensor = batch["value"]
    lent = types.SimpleNamespace(
        on_gpu=True, dtype=tensor.dtype, lend=tensor.lend, __dlpack_device__=tensor.__dlpack_device__
    )
    own = framework_named(name).convert(lent)
    np.asarray(tensor)[:] = 2
    assert np.asarray(own).tolist() == [1] * 4096
