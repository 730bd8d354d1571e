"""Every contender for one workload on one model."""

import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import torch

from bench.gpu import gather, journal, pytorch, triton_settings
from bench.gpu.driver import Gpu, Work
from bench.gpu.gather import Gather, Span
from bench.gpu.models import Loaded
from bench.gpu.native import DIM, Native, name_tables
from bench.gpu.tables import Bags
from bench.gpu.trials import Contender, Launch, Outputs, Trial, require_close
from bench.gpu.triton_settings import Setting
from bench.lookup.binding import c_strings
from bench.lookup.timing import Call, giving
from bench.lookup.workloads import Batch, Sequences

# Outputs rotate too, or one would stay in the cache and never be written to memory.
OUTPUT_BYTES_IN_ROTATION = 256 << 20
MAX_OUTPUTS_IN_ROTATION = 16

# The values lie between -1 and 1. PyTorch rounds the sums of fp16 rows to fp16.
TOLERANCE, FP16_TOLERANCE = 2e-4, 2e-2


def require_written(outputs: Outputs) -> None:
    if any(output.isnan().any() for parts in outputs for output in parts):
        raise ValueError("it left some of the output unwritten")


class Lookups:
    def __init__(self, gpu: Gpu, native: Native, loaded: Loaded, batches: list[Batch]) -> None:
        self._gpu, self._native, self._loaded = gpu, native, loaded
        self._pools = not isinstance(loaded.group.model, Sequences)
        self._handle = loaded.handle

        # Only recwire is given raw ids.
        pairs = [loaded.id_map.translate(b) if loaded.id_map else (b, b) for b in batches]
        self._batches = [Bags.of(batch, gpu.device) for batch, _ in pairs]
        self._rows = [Bags.of(rows, gpu.device) for _, rows in pairs]

        self._sizes = [DIM * (b.lengths.numel() if self._pools else len(b.ids)) for b in batches]
        enough = math.ceil(OUTPUT_BYTES_IN_ROTATION / 4 / max(self._sizes))
        self._n_kept = min(enough, MAX_OUTPUTS_IN_ROTATION, len(batches))
        last = self._rows[-self._n_kept :]
        self._expected = [loaded.tables.look_up(bags, self._pools) for bags in last]
        n_bytes = sum(map(loaded.tables.count_bytes, last)) + sum(e.nbytes for e in self._expected)
        self.n_bytes = n_bytes // self._n_kept

    def _compare(self, outputs: Outputs, tolerance: float = TOLERANCE) -> None:
        require_close(outputs, self._expected[-len(outputs) :], tolerance)

    def _rotate_outputs(self) -> tuple[list[torch.Tensor], list[torch.Tensor]]:
        """A few buffers, and the start of one of them for each batch."""
        device = self._gpu.device
        buffers = [torch.empty(max(self._sizes), device=device) for _ in range(self._n_kept)]
        return buffers, [buffers[i % len(buffers)][:size] for i, size in enumerate(self._sizes)]

    def _bind_native(self, owner: ExitStack, bind: Callable[[int, Span], Work]) -> list[Call]:
        """`bind` takes the number of a batch, and its output."""
        buffers, outputs = self._rotate_outputs()
        addresses = [self._gpu.lend(owner, buffer) for buffer in buffers]
        return [
            giving([output], bind(i, Span(addresses[i % len(addresses)], output.nbytes)))
            for i, output in enumerate(outputs)
        ]

    def _recwire(self, variant: str, launch: Launch, owner: ExitStack) -> Trial:
        gpu, native, names = self._gpu, self._native, self._loaded.group.model.names
        context = native.new_context(owner, self._handle, variant)

        def bind(number: int, output: Span) -> Work:
            bags = self._batches[number]
            ids, offsets = ((gpu.lend(owner, x), len(x)) for x in (bags.ids, bags.offsets))
            batch = native.new(
                owner, "kjt", "bench_new_batch", c_strings(names), len(names), *ids, *offsets
            )
            heights = torch.tensor([bags.size] if self._pools else bags.counts)
            shapes = (heights, len(heights), DIM * len(names) if self._pools else DIM)
            return native.bind("bench_forward", context, batch, output.address, *shapes, gpu.stream)

        def check(outputs: Outputs) -> None:
            native.call("rw_context_wait", context, gpu.stream)
            self._compare(outputs)

        return Trial(self._bind_native(owner, bind), launch, self._n_kept, check)

    def _gather(self, fatbin: Path, setting: str, owner: ExitStack) -> Trial:
        """It reads the very rows that recwire does."""
        gpu, loaded, kernel = self._gpu, self._loaded, Gather(self._gpu, fatbin, setting)
        places = [
            self._native.locate_table(self._handle, x) for x in name_tables(loaded.group.model)
        ]
        (row_bytes,) = {stride for _, stride in places}
        kernel.check(row_bytes)
        starts = torch.tensor([start for start, _ in places], device=gpu.device)
        checksum = gpu.lend(owner, torch.zeros(1, dtype=torch.int32, device=gpu.device))

        def bind(number: int, output: Span) -> Work:
            bags = self._rows[number]
            counts = bags.offsets[:: bags.size].diff()
            rows = (
                starts.repeat_interleave(counts, output_size=len(bags.ids)) + bags.ids * row_bytes
            )
            return kernel.bind(
                Span(gpu.lend(owner, rows), rows.nbytes), row_bytes, output, checksum
            )

        return Trial(self._bind_native(owner, bind), gpu.graph, self._n_kept, require_written)

    def _triton(self, setting: Setting, _owner: ExitStack) -> Trial:
        # Only this rival is lost if the host has no Triton.
        from bench.gpu.triton_lookup import plan_launch

        calls = [
            giving([output], plan_launch(self._loaded.tables.packed, bags, output, setting).run)
            for bags, output in zip(self._rows, self._rotate_outputs()[1], strict=True)
        ]
        return Trial(calls, self._gpu.pytorch_graph, self._n_kept, self._compare)

    def _pytorch(self, form: str, launch: Launch, _owner: ExitStack) -> Trial:
        # The quantised operators would take seconds over a whole rotation.
        rows = self._rows[-1:] if form == "quantised" else self._rows
        calls = [pytorch.prepare(self._loaded.tables, form, bags, self._pools) for bags in rows]
        tolerance = FP16_TOLERANCE if form == "fp16" else TOLERANCE
        return Trial(
            calls,
            launch,
            min(self._n_kept, len(calls)),
            partial(self._compare, tolerance=tolerance),
        )

    def list_ours(self, is_small: bool) -> Iterator[Contender]:
        gpu, (default, *others) = self._gpu, self._native.variants
        entries = [
            (journal.RECWIRE, default, gpu.graph),
            (journal.RECWIRE_EAGER, default, gpu.eager),
        ]
        entries += [(journal.RECWIRE_ALONE, default, gpu.graph_each)] if is_small else []
        entries += [(journal.VARIANT, variant, gpu.graph) for variant in others]
        for name, variant, launch in entries:
            yield Contender(name, variant, partial(self._recwire, variant, launch))

    def list_limits(self, fatbin: Path) -> Iterator[Contender]:
        for setting in gather.SETTINGS:
            yield Contender(journal.GATHER, setting, partial(self._gather, fatbin, setting))

    def list_rivals(self, choose: Callable[[list[Setting]], list[Setting]]) -> Iterator[Contender]:
        launches = {
            journal.PYTORCH: self._gpu.pytorch_graph,
            journal.PYTORCH_EAGER: self._gpu.eager,
        }
        for name, launch in launches.items():
            for form in pytorch.FORMS[self._loaded.tables.dtype]:
                yield Contender(name, form, partial(self._pytorch, form, launch))
        for setting in choose(
            triton_settings.POOLING if self._pools else triton_settings.SEQUENCES
        ):
            words = " ".join(f"{name}={value}" for name, value in setting.items())
            yield Contender(journal.TRITON, words, partial(self._triton, setting))
