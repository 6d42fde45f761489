"""What a framework does with batches on a GPU, in calls to the driver: dlpack_reader.py DRIVER PIPELINE HOW.

It prints each batch's device and float32 values.
"""

import ctypes
import json
import math
import sys
from ctypes import POINTER, byref, c_int, c_int64, c_size_t, c_uint32, c_uint64, c_void_p

import headrace

NON_BLOCKING, RELAXED = 1, 2
USED = b"used_dltensor"  # a capsule does not copy its name


class Managed(ctypes.Structure):
    _fields_ = [
        ("data", c_void_p),
        ("device", c_int * 2),
        ("ndim", c_int),
        ("dtype", c_uint32),
        ("shape", POINTER(c_int64)),
        ("strides", c_void_p),
        ("byte_offset", c_uint64),
        ("manager", c_void_p),
        ("deleter", ctypes.CFUNCTYPE(None, c_void_p)),
    ]


def call(name, *arguments):
    assert getattr(driver, name)(*arguments) == 0, name


def made_by(name, *arguments):
    handle = c_void_p()
    call(name, byref(handle), *arguments)
    return handle


def take(capsule):
    ctypes.pythonapi.PyCapsule_GetPointer.restype = POINTER(Managed)
    managed = ctypes.pythonapi.PyCapsule_GetPointer(ctypes.py_object(capsule), b"dltensor").contents
    ctypes.pythonapi.PyCapsule_SetName(ctypes.py_object(capsule), USED)
    return managed


driver = ctypes.CDLL(sys.argv[1])
call("cuCtxPushCurrent_v2", made_by("cuDevicePrimaryCtxRetain", 0))
call("cuThreadExchangeStreamCaptureMode", byref(c_int(RELAXED)))
stream, idle_stream = (made_by("cuStreamCreate", NON_BLOCKING) for _ in range(2))
HOW = {
    # As JAX does.
    "names another stream": lambda tensor: tensor.__dlpack__(stream=idle_stream.value),
    # As the copy into PyTorch's memory does.
    "borrows": lambda tensor: tensor.lend(stream.value),
    "borrows for another stream": lambda tensor: tensor.lend(idle_stream.value),
}

copies = []
for batch in headrace.load(sys.argv[2], framework="dlpack"):
    tensor = batch["value"]
    managed = take(HOW[sys.argv[3]](tensor))
    assert managed.data % 256 == 0
    assert tuple(managed.device) == tensor.__dlpack_device__()
    count = math.prod(managed.shape[: managed.ndim])
    host = made_by("cuMemHostAlloc", c_size_t(4 * count), 0)
    call("cuMemcpyDtoHAsync_v2", host, c_void_p(managed.data), c_size_t(4 * count), stream)
    copies.append((list(managed.device), (ctypes.c_float * count).from_address(host.value)))
    managed.deleter(byref(managed))  # while the copy is still queued

done = made_by("cuEventCreate", 0)
call("cuEventRecord", done, stream)
call("cuEventSynchronize", done)
print(json.dumps([[device, list(values)] for device, values in copies]))
