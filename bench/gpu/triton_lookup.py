"""A table-batched lookup in Triton: one launch for all the tables, in any of their types."""

from typing import Any, NamedTuple

import torch
import triton
import triton.language as tl

from bench.gpu.tables import BITS, Bags, Packed
from bench.gpu.triton_settings import Setting


@triton.jit
def widen(codes: tl.tensor) -> tl.tensor:
    """Puts each code in the mantissa of 2**23, which is quicker than converting it."""
    return (codes.to(tl.int32) | 0x4B000000).to(tl.float32, bitcast=True) - 8388608.0


@triton.jit
def load_rows(
    table: tl.tensor,
    ids: tl.tensor,
    is_live: tl.tensor,
    DIM: tl.constexpr,
    BITS: tl.constexpr,
    STRIDE: tl.constexpr,
) -> tl.tensor:
    """The last axis of `ids` has length 1, and gets a row's values. A dead id gives zeros."""
    rows = table + ids * STRIDE
    if BITS > 8:
        values = tl.load(rows + tl.arange(0, DIM), is_live, 0.0).to(tl.float32)
    else:
        codes = tl.load(rows + tl.arange(0, DIM * BITS // 8), is_live, 0)
        if BITS == 4:
            codes = tl.interleave(codes & 15, codes >> 4)
        pair = tl.load((rows + DIM * BITS // 8).to(tl.pointer_type(tl.int32)), is_live, 0)
        scale = pair.to(tl.int16).to(tl.float16, bitcast=True).to(tl.float32)
        bias = (pair >> 16).to(tl.int16).to(tl.float16, bitcast=True).to(tl.float32)
        values = widen(codes) * scale + bias
    return values


@triton.jit(do_not_specialize=["batch_size"])
def pool_bags(
    tables: tl.tensor,
    first_rows: tl.tensor,
    order: tl.tensor,
    ids: tl.tensor,
    offsets: tl.tensor,
    output: tl.tensor,
    batch_size: tl.tensor,
    DIM: tl.constexpr,
    BITS: tl.constexpr,
    STRIDE: tl.constexpr,
    BAGS: tl.constexpr,
    WAYS: tl.constexpr,
    DEPTH: tl.constexpr,
) -> None:
    """A program pools BAGS bags of one table. Each bag is split WAYS ways, each DEPTH rows deep."""
    feature = tl.load(order + tl.program_id(1))
    table = tables + tl.load(first_rows + feature) * STRIDE
    samples = tl.program_id(0) * BAGS + tl.arange(0, BAGS)[:, None, None]
    is_sample = samples < batch_size
    bags = offsets + feature * batch_size + samples
    starts = tl.load(bags, is_sample, 0).to(tl.int32)
    ends = tl.load(bags + 1, is_sample, 0).to(tl.int32)

    longest = tl.max(ends - starts)
    places = starts + tl.arange(0, WAYS)[None, :, None]
    sums = tl.zeros((BAGS, WAYS, DIM), tl.float32)
    done = 0
    while done < longest:
        # All the ids are asked for before any row, and all the rows before any is added.
        some_ids, rows = (), ()  # type: Any, Any
        for step in tl.static_range(DEPTH):
            at = places + done + step * WAYS
            some_ids += (tl.load(ids + at, at < ends, -1),)
        for step in tl.static_range(DEPTH):
            rows += (load_rows(table, some_ids[step], some_ids[step] >= 0, DIM, BITS, STRIDE),)
        for step in tl.static_range(DEPTH):
            sums += rows[step]
        done += DEPTH * WAYS

    blocks = output + (samples * tl.num_programs(1) + feature).to(tl.int64) * DIM
    tl.store(blocks + tl.arange(0, DIM), tl.sum(sums, 1, keep_dims=True), is_sample)


@triton.jit(do_not_specialize=["batch_size"])
def copy_rows(
    tables: tl.tensor,
    first_rows: tl.tensor,
    order: tl.tensor,
    ids: tl.tensor,
    offsets: tl.tensor,
    output: tl.tensor,
    batch_size: tl.tensor,
    DIM: tl.constexpr,
    BITS: tl.constexpr,
    STRIDE: tl.constexpr,
    ROWS: tl.constexpr,
) -> None:
    """For sequences. A program gives the rows of ROWS ids of one table."""
    feature = tl.load(order + tl.program_id(1))
    table = tables + tl.load(first_rows + feature) * STRIDE
    start = tl.load(offsets + feature * batch_size)
    places = start + tl.program_id(0) * ROWS + tl.arange(0, ROWS)[:, None]
    is_live = places < tl.load(offsets + (feature + 1) * batch_size)
    rows = load_rows(table, tl.load(ids + places, is_live, 0), is_live, DIM, BITS, STRIDE)
    tl.store(output + places * DIM + tl.arange(0, DIM), rows, is_live)


class Launch(NamedTuple):
    kernel: Any
    grid: tuple[int, int]
    arguments: tuple[object, ...]
    options: dict[str, int]

    def run(self) -> None:
        self.kernel[self.grid](*self.arguments, **self.options)

    def compile(self) -> Any:
        return self.kernel.warmup(*self.arguments, grid=self.grid, **self.options)


def plan_launch(tables: Packed, bags: Bags, output: torch.Tensor, setting: Setting) -> Launch:
    """Tables with the most ids go first, so that none is left to run alone at the end."""
    order = torch.tensor(bags.counts).argsort(descending=True).int().to(output.device)
    arguments = (tables.rows, tables.first_rows, order, bags.ids, bags.offsets, output, bags.size)
    layout = {"DIM": tables.dim, "BITS": BITS[tables.dtype], "STRIDE": tables.rows.shape[1]}
    if "ROWS" in setting:
        kernel, n_tiles = copy_rows, triton.cdiv(max(bags.counts), setting["ROWS"])
    else:
        kernel, n_tiles = pool_bags, triton.cdiv(bags.size, setting["BAGS"])
    return Launch(kernel, (n_tiles, len(order)), arguments, layout | setting)
