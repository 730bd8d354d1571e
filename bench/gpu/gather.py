"""Launching the kernels of gather.cu."""

import ctypes
import itertools
import math
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import NamedTuple

import torch

from bench.gpu.driver import Gpu, Work

BLOCK, UNIT = 128, 16

# Each kernel's name after "gather_", and the loads that each of its threads makes.
SETTINGS = {
    f"{n}_{stores}": n for n, stores in itertools.product((2, 4, 8), ("cached", "streaming"))
}


class Span(NamedTuple):
    address: int
    n_bytes: int


@cache
def load_module(gpu: Gpu, fatbin: Path) -> tuple[int, object]:
    """The image stays too, since the driver loads each kernel only when it is needed."""
    image = ctypes.create_string_buffer(fatbin.read_bytes())
    return gpu.driver.new("cuModuleLoadData", image), image


class Gather:
    def __init__(self, gpu: Gpu, fatbin: Path, setting: str) -> None:
        self._gpu, self._depth = gpu, SETTINGS[setting]
        module, _ = load_module(gpu, fatbin)
        self._function = gpu.driver.new("cuModuleGetFunction", module, f"gather_{setting}".encode())

    def bind(
        self, rows: Span, row_bytes: int, output: Span, checksum: int, checks: bool = False
    ) -> Work:
        """`rows` holds the rows' addresses. A table starts at a unit, and has no gaps."""
        units_per_row = math.ceil((row_bytes + UNIT - math.gcd(row_bytes, UNIT)) / UNIT)
        rows_per_block = BLOCK * self._depth // units_per_row
        n_rows, n_output_units = rows.n_bytes // 8, output.n_bytes // UNIT
        n_blocks = math.ceil(n_rows / rows_per_block)
        members = (
            *(rows.address, output.address, checksum, n_rows, rows_per_block),
            *(row_bytes, units_per_row, math.ceil(2**20 / units_per_row)),
            # A block writes whole lines of the cache.
            *(n_output_units, math.ceil(n_output_units / n_blocks / 8) * 8, checks),
        )
        job = (ctypes.c_uint64 * len(members))(*members)
        parameters = ctypes.pointer(ctypes.pointer(job))
        shape = (n_blocks, 1, 1, BLOCK, 1, 1, 0)
        return self._gpu.driver.bind(
            "cuLaunchKernel", self._function, *shape, self._gpu.stream, parameters, None
        )

    def check(self, row_bytes: int) -> None:
        """Its output means nothing, so this shows that it reads every word of every row once."""
        gpu, generator = self._gpu, torch.Generator().manual_seed(0)
        # A unit may reach into the next row, so only every third has values.
        words = torch.randint(1000, (48, 3, row_bytes // 4), generator=generator).int()
        words[:, 1:] = 0
        ids = torch.randint(len(words), (300,), generator=generator)
        checksum = torch.zeros(1, dtype=torch.int32, device=gpu.device)

        with ExitStack() as owner:
            table = gpu.lend(owner, words.to(gpu.device))
            addresses = (table + ids * 3 * row_bytes).to(gpu.device)
            rows = Span(gpu.lend(owner, addresses), addresses.nbytes)
            gpu.run(self.bind(rows, row_bytes, Span(0, 0), gpu.lend(owner, checksum), checks=True))
        if int(checksum) != int(words[ids].sum()):
            raise ValueError("it did not read the rows that it was given")
