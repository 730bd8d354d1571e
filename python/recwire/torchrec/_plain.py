"""PyTorch's own nn.Embedding and nn.EmbeddingBag, which take tensors and not a batch."""

from __future__ import annotations

from typing import Any

import torch
from torch import nn
from torchrec import JaggedTensor, KeyedTensor

from ._bags import Bags, snapshot
from ._configs import envelope

PLAIN = (nn.Embedding, nn.EmbeddingBag)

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
    return envelope(nn.EmbeddingBag, fields | {"mode": table.mode, "is_weighted": is_weighted})


def find_norm_fault(table: nn.Module, uses_own_weights: bool) -> str | None:
    """max_norm scales a row as it is looked up, so a table may hold rows that are not yet scaled."""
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
    input: torch.Tensor,  # noqa: A002 (a caller may name it, as PyTorch does)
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


def wrap_output(table: nn.Module, feature: str, bags: Bags, output: Any) -> Any:
    """As an EC or an EBC of this one table would give it. Anything else is left to be refused."""
    if not isinstance(output, torch.Tensor) or output.dim() == 0:
        return output
    if isinstance(table, nn.EmbeddingBag):
        return KeyedTensor([feature], [output.shape[-1]], output)
    rows = (output.values() if output.is_nested else output).reshape(-1, output.shape[-1])
    return {feature: JaggedTensor(rows, lengths=bags.lengths)}
