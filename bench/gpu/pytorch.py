"""PyTorch's own operators: a call for each table, and then cat."""

from collections.abc import Sequence

import torch

from bench.gpu.tables import Bags, Tables
from bench.lookup.timing import Call

# Its quantised operators give each bag only one thread of a GPU, so it may also keep such tables as
# fp16, which takes more memory and is likely to be faster.
FORMS = {
    "fp32": ("fp32",),
    "fp16": ("fp16",),
    "int8": ("fp16", "quantised"),
    "int4": ("fp16", "quantised"),
}


def prepare_floats(tables: Sequence[torch.Tensor], bags: Bags, pools: bool) -> Call:
    features = [(table, *part) for table, part in zip(tables, bags.by_table(), strict=True)]
    if not pools:
        return lambda: [torch.embedding(table, ids).float() for table, ids, _ in features]

    def call() -> list[torch.Tensor]:
        blocks = [torch.embedding_bag(*each, include_last_offset=True)[0] for each in features]
        return [torch.cat(blocks, 1).float()]

    return call


def prepare_quantised(tables: Tables, bags: Bags, pools: bool) -> Call:
    """In a sequence, each id is a bag."""
    width = "byte" if tables.dtype == "int8" else "4bit"
    pool = getattr(torch.ops.quantized, f"embedding_bag_{width}_rowwise_offsets")
    features = [
        (table, ids, offsets if pools else torch.arange(len(ids) + 1, device=ids.device))
        for table, (ids, offsets) in zip(tables.fused, bags.by_table(), strict=True)
    ]

    def call() -> list[torch.Tensor]:
        blocks = [pool(*each, include_last_offset=True) for each in features]
        return [torch.cat(blocks, 1)] if pools else blocks

    return call


def prepare(tables: Tables, form: str, bags: Bags, pools: bool) -> Call:
    if form == "quantised":
        return prepare_quantised(tables, bags, pools)
    return prepare_floats(tables.halves if form == "fp16" else tables.floats, bags, pools)
