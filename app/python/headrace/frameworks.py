"""How the engine's tensors become each framework's arrays. A framework is imported only when it is asked for.

What is on a GPU is copied into the framework's own memory. They all let go of borrowed memory while steps that read it
are still queued, on streams that they do not name, so a later batch could overwrite it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from headrace.errors import DataError
from headrace.lib._engine import Tensor

FrameworkName = Literal["numpy", "torch", "jax", "tensorflow", "dlpack"]

# XLA and TensorFlow compute only on memory that is aligned so.
_VECTOR_BYTES = 64


@dataclass(frozen=True)
class Framework:
    convert: Callable[[Tensor], Any]
    takes_gpu_tensors: bool  # else what is on a GPU comes back as a copy
    alignment: int = 1
    current_gpu: Callable[[], int | None] = lambda: None  # None leaves it to the launcher's local rank


def _texts(tensor: Tensor, as_str: bool) -> Any:
    """A lone text, or an array of them. NumPy's own string types would drop trailing zeros."""
    shape = tensor.shape
    if not shape:
        return tensor.texts(as_str)[0]
    import numpy

    texts = numpy.empty(shape, object)
    tensor.put_texts(texts, as_str)
    return texts


def _nested_texts(tensor: Tensor, as_str: bool) -> Any:
    """A lone text, or lists of them."""
    rank = len(tensor.shape)
    if rank == 1:
        return tensor.texts(as_str)
    texts = _texts(tensor, as_str)
    return texts.tolist() if rank else texts


def _numpy(as_str: bool) -> Framework:
    from numpy import asarray

    def convert(tensor: Tensor) -> Any:
        dtype = tensor.dtype
        if dtype == "bytes":
            return _texts(tensor, as_str)
        if dtype == "bfloat16":
            import ml_dtypes

            return asarray(tensor).view(ml_dtypes.bfloat16)
        return asarray(tensor)

    return Framework(convert, takes_gpu_tensors=False)


def _torch(as_str: bool) -> Framework:
    from torch import cuda, from_dlpack, version

    def convert(tensor: Tensor) -> Any:
        if tensor.dtype == "bytes":
            return _nested_texts(tensor, as_str)
        if not tensor.on_gpu:
            return from_dlpack(tensor.lend())
        stream = cuda.current_stream(tensor.__dlpack_device__()[1])  # which the copy is queued on
        return from_dlpack(tensor.lend(stream.cuda_stream)).clone()

    def current_gpu() -> int | None:
        # GPU 0 may only be the default, which does not show that the program chose it.
        chosen = cuda.is_initialized() and (cuda.current_device() > 0 or cuda.memory_reserved(0) > 0)
        return cuda.current_device() if chosen else None

    return Framework(convert, takes_gpu_tensors=version.cuda is not None, current_gpu=current_gpu)


class _Loan:
    """For a reader that is done with the values before it lets go of them."""

    def __init__(self, tensor: Tensor) -> None:
        self._tensor = tensor
        self.__dlpack_device__ = tensor.__dlpack_device__

    def __dlpack__(self, **_options: object) -> object:
        return self._tensor.lend()


def _jax(as_str: bool) -> Framework:
    import jax

    to_numpy = _numpy(as_str).convert

    def convert(tensor: Tensor) -> Any:
        if tensor.dtype == "bytes":
            return _texts(tensor, as_str)
        if tensor.dtype == "int64" and not jax.config.jax_enable_x64:
            tensor = tensor.on_host()
            _require_32_bits(to_numpy(tensor))
        if not tensor.on_gpu:
            # DLPack would commit the host's arrays to the CPU, and with them any computation that they enter.
            return jax.device_put(to_numpy(tensor), may_alias=True)
        borrowed = jax.dlpack.from_dlpack(_Loan(tensor))
        return jax.numpy.array(borrowed, copy=True).block_until_ready()

    def current_gpu() -> int | None:
        device = jax.config.jax_default_device
        if not isinstance(device, jax.Device):
            device = jax.local_devices()[0]
        return device.local_hardware_id if device.platform == "gpu" else None

    return Framework(convert, jax.default_backend() == "gpu", _VECTOR_BYTES, current_gpu)


def _require_32_bits(values: Any) -> None:
    lost = values[values.astype("int32") != values]
    if lost.size:
        raise DataError(
            f"{lost.flat[0]} does not fit in int32, which JAX makes of int64. Set jax_enable_x64, or make the field "
            "smaller or drop it in a map.",
            "integer-overflow",
        )


def _tensorflow(_as_str: bool) -> Framework:  # it has one type for both
    import tensorflow as tf

    def convert(tensor: Tensor) -> Any:
        if tensor.dtype == "bytes":
            return tf.constant(tensor.texts(), tf.string, tensor.shape)
        borrowed = tf.experimental.dlpack.from_dlpack(tensor.lend())
        if not tensor.on_gpu:
            return borrowed
        with tf.device(borrowed.device):
            own = tf.raw_ops.DeepCopy(x=borrowed)
        tf.test.experimental.sync_devices()
        return own

    def current_gpu() -> int | None:
        gpus = tf.config.get_visible_devices("GPU")
        return int(gpus[0].name.rpartition(":")[2]) if len(gpus) == 1 else None

    return Framework(convert, tf.test.is_built_with_cuda(), _VECTOR_BYTES, current_gpu)


def _dlpack(as_str: bool) -> Framework:
    def convert(tensor: Tensor) -> Any:
        return _nested_texts(tensor, as_str) if tensor.dtype == "bytes" else tensor

    return Framework(convert, takes_gpu_tensors=True)


_MAKERS: dict[str, Callable[[bool], Framework]] = {
    "numpy": _numpy,
    "torch": _torch,
    "jax": _jax,
    "tensorflow": _tensorflow,
    "dlpack": _dlpack,
}


def framework_named(name: str, text: str = "bytes") -> Framework:
    if name not in _MAKERS:
        raise ValueError(f"framework must be one of {', '.join(_MAKERS)}, not {name!r}.")
    if text not in ("bytes", "str"):
        raise ValueError(f"text must be 'bytes' or 'str', not {text!r}.")
    return _MAKERS[name](text == "str")
