"""CUDA streams and devices, as other libraries name them. It imports none of those.

A stream is an integer here, as in DLPack: 1 is the default stream, 2 is the calling thread's own,
and any other is a CUstream.
"""

import sys
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeAlias

from . import _native

# A stream of PyTorch or CuPy, anything with __cuda_stream__, or a handle.
Stream: TypeAlias = Any

DEFAULT_STREAM = 1
_PER_THREAD_STREAM = 2
_LOWEST_ADDRESS = 4096  # Linux maps nothing below it
_CUDA = 2  # as DLPack numbers devices


def find_gpu(array: Any) -> int | None:
    """The GPU that holds an array of any library, if one does."""
    # PyTorch takes microseconds over the general question.
    if getattr(array, "is_cpu", False) is True or not hasattr(array, "__dlpack_device__"):
        return None
    try:
        kind, gpu = array.__dlpack_device__()
    except (BufferError, ValueError):
        return None  # borrowing it will say what is wrong, and with which argument
    return int(gpu) if kind == _CUDA else None


def check_handle(handle: object) -> int:
    """The driver would follow a bad handle as an address, and crash."""
    if not isinstance(handle, int) or isinstance(handle, bool):
        raise TypeError(f"stream is a CUDA stream or its handle, not {handle!r}")
    if handle not in (DEFAULT_STREAM, _PER_THREAD_STREAM) and not _LOWEST_ADDRESS <= handle < 2**63:
        raise ValueError(f"stream is {handle}, but must be 1, 2 or the handle of a CUDA stream")
    return handle


def choose_stream(stream: Stream, gpu: int, array: Any = None) -> int:
    """The handle of `stream`, or else of the caller's current one. `array` says whose that is."""
    if stream is None:
        stream = _find_current_stream(gpu, array)
    if (protocol := getattr(stream, "__cuda_stream__", None)) is not None:
        handle = (protocol() if callable(protocol) else protocol)[1]
    else:
        handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
    return DEFAULT_STREAM if handle == 0 and handle is not False else check_handle(handle)


def _find_current_stream(gpu: int, array: Any) -> Stream:
    _native.require_gpus()  # in a child of fork, asking another library could hang
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    is_cupys = cupy is not None and isinstance(array, cupy.ndarray)
    if not is_cupys and torch and hasattr(torch, "cuda") and torch.cuda.is_initialized():
        stream = torch.cuda.current_stream(gpu)
        # With an array of neither library, the caller means the one in which it chose a stream.
        if stream.cuda_stream != 0 or isinstance(array, torch.Tensor):
            return stream
    if cupy is None:
        return DEFAULT_STREAM
    with cupy.cuda.Device(gpu):
        return cupy.cuda.get_current_stream()


def on_its_gpu(array: Any, gpu: int) -> AbstractContextManager[Any]:
    """PyTorch lends only from its current GPU, and CuPy takes that one's stream as the array's."""
    scope: AbstractContextManager[Any] = nullcontext()
    if (torch := sys.modules.get("torch")) and isinstance(array, torch.Tensor):
        scope = torch.cuda.device(gpu)
    elif (cupy := sys.modules.get("cupy")) and isinstance(array, cupy.ndarray):
        scope = cupy.cuda.Device(gpu)
    return scope
