"""A stream of cuda:0, with its events and graphs, through CUDA's driver or the driver's double."""

import ctypes
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from ctypes import byref, c_void_p
from functools import partial

import torch

from bench.lookup.binding import pass_in_c

# Queues something on the stream, and does not wait.
Work = Callable[[], object]

# Several times the largest L2 cache.
BALLAST_BYTES = 512 << 20


class Driver:
    def __init__(self) -> None:
        self._functions = ctypes.CDLL("libcuda.so.1")
        self.is_double = hasattr(self._functions, "rw_double_count")
        # Drivers from before CUDA 12.8 have only the first version.
        suffix = "_v2" if hasattr(self._functions, "cuEventElapsedTime_v2") else ""
        self.elapsed_time = f"cuEventElapsedTime{suffix}"
        self("cuInit", 0)
        # recwire, PyTorch and Triton all work in the primary context.
        self("cuCtxPushCurrent_v2", self.new("cuDevicePrimaryCtxRetain", 0))

    def bind(self, name: str, *arguments: object) -> Work:
        """Converts the arguments now, so that a timed call need not."""
        function = partial(getattr(self._functions, name), *map(pass_in_c, arguments))

        def call() -> None:
            if result := function():
                text = ctypes.c_char_p()
                self._functions.cuGetErrorName(result, byref(text))
                raise RuntimeError(f"{name}: {(text.value or b'%d' % result).decode()}")

        return call

    def __call__(self, name: str, *arguments: object) -> None:
        self.bind(name, *arguments)()

    def new(self, name: str, *arguments: object) -> int:
        """For a function whose first parameter is where its result goes."""
        handle = c_void_p()
        self(name, byref(handle), *arguments)
        return handle.value or 0

    def gpu_name(self) -> str:
        name = ctypes.create_string_buffer(256)
        self("cuDeviceGetName", name, len(name), 0)
        return name.value.decode()


def in_order(works: Sequence[Work]) -> Work:
    def run() -> None:
        for work in works:
            work()

    return run


class Gpu:
    """What a method makes lasts as long as its `owner`."""

    device = "cuda:0"  # PyTorch's

    def __init__(self, driver: Driver) -> None:
        self.driver = driver
        self.stream = self._new_stream()
        self._events = [driver.new("cuEventCreate", 0) for _ in range(2)]

    def _new_stream(self) -> int:
        name = self.driver.gpu_name()
        if not torch.cuda.is_available() or torch.cuda.get_device_name(0) != name:
            raise SystemExit(f"PyTorch does not see the GPU '{name}', so nothing is measured")
        stream = torch.cuda.Stream()
        torch.cuda.set_stream(stream)
        self._ballast = torch.rand(BALLAST_BYTES // 4, device=self.device)
        return int(stream.cuda_stream)

    def lend(self, owner: ExitStack, tensor: torch.Tensor) -> int:
        """The address at which a kernel that `run` waits for finds a contiguous tensor."""
        owner.callback(lambda: tensor)
        return int(tensor.data_ptr())

    def wait(self) -> None:
        self.driver("cuStreamSynchronize", self.stream)

    def run(self, work: Work) -> None:
        try:
            work()
        finally:
            self.wait()

    def eager(self, _owner: ExitStack, works: Sequence[Work]) -> Work:
        return in_order(works)

    def graph(self, owner: ExitStack, works: Sequence[Work]) -> Work:
        """One graph, of works that allocate nothing."""
        captured = c_void_p()
        self.driver("cuStreamBeginCapture_v2", self.stream, 0)
        try:
            in_order(works)()
        finally:
            self.driver("cuStreamEndCapture", self.stream, byref(captured))
        owner.callback(self.driver, "cuGraphDestroy", captured)
        graph = self.driver.new("cuGraphInstantiateWithFlags", captured, 0)
        owner.callback(self.driver, "cuGraphExecDestroy", graph)
        return self.driver.bind("cuGraphLaunch", graph, self.stream)

    def graph_each(self, owner: ExitStack, works: Sequence[Work]) -> Work:
        return in_order([self.graph(owner, [work]) for work in works])

    def pytorch_graph(self, _owner: ExitStack, works: Sequence[Work]) -> Work:
        """One graph, of works that use PyTorch's tensors and may allocate them."""
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, stream=torch.cuda.current_stream()):
            in_order(works)()
        replay: Work = graph.replay
        return replay

    def _empty_cache(self) -> None:
        """It also keeps the GPU busy while the host queues what is timed."""
        self._ballast.sum()

    def require_sound(self) -> None:
        """A fault spoils the context, and a failed capture can spoil PyTorch's allocator."""
        self.run(self.pytorch_graph(ExitStack(), [self._empty_cache]))

    def time(self, work: Work) -> float:
        """The seconds that `work` takes on the GPU, when it starts with a cold cache."""
        start, end = self._events
        milliseconds = ctypes.c_float()
        self._empty_cache()
        self.driver("cuEventRecord", start, self.stream)
        work()
        self.driver("cuEventRecord", end, self.stream)
        self.driver("cuEventSynchronize", end)
        self.driver(self.driver.elapsed_time, byref(milliseconds), start, end)
        return milliseconds.value / 1e3


class Double(Gpu):
    """For a rehearsal. PyTorch stays on the CPU, and the double gives NaN for every time."""

    device = "cpu"

    def __init__(self, driver: Driver) -> None:
        super().__init__(driver)
        self._copies: dict[int, torch.Tensor] = {}

    def _new_stream(self) -> int:
        return self.driver.new("cuStreamCreate", 1)  # non-blocking, as PyTorch's are

    def lend(self, owner: ExitStack, tensor: torch.Tensor) -> int:
        """The double's kernels cannot touch the host's memory, so they get a copy."""
        address = self.driver.new("cuMemAlloc_v2", tensor.nbytes)
        self._copies[address] = tensor
        owner.callback(self._copies.pop, address)
        owner.callback(self.driver, "cuMemFree_v2", address)
        return address

    def run(self, work: Work) -> None:
        for address, tensor in self._copies.items():
            self.driver("cuMemcpyHtoDAsync_v2", address, tensor, tensor.nbytes, self.stream)
        super().run(work)
        for address, tensor in self._copies.items():
            self.driver("cuMemcpyDtoHAsync_v2", tensor, address, tensor.nbytes, self.stream)
        self.wait()

    def pytorch_graph(self, _owner: ExitStack, works: Sequence[Work]) -> Work:
        return in_order(works)

    def _empty_cache(self) -> None:
        pass
