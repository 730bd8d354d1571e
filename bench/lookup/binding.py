"""Calling a benchmark's C library through ctypes."""

import ctypes
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch


class GError(ctypes.Structure):
    _fields_ = (("domain", ctypes.c_uint32), ("code", ctypes.c_int), ("message", ctypes.c_char_p))


def c_strings(strings: list[str]) -> ctypes.Array[ctypes.c_char_p]:
    """An array that ends with NULL."""
    return (ctypes.c_char_p * (len(strings) + 1))(*(string.encode() for string in strings))


def pass_in_c(argument: object) -> object:
    if isinstance(argument, torch.Tensor):
        return ctypes.c_void_p(argument.data_ptr())
    return ctypes.c_int64(argument) if isinstance(argument, int) else argument


class Library:
    """Its functions take integers as int64 and tensors as pointers, then a GError to set."""

    def __init__(self, path: Path) -> None:
        self.functions = ctypes.CDLL(str(path))

    def bind(self, name: str, *arguments: object, gives: type = ctypes.c_int) -> Callable[[], int]:
        """Converts the arguments now, so that a timed call need not."""
        function = getattr(self.functions, name)
        function.restype = gives
        error = ctypes.POINTER(GError)()
        bound = partial(function, *map(pass_in_c, arguments), ctypes.byref(error))

        def call(_kept_alive: object = arguments) -> int:
            result: int = bound()
            if not result:
                raise SystemExit(f"recwire: {error.contents.message.decode()}")
            return result

        return call

    def call(self, name: str, *arguments: object, gives: type = ctypes.c_int) -> int:
        return self.bind(name, *arguments, gives=gives)()

    def new(self, name: str, *arguments: object) -> ctypes.c_void_p:
        return ctypes.c_void_p(self.call(name, *arguments, gives=ctypes.c_void_p))
