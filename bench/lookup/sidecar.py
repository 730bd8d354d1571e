"""A second Python process, for a peer that needs another PyTorch. It times its own calls.

Requests and replies are pickled over its standard input and output.
"""

import ctypes
import importlib
import itertools
import os
import pickle
import subprocess
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from bench.lookup.timing import Remote


@dataclass(frozen=True)
class Held:
    """As an argument, it stands for an object that the sidecar holds."""

    key: int


HELD: dict[Held, Any] = {}


def keep(key: int, function: Callable[..., object], *arguments: object) -> None:
    HELD[Held(key)] = function(*arguments)


def drop(key: int) -> None:
    del HELD[Held(key)]


def set_threads(n_threads: int) -> None:
    torch.set_num_threads(n_threads)


def load_fast_fbgemm() -> None:
    # PyTorch 2.14 has two copies of cpuinfo, and fills in only this library's. FBGEMM would bind to
    # the other, find no AVX2, and run its reference kernels, which are over ten times slower.
    ctypes.CDLL(str(Path(torch.__file__).with_name("lib") / "libtorch.so"), os.RTLD_GLOBAL)

    # Those give the same results, so nothing else would show that the peer was hobbled.
    package = importlib.import_module("fbgemm_gpu")
    fbgemm = ctypes.CDLL(str(Path(package.__path__[0], "fbgemm.so")))
    fbgemm.cpuinfo_initialize()
    finds_avx2 = fbgemm["_ZN6fbgemm20fbgemmHasAvx2SupportEv"]
    finds_avx2.restype = ctypes.c_bool
    if torch.backends.cpu.get_cpu_capability().startswith("AVX") and not finds_avx2():
        raise SystemExit("FBGEMM finds no AVX2, so it would run its slow reference kernels")


def serve() -> None:
    requests, replies = os.fdopen(0, "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must not pass for a reply
    load_fast_fbgemm()
    while requests.peek():
        function, arguments = pickle.load(requests)
        with torch.inference_mode():
            result = function(*(HELD[a] if isinstance(a, Held) else a for a in arguments))
        pickle.dump(result, replies)
        replies.flush()


class Sidecar:
    """It ends when this process does, since its input then closes."""

    def __init__(self, python: Path, variables: dict[str, str]) -> None:
        environment = os.environ | variables | {"PYTHONPATH": ""}
        command = (python, "-B", "-c", f"from {__name__} import serve; serve()")
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, env=environment)
        self._keys = itertools.count()

    def run(self, function: Callable[..., Any], *arguments: object) -> Any:
        requests, replies = self._process.stdin, self._process.stdout
        assert requests is not None and replies is not None
        try:
            pickle.dump((function, arguments), requests)
            requests.flush()
            return pickle.load(replies)
        except (EOFError, BrokenPipeError):
            raise SystemExit(f"FBGEMM's process ended with {self._process.wait()}") from None

    @contextmanager
    def hold(self, function: Callable[..., object], *arguments: object) -> Iterator[Held]:
        key = next(self._keys)
        self.run(keep, key, function, *arguments)
        yield Held(key)
        self.run(drop, key)

    @contextmanager
    def calls(self, prepare: Callable[..., Sequence[object]], *rest: object) -> Iterator[Remote]:
        with self.hold(prepare, *rest) as held:
            yield Remote(lambda function, *arguments: self.run(function, held, *arguments))
