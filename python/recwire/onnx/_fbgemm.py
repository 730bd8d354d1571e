"""FBGEMM's operators on batches and jagged tensors, in operations that have ONNX forms."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode


def _inclusive_cumsum(lengths: Tensor) -> Tensor:
    return lengths.cumsum(-1).to(lengths.dtype)


def _exclusive_cumsum(lengths: Tensor) -> Tensor:
    return _inclusive_cumsum(lengths) - lengths


def _complete_cumsum(lengths: Tensor) -> Tensor:
    return torch.cat([lengths.new_zeros(*lengths.shape[:-1], 1), _inclusive_cumsum(lengths)], -1)


def _count(lengths: Tensor) -> Any:
    total = lengths.sum().item()
    torch._check(total >= 0)
    return total


def _find_bags(starts: Tensor, n_ids: int) -> Tensor:
    """The bag of each id. ONNX has no search, but a running count of starts takes linear time."""
    starts = starts.long()
    marks = torch.zeros(n_ids + 1, dtype=torch.long).scatter_add(0, starts, torch.ones_like(starts))
    return marks.cumsum(0).narrow(0, 0, n_ids) - 1


def _offsets_range(offsets: Tensor, range_size: int) -> Tensor:
    return (torch.arange(range_size) - offsets[_find_bags(offsets, range_size)]).to(offsets.dtype)


def _lengths_range(t_in: Tensor, shape: Sequence[int] | None = None) -> Tensor:
    return _offsets_range(_exclusive_cumsum(t_in), _count(t_in))


def _list_places(lengths: Tensor, order: Tensor, n_ids: int | None) -> Tensor:
    """Where each id comes from, once the segments of these lengths are in `order`."""
    order, lengths = order.long(), lengths.long()
    n_ids = _count(lengths[order]) if n_ids is None else n_ids
    starts = _exclusive_cumsum(lengths[order])
    shifts = _exclusive_cumsum(lengths)[order] - starts
    return torch.arange(n_ids) + shifts[_find_bags(starts, n_ids)]


def _permute_2d(
    permute: Tensor,
    lengths: Tensor,
    values: Tensor,
    weights: Tensor | None = None,
    permuted_lengths_sum: int | None = None,
) -> tuple[Tensor, Tensor, Tensor | None]:
    totals = lengths.sum(1) if lengths.dim() == 2 else lengths
    places = _list_places(totals, permute, permuted_lengths_sum)
    return lengths[permute.long()], values[places], None if weights is None else weights[places]


def _permute_flat(
    permute: Tensor, lengths: Tensor, values: Tensor, stride: int, *rest: Any, **named: Any
) -> tuple[Tensor, Tensor, Tensor | None]:
    lengths, values, weights = _permute_2d(
        permute, lengths.view(-1, stride), values, *rest, **named
    )
    return lengths.flatten(), values, weights


def _pad(
    values: Tensor, offsets: Sequence[Tensor], max_lengths: Sequence[int], padding_value: float = 0
) -> Tensor:
    (bounds,), (width,) = offsets, max_lengths  # more jagged dimensions than one are refused
    places = bounds[:-1, None].long() + torch.arange(width)
    padding = values.new_full((1, *values.shape[1:]), padding_value)
    places = torch.where(places < bounds[1:, None], places, values.shape[0])
    return _take_rows(torch.cat([values, padding]), places)


def _take_rows(rows: Tensor, places: Tensor) -> Tensor:
    """As one Gather. Indexing would be a slower GatherND."""
    return rows.index_select(0, places.flatten()).view(*places.shape, *rows.shape[1:])


def _pad_rows(
    values: Tensor, offsets: Tensor, max_sequence_length: int, padding_value: int = 0
) -> Tensor:
    return _pad(values, [offsets], [max_sequence_length], padding_value)


def _unpad(
    dense: Tensor,
    x_offsets: Sequence[Tensor],
    total_L: int | None = None,
) -> tuple[Tensor, Sequence[Tensor]]:
    (bounds,) = x_offsets
    n_ids = _count(bounds[-1]) if total_L is None else total_L
    bags, width = _find_bags(bounds, n_ids), dense.shape[1]
    positions = torch.arange(n_ids) - bounds[bags]
    rows = torch.cat([dense.flatten(0, 1), dense.new_zeros(1, *dense.shape[2:])])
    places = torch.where(positions < width, bags * width + positions, rows.shape[0] - 1)
    return _take_rows(rows, places), x_offsets


def _segment_sum(batch_size: int, csr_seg: Tensor, values: Tensor) -> Tensor:
    bounds = csr_seg.long() * batch_size
    segments = _find_bags(torch.cat([bounds.new_zeros(1), bounds]), values.shape[0])
    return values.new_zeros(bounds.shape[0] + 1).scatter_add(0, segments, values)[1:-1]


def _repeat_interleave(
    input: Tensor, repeats: Any = None, dim: int | None = None, **named: Any
) -> Tensor:
    """PyTorch's own, whose ONNX form takes the square of the memory."""
    if repeats is None:
        input, repeats = torch.arange(input.shape[0]), input
    if not isinstance(repeats, Tensor) or repeats.dim() == 0:
        return torch.repeat_interleave(input, repeats, dim, **named)
    input, dim = (input.flatten(), 0) if dim is None else (input, dim)
    repeats = repeats.expand(input.shape[dim])
    return input.index_select(dim, _find_bags(_exclusive_cumsum(repeats), _count(repeats)))


def _permute_columns(
    pooled_embs: Tensor, offset_dim_list: Tensor, permute_list: Tensor, *_: Any
) -> Tensor:
    widths = offset_dim_list[1:] - offset_dim_list[:-1]
    return pooled_embs.index_select(1, _list_places(widths, permute_list, pooled_embs.shape[1]))


def regroup(
    embs: Sequence[Tensor],
    keys: Sequence[Sequence[str]],
    lengths: Sequence[Sequence[int]],
    groups: Sequence[Sequence[str]],
) -> list[Tensor]:
    blocks = {
        key: block
        for matrix, names, widths in zip(embs, keys, lengths, strict=True)
        for key, block in zip(names, matrix.split(list(widths), dim=1), strict=True)
    }
    return [torch.cat([blocks[key] for key in group], dim=1) for group in groups]


_FORMS: dict[str, Callable[..., Any]] = {
    "asynchronous_complete_cumsum": _complete_cumsum,
    "asynchronous_exclusive_cumsum": _exclusive_cumsum,
    "asynchronous_inclusive_cumsum": _inclusive_cumsum,
    "dense_to_jagged": _unpad,
    "jagged_1d_to_dense": _pad_rows,
    "jagged_2d_to_dense": _pad_rows,
    "jagged_to_padded_dense": _pad,
    # These two pass the first's results to the second, and nothing else reads them.
    "kt_regroup_arguments": lambda _, keys, lengths, groups: (keys, lengths, groups, None),
    "permute_multi_embedding": lambda embs, keys, lengths, groups, _: regroup(
        embs, keys, lengths, groups
    ),
    "lengths_range": _lengths_range,
    "offsets_range": _offsets_range,
    "permute_1D_sparse_data": _permute_2d,
    "permute_2D_sparse_data": _permute_2d,
    "permute_2D_sparse_data_input1D": _permute_flat,
    "permute_pooled_embs": _permute_columns,
    "permute_pooled_embs_auto_grad": _permute_columns,
    "regroup_keyed_tensor": regroup,
    "segment_sum_csr": _segment_sum,
}


class PlainOperators(TorchFunctionMode):
    """While it is active, each of those operators runs as its form."""

    def __init__(self) -> None:
        super().__init__()
        self._forms = {getattr(torch.ops.fbgemm, name): form for name, form in _FORMS.items()}
        self._forms[torch.repeat_interleave] = _repeat_interleave
        self._forms[Tensor.repeat_interleave] = _repeat_interleave

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        form = self._forms.get(getattr(func, "overloadpacket", func), func)
        return form(*args, **kwargs or {})
