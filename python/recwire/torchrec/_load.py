"""Filling a module, or one rank's shards of it, from a model file."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import torch
from torch import nn
from torch.distributed._shard.sharded_tensor import ShardedTensor
from torch.distributed.fsdp import FullyShardedDataParallel
from torch.distributed.tensor import DTensor, Replicate, Shard
from torch.distributed.tensor._utils import compute_local_shape_and_global_offset

from .. import _native
from .._errors import DeviceError, ShapeError, UnsupportedError
from .._options import StrPath, describe
from ._configs import join

_CHUNK_VALUES = 1 << 20


def load_weights(module: nn.Module, path: StrPath, prefix: str = "") -> None:
    """Fills `module` from a model file, a few rows at a time. Quantised rows are widened.

    `module` is any whose state_dict has the file's keys, which are matched as in an export:
    `prefix` is needed only if several would fit. Under TorchRec's DistributedModelParallel every
    rank calls this, and reads only the rows of its own shards.
    No other thread may use `module` meanwhile.

    Raises what `recwire.open` does; and NotFoundError, ShapeError or DeviceError for a weight of
    `module` that is missing, does not fit or is on meta. Then nothing has changed.
    """
    model = _native.open_model(os.fsencode(path), "cpu")
    state = module.state_dict()
    blobs = describe(model)["blobs"]

    # Everything is checked first, so that a mismatch leaves the module as it was.
    keys = _native.find_weights(model, tuple(state), "the module", prefix or None)
    shards = {b["name"]: _find_shards(state, key, b) for key, b in zip(keys, blobs, strict=True)}
    configs = json.loads(model.config()).get("modules", {})
    for key, blob in zip(keys, blobs, strict=True):
        if blob["kind"] == "id_map":
            fields = configs[blob["name"].rpartition(".")[0]]["metadata_dict"]
            _check_layout(state, key.rpartition(".")[0], fields)

    with torch.no_grad():
        for blob in blobs:
            for corner, target in shards[blob["name"]]:
                (_fill_ids if blob["kind"] == "id_map" else _fill_rows)(model, blob, corner, target)

    # FSDP's state_dict holds copies of the weights.
    if FullyShardedDataParallel.fsdp_modules(module):
        module.load_state_dict(state)


def _fill_rows(
    model: _native.Model, blob: Mapping[str, Any], corner: Sequence[int], target: torch.Tensor
) -> None:
    (top, left), step = corner, max(_CHUNK_VALUES // blob["dim"], 1)
    for first in range(0, len(target), step):
        part = target[first : first + step]
        rows = torch.from_dlpack(model.read_rows(blob["name"], top + first, len(part)))
        part.copy_(rows[:, left : left + part.shape[1]])


def _fill_ids(
    model: _native.Model, blob: Mapping[str, Any], corner: Sequence[int], target: torch.Tensor
) -> None:
    """A vector may be a row or a column, so its corner has at most one place that is not 0."""
    for i, part in enumerate(target.view(-1).split(_CHUNK_VALUES)):
        ids = torch.empty_like(part, device="cpu")
        model.read_ids(blob["name"], sum(corner) + i * _CHUNK_VALUES, ids.numpy())
        part.copy_(ids)


def _check_layout(state: Mapping[str, Any], path: str, fields: Mapping[str, Any]) -> None:
    """An id map finds its ids only in the segments or the buckets that they were put in."""
    name, wanted = "_output_segments_tensor", fields["output_segments"] or [0, fields["zch_size"]]
    if "total_num_buckets" in fields:
        name, wanted = "_hash_zch_bucket", [fields["total_num_buckets"]]
    recorded = state.get(join(path, name))
    given = wanted if recorded is None else recorded[recorded >= 0].tolist()
    if given != wanted:
        raise ShapeError(
            f"the module's '{join(path, name)}' is {given}, but the file's id map needs {wanted}; "
            "build and shard it as it was trained"
        )


def _find_shards(
    state: Mapping[str, Any], key: str, blob: Mapping[str, Any]
) -> list[tuple[Sequence[int], torch.Tensor]]:
    wanted = (blob["rows"], blob["dim"]) if blob["kind"] == "table" else (blob["dim"],)
    if blob["kind"] == "id_map":
        if (
            state[key].size() not in [(blob["rows"],), (blob["rows"], 1)]
            or state[key].dtype != torch.int64
        ):
            raise ShapeError(f"the module's '{key}' is not {blob['rows']} values of int64")
    elif tuple(state[key].size()) != wanted or not state[key].dtype.is_floating_point:
        raise ShapeError(f"the module's '{key}' is not a float tensor of shape {list(wanted)}")

    shards = [(corner, t) for corner, t in list_local_shards(key, state[key]) if t.numel() > 0]
    if any(tensor.is_meta for _, tensor in shards):
        raise DeviceError(f"the module's '{key}' is on meta; shard it, or call to_empty(), first")
    return shards


def list_local_shards(key: str, tensor: Any) -> Iterator[tuple[Sequence[int], torch.Tensor]]:
    """The matrices that this process holds of a weight, each after its first row and column."""
    if isinstance(tensor, ShardedTensor):
        yield from ((s.metadata.shard_offsets, s.tensor) for s in tensor.local_shards())
    elif isinstance(tensor, DTensor):
        local = tensor.to_local()
        if hasattr(local, "local_offsets"):
            yield from zip(local.local_offsets(), local.local_shards(), strict=True)
            return
        if any(type(placement) not in (Shard, Replicate) for placement in tensor.placements):
            raise UnsupportedError(f"'{key}' is a DTensor whose shards are not plain blocks")
        _, corner = compute_local_shape_and_global_offset(
            tensor.shape, tensor.device_mesh, tensor.placements
        )
        yield (corner, local) if local.dim() == 2 else ((0, *corner), local.unsqueeze(0))
    else:
        yield (0, 0), tensor if tensor.dim() == 2 else tensor.unsqueeze(0)
