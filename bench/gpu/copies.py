"""The bandwidth of a plain copy, and the permutation that is judged by it."""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial

import torch

from bench.gpu import journal
from bench.gpu.driver import Gpu
from bench.gpu.native import DIM, Native
from bench.gpu.trials import Contender, Launch, Trial, require_close
from bench.lookup.timing import Call, giving
from bench.lookup.workloads import N_TABLES

N_DUPLICATES = 4

# In a rotation. They share their arrays, which are far larger than the cache.
N_CALLS = 4


def repeat(call: Call, launch: Launch, expected: torch.Tensor) -> Trial:
    return Trial([call] * N_CALLS, launch, 1, lambda outputs: require_close(outputs, [expected], 0))


class Copy:
    def __init__(self, gpu: Gpu, _native: Native, n_rows: int) -> None:
        self._gpu = gpu
        self._source = torch.rand(n_rows, N_TABLES * DIM, device=gpu.device)
        self.n_bytes = 2 * self._source.nbytes

    def _copy(self, by_kernel: bool, _owner: ExitStack) -> Trial:
        source, target = self._source, torch.empty_like(self._source)
        work = (
            partial(torch.mul, source, 1, out=target)
            if by_kernel
            else partial(target.copy_, source)
        )
        return repeat(giving([target], work), self._gpu.eager, source)

    def list_contenders(self) -> Iterator[Contender]:
        yield Contender(journal.COPY, "by the driver", partial(self._copy, False))
        yield Contender(journal.COPY, "by a kernel", partial(self._copy, True))


class Permutation:
    """Every block is taken, and some twice."""

    def __init__(self, gpu: Gpu, native: Native, n_rows: int) -> None:
        self._gpu, self._native = gpu, native
        self._source = torch.rand(n_rows, N_TABLES * DIM, device=gpu.device)
        generator = torch.Generator().manual_seed(0)
        self._order = torch.randperm(N_TABLES + N_DUPLICATES, generator=generator) % N_TABLES
        self._expected = self._source.view(n_rows, N_TABLES, DIM)[:, self._order.tolist()].flatten(
            1
        )
        self.n_bytes = self._source.nbytes + self._expected.nbytes

    def _recwire(self, owner: ExitStack) -> Trial:
        gpu, output = self._gpu, torch.empty(self._expected.shape, device=self._gpu.device)
        source = (gpu.lend(owner, self._source), len(output), torch.arange(N_TABLES + 1) * DIM)
        blocks = (N_TABLES, self._order, len(self._order))
        target = (gpu.lend(owner, output), output.shape[1])
        work = self._native.bind("bench_permute", *source, *blocks, *target, gpu.stream)
        return repeat(giving([output], work), gpu.graph, self._expected)

    def _pytorch(self, _owner: ExitStack) -> Trial:
        blocks = self._source.split(DIM, 1)
        taken = [blocks[block] for block in self._order.tolist()]
        return repeat(lambda: [torch.cat(taken, 1)], self._gpu.pytorch_graph, self._expected)

    def list_contenders(self) -> Iterator[Contender]:
        yield Contender(journal.RECWIRE, "", self._recwire)
        yield Contender(journal.PYTORCH, "", self._pytorch)
