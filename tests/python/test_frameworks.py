"""Batches as PyTorch's, JAX's and TensorFlow's arrays."""

import gc

import headrace
import jax
import numpy as np
import pytest
import tensorflow as tf
import torch
import torch.utils.data
from headrace.frameworks import framework_named

pytestmark = pytest.mark.frameworks

TYPES = ["bool", "uint8", "int8", "int16", "uint16", "int32", "int64", "float16", "bfloat16", "float32", "float64"]
ARRAYS = {"numpy": np.ndarray, "torch": torch.Tensor, "jax": jax.Array, "tensorflow": tf.Tensor}


def as_floats(array):
    return (array.double().numpy() if torch.is_tensor(array) else np.asarray(array).astype(np.float64)).tolist()


@pytest.mark.parametrize("framework", ARRAYS)
def test_every_type_and_shape(pipeline, framework):
    casts = ", ".join(f'"{name}": {name}(int64([x, 0, 1]) * x)' for name in TYPES)
    file = pipeline(f"""
        numbers: {{type: range, stop: 2}}
        cast: {{type: map, input: numbers,
          fn: 'lambda x: {{{casts}, "x": x, "none": zeros([0, 3]), "text": f"{{x}}"}}'}}
        batches: {{type: batch, input: cast, batch_size: 2}}""")
    with jax.enable_x64(True):
        (batch,) = headrace.load(file, framework=framework)
        _, element = headrace.load(file, framework=framework, node="cast")
        for name in TYPES:
            assert isinstance(batch[name], ARRAYS[framework])
            assert getattr(batch[name].dtype, "name", None) == name or str(batch[name].dtype) == f"torch.{name}"
            assert (as_floats(batch[name]), as_floats(element[name])) == ([[0, 0, 0], [1, 0, 1]], [1, 0, 1])
        assert (tuple(element["x"].shape), tuple(batch["none"].shape)) == ((), (2, 0, 3))
        assert (list(batch["text"]), element["text"]) == ([b"0", b"1"], b"1")
        assert as_floats(element["float32"] + element["float32"]) == [2, 0, 2]  # it is aligned enough to compute on


@pytest.mark.parametrize("framework", ARRAYS)
def test_the_array_is_the_engines_own_memory_and_keeps_it_alive(pipeline, framework):
    file = pipeline("""
        numbers: {type: range, stop: 400}
        rows: {type: map, input: numbers, fn: 'lambda x: ones([4096]) * x'}
        batches: {type: batch, input: rows, batch_size: 4}
        ahead: {type: prefetch, input: batches}""")
    with headrace.load(file, framework="dlpack") as loader:
        batches = iter(loader)
        engines = next(batches)["value"]
        array = framework_named(framework).convert(engines)
        np.asarray(engines)[0, 0] = -5
        del engines
        gc.collect()
        assert sum(1 for _ in batches) == 99  # which would reuse memory that had been let go
    assert [row[:2] for row in as_floats(array)] == [[-5, 0], [1, 1], [2, 2], [3, 3]]


def test_a_state_passes_through_torch_save(pipeline, tmp_path):
    loader = headrace.load(pipeline("numbers: {type: range, stop: 3}"), framework="torch")
    next(iter(loader))
    torch.save({"loader": loader.state_dict()}, tmp_path / "saved.pt")
    loader.load_state_dict(torch.load(tmp_path / "saved.pt", weights_only=True)["loader"])
    assert [int(element["value"]) for element in loader] == [1, 2]


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_dataloaders_forked_worker_is_told_what_to_do(pipeline):
    loader = headrace.load(pipeline("numbers: {type: range, stop: 3}"), framework="torch")

    class Wrapped(torch.utils.data.IterableDataset):
        def __iter__(self):
            return iter(loader)

    assert len(list(torch.utils.data.DataLoader(Wrapped(), batch_size=None))) == 3
    with pytest.raises(headrace.Error, match="num_workers=0"):
        list(torch.utils.data.DataLoader(Wrapped(), num_workers=1, multiprocessing_context="fork", timeout=120))
