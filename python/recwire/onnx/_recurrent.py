"""nn.GRU and nn.LSTM as ONNX's own, for sequences of any length, packed or not.

PyTorch's trace would unroll them at the sample's length. While a model is traced, a PackedSequence
holds its padded steps as `data`, and a row of its lengths as `batch_sizes`.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partialmethod
from typing import Any
from unittest import mock

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence

from ._strict import fail_if

_GATES = {"GRU": (1, 0, 2), "LSTM": (0, 3, 1, 2)}  # PyTorch's, in ONNX's order


def _pack(steps: Tensor, lengths: Tensor, batch_first: bool) -> tuple[Tensor, Tensor]:
    steps = steps.transpose(0, 1) if batch_first else steps
    is_bad = (lengths < 1) | (lengths > steps.shape[0])
    return steps, lengths[None] + fail_if(is_bad, "a packed length is 0, or past its sequence")


def _unpack(
    steps: Tensor, lengths: Tensor, batch_first: bool, padding: float, total_length: int
) -> tuple[Tensor, Tensor]:
    width = lengths.max().clamp(min=total_length).item()
    torch._check(width >= 1)
    positions = torch.arange(width)
    steps = steps.index_select(0, positions.clamp(max=steps.shape[0] - 1))
    is_padding = (positions[:, None] >= lengths).view(*steps.shape[:2], *[1] * (steps.dim() - 2))
    steps = steps.masked_fill(is_padding, padding)
    return steps.transpose(0, 1) if batch_first else steps, lengths[0]


def _run_layer(rnn: Any, layer: int, steps: Tensor, lengths: Tensor, states: Any) -> list[Tensor]:
    """Its output, and then its last states."""
    order, n_ways = _GATES[rnn.mode], 1 + rnn.bidirectional
    ways = slice(layer * n_ways, (layer + 1) * n_ways)
    weights, recurrences, *biases = (
        torch.stack([torch.cat([way.chunk(len(order))[gate] for gate in order]) for way in both])
        for both in zip(*rnn.all_weights[ways], strict=True)
    )
    bias = torch.cat(biases, 1) if biases else weights.new_zeros(n_ways, 2 * weights.shape[1])
    shape = [n_ways, steps.shape[1], rnn.hidden_size]
    output, *last = torch.onnx.ops.symbolic_multi_out(
        rnn.mode,
        [steps, weights, recurrences, bias, lengths, *(state[ways] for state in states)],
        {"hidden_size": rnn.hidden_size, "direction": "bidirectional" if n_ways > 1 else "forward"}
        | ({"linear_before_reset": 1} if rnn.mode == "GRU" else {}),
        dtypes=[steps.dtype] * (1 + len(states)),
        shapes=[[steps.shape[0], *shape], *[shape] * len(states)],
    )
    return [output.transpose(1, 2).flatten(2), *last]


def _forward(rnn: Any, unrolled: Any, input: Any, hx: Any = None) -> Any:
    is_packed = isinstance(input, PackedSequence)
    if not is_packed and (rnn.proj_size or input.dim() != 3):
        return unrolled(rnn, input, hx)
    if is_packed:
        steps, (lengths,), order, inverse = input
    else:
        steps, order, inverse = input.transpose(0, 1) if rnn.batch_first else input, None, None
        lengths = torch.full((steps.shape[1],), steps.shape[0])
    lengths = lengths + fail_if(lengths.sum() == 0, f"the forward's {rnn.mode} got no steps")

    if hx is None:
        zeros = steps.new_zeros(len(rnn.all_weights), steps.shape[1], rnn.hidden_size)
        hx = zeros if rnn.mode == "GRU" else (zeros, zeros)
    hx = rnn.permute_hidden(hx, order)
    states, lasts = [hx] if rnn.mode == "GRU" else hx, []
    for layer in range(rnn.num_layers):
        steps, *last = _run_layer(rnn, layer, steps, lengths.int(), states)
        lasts.append(last)
    hx = tuple(map(torch.cat, zip(*lasts, strict=True)))
    hx = rnn.permute_hidden(hx[0] if rnn.mode == "GRU" else hx, inverse)
    if is_packed:
        return input._replace(data=steps), hx
    return steps.transpose(0, 1) if rnn.batch_first else steps, hx


@contextmanager
def keeping_recurrences() -> Iterator[None]:
    with (
        mock.patch.object(nn.GRU, "forward", partialmethod(_forward, nn.GRU.forward)),
        mock.patch.object(nn.LSTM, "forward", partialmethod(_forward, nn.LSTM.forward)),
        mock.patch.object(torch._VF, "_pack_padded_sequence", _pack),
        mock.patch.object(torch._VF, "_pad_packed_sequence", _unpack),
    ):
        yield
