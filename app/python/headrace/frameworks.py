"""How the engine's tensors become each framework's arrays. A framework is imported only when it is asked for."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from headrace.lib._engine import Tensor

FrameworkName = Literal["numpy", "torch", "jax", "tensorflow", "dlpack"]

# XLA and TensorFlow compute only on memory that is aligned so.
_VECTOR_BYTES = 64


@dataclass(frozen=True)
class Framework:
    convert: Callable[[Tensor], Any]
    takes_gpu_tensors: bool  # else what is on a GPU comes back as a copy
    alignment: int = 1


def _texts(tensor: Tensor) -> Any:
    """Lone bytes, or an array of them. NumPy's own string types would drop trailing zeros."""
    import numpy

    texts = tensor.texts()
    return numpy.array(texts, dtype=object).reshape(tensor.shape) if tensor.shape else texts[0]


def _nested_texts(tensor: Tensor) -> Any:
    """Lone bytes, or lists of them."""
    texts = _texts(tensor)
    return texts.tolist() if tensor.shape else texts


def _numpy() -> Framework:
    from numpy import asarray

    def convert(tensor: Tensor) -> Any:
        dtype = tensor.dtype
        if dtype == "bytes":
            return _texts(tensor)
        if dtype == "bfloat16":
            import ml_dtypes

            return asarray(tensor).view(ml_dtypes.bfloat16)
        return asarray(tensor)

    return Framework(convert, takes_gpu_tensors=False)


def _torch() -> Framework:
    from torch import from_dlpack, version

    def convert(tensor: Tensor) -> Any:
        if tensor.dtype == "bytes":
            return _nested_texts(tensor)
        # A capsule is quicker, but only the object lets PyTorch name its stream.
        return from_dlpack(tensor if tensor.on_gpu else tensor.capsule())

    return Framework(convert, takes_gpu_tensors=version.cuda is not None)


def _jax() -> Framework:
    import jax

    to_numpy = _numpy().convert

    def convert(tensor: Tensor) -> Any:
        if tensor.dtype == "bytes":
            return _texts(tensor)
        # DLPack would commit the host's arrays to the CPU, and with them any computation that they enter.
        return jax.dlpack.from_dlpack(tensor) if tensor.on_gpu else jax.device_put(to_numpy(tensor), may_alias=True)

    return Framework(convert, takes_gpu_tensors=jax.default_backend() == "gpu", alignment=_VECTOR_BYTES)


def _tensorflow() -> Framework:
    import tensorflow as tf

    def convert(tensor: Tensor) -> Any:
        if tensor.dtype == "bytes":
            return tf.constant(tensor.texts(), tf.string, tensor.shape)
        return tf.experimental.dlpack.from_dlpack(tensor.capsule())

    return Framework(convert, takes_gpu_tensors=tf.test.is_built_with_cuda(), alignment=_VECTOR_BYTES)


def _dlpack() -> Framework:
    def convert(tensor: Tensor) -> Any:
        return _nested_texts(tensor) if tensor.dtype == "bytes" else tensor

    return Framework(convert, takes_gpu_tensors=True)


_MAKERS = {"numpy": _numpy, "torch": _torch, "jax": _jax, "tensorflow": _tensorflow, "dlpack": _dlpack}


def framework_named(name: str) -> Framework:
    if name not in _MAKERS:
        raise ValueError(f"framework must be one of {', '.join(_MAKERS)}, not {name!r}.")
    return _MAKERS[name]()
