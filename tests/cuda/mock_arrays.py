"""An array library on the driver's double, which lends and takes arrays through DLPack.

It is as unforgiving as the protocol allows. Its uploads run only once something waits for them, it
frees an array the moment that the last holder lets go, and as a consumer it lets go as soon as it
has queued its reading. So a missing order gives wrong values, and an early free fails the GPU.
"""

import ctypes
import weakref
from contextlib import contextmanager
from ctypes import POINTER, byref, c_int32, c_int64, c_size_t, c_uint8, c_uint64, c_void_p

import numpy as np

driver = ctypes.CDLL("libcuda.so.1")
CUDA, VERSIONED, IS_COPIED = 2, b"dltensor_versioned", 2
CODES = {"i": 0, "u": 1, "f": 2}


class Counts(ctypes.Structure):
    _fields_ = [
        *((name, c_size_t) for name in ("calls", "allocations", "launches", "waits")),
        *((name, c_size_t) for name in ("uploads", "pageable", "overlapped", "rejections")),
        *((name, c_size_t) for name in ("objects", "queued", "pinned_bytes")),
        *((name, c_size_t * 8) for name in ("retains", "bytes")),
    ]


count = driver.rw_double_count
count.restype = Counts


def cu(name, *arguments, gpu=0):
    """Integers are passed as 64 bits."""
    context = c_void_p()
    assert driver.cuInit(0) == 0 and driver.cuDevicePrimaryCtxRetain(byref(context), gpu) == 0
    driver.cuCtxPushCurrent_v2(context)
    result = getattr(driver, f"cu{name}")(
        *(c_uint64(a) if type(a) is int else a for a in arguments)
    )
    driver.cuCtxPopCurrent_v2(None)
    assert result == 0, f"cu{name} gave {result}"


def create(name, *arguments, gpu=0):
    handle = c_uint64()
    cu(name, byref(handle), *arguments, gpu=gpu)
    return handle.value


def new_stream(gpu=0):
    return create("StreamCreate", 1, gpu=gpu)


def follow(stream, earlier, gpu=0):
    event = create("EventCreate", 0, gpu=gpu)
    cu("EventRecord", event, earlier, gpu=gpu)
    cu("StreamWaitEvent", stream, event, 0, gpu=gpu)
    cu("EventDestroy_v2", event, gpu=gpu)


class Graph:
    @contextmanager
    def capture(self, stream):
        cu("StreamBeginCapture_v2", stream, 0)
        graph = c_uint64()
        try:
            yield
        finally:
            cu("StreamEndCapture", stream, byref(graph))
        self.instance = create("GraphInstantiateWithFlags", graph, 0)
        cu("GraphDestroy", graph)

    def launch(self, stream):
        cu("GraphLaunch", self.instance, stream)

    def destroy(self):
        cu("GraphExecDestroy", self.instance)


class Tensor(ctypes.Structure):
    _fields_ = [
        ("data", c_void_p),
        ("device", c_int32 * 2),
        ("ndim", c_int32),
        ("dtype", c_uint8 * 4),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    ]


Deleter = ctypes.PYFUNCTYPE(None, c_void_p)


class Legacy(ctypes.Structure):
    _fields_ = [("tensor", Tensor), ("context", c_void_p), ("deleter", Deleter)]


class Versioned(ctypes.Structure):
    _fields_ = [
        ("version", c_int32 * 2),
        ("context", c_void_p),
        ("deleter", Deleter),
        ("flags", c_uint64),
        ("tensor", Tensor),
    ]


def python_function(name, result, *parameters):
    return ctypes.PYFUNCTYPE(result, *parameters)((name, ctypes.pythonapi))


new_capsule = python_function(
    "PyCapsule_New", ctypes.py_object, c_void_p, ctypes.c_char_p, c_void_p
)
open_capsule = python_function("PyCapsule_GetPointer", c_void_p, ctypes.py_object, ctypes.c_char_p)
rename_capsule = python_function("PyCapsule_SetName", c_int32, ctypes.py_object, ctypes.c_char_p)

lent = {}
take_back = Deleter(lambda address: lent.pop(address) and None)
uploads = []  # the double reads a copy's source only when it runs the copy


def free(address, filled, gpu):
    """It waits for its own upload, and for no borrower's work."""
    cu("EventSynchronize", filled, gpu=gpu)
    cu("EventDestroy_v2", filled, gpu=gpu)
    cu("MemFree_v2", address, gpu=gpu)


class GpuArray:
    """Its library's current stream is always `stream`."""

    def __init__(self, values, dtype=np.int64, stream=1, gpu=0):
        values = np.asarray(values, dtype)
        self.shape, self.dtype, self.stream, self.gpu = values.shape, values.dtype, stream, gpu
        self.address = create("MemAlloc_v2", max(values.nbytes, 1), gpu=gpu)
        self.filled = create("EventCreate", 0, gpu=gpu)
        self.is_alive = weakref.finalize(self, free, self.address, self.filled, gpu)
        self.is_alive.atexit = False
        self.streams_asked = []
        self.fill(values)

    def fill(self, values):
        uploads.append(values := np.array(values, self.dtype))
        copy = (self.address, values.ctypes.data, values.nbytes, self.stream)
        if values.size:
            cu("MemcpyHtoDAsync_v2", *copy, gpu=self.gpu)
        cu("EventRecord", self.filled, self.stream, gpu=self.gpu)

    def __dlpack_device__(self):
        return CUDA, self.gpu

    def __dlpack__(self, *, stream=None, max_version=None):
        assert max_version[0] == 1
        return self.lend(stream, Versioned(version=(1, 0)), VERSIONED)

    def lend(self, stream, managed, name):
        stream = 1 if stream is None else stream
        assert type(stream) is int and stream > 0
        self.streams_asked.append(stream)
        if stream != self.stream:
            follow(stream, self.stream, self.gpu)

        shape = (c_int64 * len(self.shape))(*self.shape)
        dtype = (CODES[self.dtype.kind], 8 * self.dtype.itemsize, 1, 0)
        managed.tensor = Tensor(self.address, (CUDA, self.gpu), len(shape), dtype, shape)
        managed.deleter = take_back
        lent[ctypes.addressof(managed)] = (self, managed, shape)
        return new_capsule(ctypes.addressof(managed), name, None)


class LegacyGpuArray(GpuArray):
    def __dlpack__(self, stream=None):
        return self.lend(stream, Legacy(), b"dltensor")


class Reading:
    """A consumer's queued copy of an array, which it has already let go of."""

    def __init__(self, array, stream=1, **options):
        capsule = array.__dlpack__(**{"stream": stream, "max_version": (1, 0)} | options)
        managed = Versioned.from_address(open_capsule(capsule, VERSIONED))
        rename_capsule(capsule, b"used_dltensor_versioned")
        tensor = managed.tensor
        self.address, self.device, self.flags = tensor.data, tuple(tensor.device), managed.flags
        self.stream = stream if stream not in (None, -1) else 1

        kind = next(kind for kind, code in CODES.items() if code == tensor.dtype[0])
        self.values = np.zeros(tensor.shape[: tensor.ndim], f"{kind}{tensor.dtype[1] // 8}")
        for i, row in enumerate(np.atleast_2d(self.values) if self.values.size else ()):
            source = tensor.data + tensor.byte_offset + i * tensor.strides[0] * row.itemsize
            self.copy(row, source)
        uploads.append(self.values)
        managed.deleter(ctypes.addressof(managed))

    def copy(self, row, source):
        if self.device[0] == CUDA:
            copy = (row.ctypes.data, source, row.nbytes, self.stream)
            cu("MemcpyDtoHAsync_v2", *copy, gpu=self.device[1])
        else:
            ctypes.memmove(row.ctypes.data, source, row.nbytes)

    def finish(self):
        cu("StreamSynchronize", self.stream, gpu=self.device[1])
        return self.values.tolist()


def read(array, stream=1, **options):
    return Reading(array, stream, **options).finish()
