"""PyTorch's own nn.Embedding and nn.EmbeddingBag, which take tensors and not a batch."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from torch import nn
from torchrec import JaggedTensor, KeyedTensor

from ._bags import Bags, snapshot
from ._configs import envelope
from ._given import map_arguments

PLAIN = (nn.Embedding, nn.EmbeddingBag)

CALLED_WITH_WEIGHTS = "_recwire_is_weighted"
"""An attribute for a copy of an nn.EmbeddingBag whose calls have been seen."""

_DATA_TYPES = {torch.float16: "FP16", torch.bfloat16: "BF16"}


def name_feature(path: str) -> str:
    return path or "input"


def describe_plain(table: nn.Module, is_weighted: bool | None = None) -> dict[str, Any]:
    """Only a call shows whether a bag has per_sample_weights."""
    n_rows, dim = table.weight.shape
    fields = {
        "num_embeddings": n_rows,
        "embedding_dim": dim,
        "data_type": _DATA_TYPES.get(table.weight.dtype, "FP32"),
        "padding_idx": None if table.padding_idx is None else int(table.padding_idx) % n_rows,
        "device": str(table.weight.device),
    }
    if isinstance(table, nn.Embedding):
        return envelope(nn.Embedding, fields)
    is_weighted = getattr(table, CALLED_WITH_WEIGHTS, is_weighted)
    return envelope(nn.EmbeddingBag, fields | {"mode": table.mode, "is_weighted": is_weighted})


def find_norm_fault(table: nn.Module, uses_own_weights: bool) -> str | None:
    """max_norm scales a row as it is looked up, so a table may hold rows not yet scaled."""
    if table.max_norm is None:
        return None
    weight = table.weight.detach()
    if weight.is_meta or not uses_own_weights:
        return f"has max_norm={table.max_norm}, which export can check only in its own weights"

    # A row that was scaled may be longer by a rounding error.
    most = table.max_norm * (1 + 2 * torch.finfo(weight.dtype).eps)
    if not (torch.linalg.vector_norm(weight, table.norm_type, dim=1) > most).any():
        return None
    return (
        f"has max_norm={table.max_norm} and longer rows (to scale them, call it once on every id)"
    )


def call_plain(table: nn.Module, bags: Bags, device: torch.device) -> Any:
    ids = bags.ids.to(device, copy=True)
    if isinstance(table, nn.Embedding):
        return table(ids)
    ends = bags.lengths.cumsum(0)
    offsets = torch.cat([ends.new_zeros(1), ends if table.include_last_offset else ends[:-1]])
    weights = [] if bags.weights is None else [bags.weights.to(device, copy=True)]
    return table(ids, offsets.to(device), *weights)


def _flatten(tensor: torch.Tensor) -> torch.Tensor:
    return snapshot(tensor.values() if tensor.is_nested else tensor).flatten()


def read_call(
    table: nn.Module,
    input: torch.Tensor,  # a caller may give it by PyTorch's name
    offsets: torch.Tensor | None = None,
    per_sample_weights: torch.Tensor | None = None,
) -> Bags:
    """The bags in the arguments of a call. All the ids of an nn.Embedding count as one."""
    ids = _flatten(input).long()
    if isinstance(table, nn.EmbeddingBag) and offsets is not None:
        starts = snapshot(offsets).long()[: -1 if table.include_last_offset else None]
        lengths = starts.diff(append=torch.tensor([len(ids)]))
    elif input.is_nested and isinstance(table, nn.EmbeddingBag):
        lengths = snapshot(input.offsets()).long().diff()
    else:
        n_bags = len(input) if isinstance(table, nn.EmbeddingBag) else 1
        lengths = torch.full((n_bags,), len(ids) // max(n_bags, 1))
    weights = None if per_sample_weights is None else _flatten(per_sample_weights).float()
    return Bags(ids, lengths, weights)


def spread_ids(sample: Any, calls: Sequence[tuple[nn.Module, Bags]]) -> Any:
    """A sample in which each tensor or column that a table took has ids from across that table.

    Where several hold the same numbers, one may be offsets or lengths, so all are left alone.
    """
    dense: list[torch.Tensor] = []

    def copy_ids(value: Any) -> Any:
        is_dense = type(value) is torch.Tensor and value.layout == torch.strided
        if not is_dense or value.is_floating_point():
            return value
        dense.append(value.clone())
        return dense[-1]

    sample = map_arguments(copy_ids, sample)
    columns = [c for t in dense if t.dim() == 2 and t.shape[1] > 1 for c in t.unbind(1)]
    parts: dict[bytes, list[torch.Tensor]] = {}
    for part in dense + columns:
        parts.setdefault(_flatten(part).long().numpy().tobytes(), []).append(part)

    # Of tables that share their ids, the smallest comes last.
    for table, bags in sorted(calls, key=lambda call: -len(call[0].weight)):
        matches = parts.get(bags.ids.numpy().tobytes(), [])
        if len(matches) == 1:
            ids = torch.linspace(len(table.weight) - 1, 0, len(bags.ids), dtype=torch.float64)
            matches[0].copy_(ids.view(matches[0].shape))
    return sample


def wrap_output(table: nn.Module, feature: str, bags: Bags, output: Any) -> Any:
    """As an EC or an EBC of this one table would give it. Anything else is left to be refused."""
    if not isinstance(output, torch.Tensor) or output.dim() == 0:
        return output
    if isinstance(table, nn.EmbeddingBag):
        return KeyedTensor([feature], [output.shape[-1]], output)
    rows = (output.values() if output.is_nested else output).reshape(-1, output.shape[-1])
    return {feature: JaggedTensor(rows, lengths=bags.lengths)}
