"""From a model file back to TorchRec's modules."""

import json
import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import torch
from torch import nn
from torch.distributed._shard.sharded_tensor import ShardedTensor
from torch.distributed.fsdp import FullyShardedDataParallel
from torch.distributed.tensor import DTensor, Replicate, Shard
from torch.distributed.tensor._utils import compute_local_shape_and_global_offset
from torchrec import KeyedJaggedTensor
from torchrec.modules.regroup import KTRegroupAsDict

from .. import _native
from .._errors import DeviceError, DeviceWarning, ShapeError, UnsupportedError
from .._options import StrPath, describe
from ._configs import build, join

_CHUNK_VALUES = 1 << 20


class SparseModel(nn.Module):
    """A file's modules at their paths. Its forward gives the outputs that recwire does, by name.

    Those of pooled modules are KeyedTensors, and those of regroups plain tensors. Only
    `recwire.to_torchrec` makes one.
    """

    def __init__(self, modules: Mapping[str, nn.Module], inputs: Mapping[str, Sequence[str]]):
        super().__init__()
        self._pooled_paths = [p for p, m in modules.items() if not isinstance(m, KTRegroupAsDict)]
        self._regroup_inputs = dict(inputs)
        for path, module in modules.items():
            *parents, name = path.split(".")
            owner: nn.Module = self
            for parent in parents:
                if parent not in owner._modules:
                    owner.add_module(parent, nn.Module())
                owner = owner.get_submodule(parent)
            owner.add_module(name, module)

    def forward(self, batch: KeyedJaggedTensor) -> dict[str, Any]:
        """Runs each pooled module on `batch`, and then each regroup."""
        pooled = {path: self.get_submodule(path)(batch) for path in self._pooled_paths}
        consumed = {path for sources in self._regroup_inputs.values() for path in sources}
        outputs = {path: tensor for path, tensor in pooled.items() if path not in consumed}
        for path, sources in self._regroup_inputs.items():
            outputs |= self.get_submodule(path)([pooled[source] for source in sources])
        return outputs


def restore(path: StrPath, device: str | torch.device | None) -> nn.Module:
    head = _native.open_model(os.fsencode(path), "meta")
    description, config = describe(head), json.loads(head.config())
    chosen = _choose_device(device, description["device"])
    configs = config.get("modules", {"": config})
    _match_data_types(configs, {blob["name"]: blob["layout"] for blob in description["blobs"]})

    children: set[str] = set()

    def build_at(path: str) -> nn.Module:
        def get_child(name: str) -> nn.Module:
            children.add(join(path, name))
            return build_at(join(path, name))

        return build(configs[path], chosen, get_child)

    # A parent's path is shorter than its children's, so it is built first and claims them.
    built = {p: build_at(p) for p in sorted(configs, key=len) if p not in children}
    modules = {p: built[p] for p in configs if p in built}
    if "" in modules and len(modules) > 1:
        raise UnsupportedError("the file has a module at the root and others beside it")

    inputs = _list_inputs(modules, config.get("inputs") or {})
    model = modules[""] if "" in modules else SparseModel(modules, inputs)
    if chosen.type != "meta":
        load_weights(model, path)
    return model


def _choose_device(device: str | torch.device | None, recorded: str) -> torch.device:
    chosen = torch.device(recorded if device is None else device)
    if chosen.type == "cuda" and (chosen.index or 0) >= torch.cuda.device_count():
        raise DeviceError(f'PyTorch cannot use {chosen} here; pass device="cpu"')
    if chosen.type != torch.device(recorded).type:
        message = f"the model was recorded on {recorded}, but is now on {chosen}"
        warnings.warn(message, DeviceWarning, stacklevel=4)
    return chosen


def _match_data_types(configs: Mapping[str, Any], layouts: Mapping[str, str]) -> None:
    """A float EBC holds every type but FP32 as fp16, and then refuses fp32 sample weights.

    So a table stays FP16 only if it is stored so and unweighted. FP32 holds any other exactly.
    """
    for path, config in configs.items():
        fields = config["metadata_dict"]
        for table in fields.get("tables", ()):
            layout = layouts.get(join(path, f"embedding_bags.{table['name']}.weight"))
            is_half = layout == "FP16" and table["data_type"] != "FP32"
            table["data_type"] = "FP16" if is_half and not fields.get("is_weighted") else "FP32"


def _list_inputs(
    modules: Mapping[str, nn.Module], recorded: Mapping[str, Sequence[str]]
) -> dict[str, list[str]]:
    """The modules that each regroup takes keys from."""
    keys = {
        path: set(getattr(module, "_embedding_bag_collection", module)._embedding_names)
        for path, module in modules.items()
        if hasattr(module, "is_weighted")
    }
    inputs = {}
    for path, module in modules.items():
        if isinstance(module, KTRegroupAsDict):
            wanted = {key for group in module._groups for key in group}
            inputs[path] = list(recorded.get(path) or (p for p in keys if keys[p] & wanted))
    return inputs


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
    with torch.no_grad():
        for blob in blobs:
            for (top, left), target in shards[blob["name"]]:
                step = max(_CHUNK_VALUES // blob["dim"], 1)
                for first in range(0, len(target), step):
                    part = target[first : first + step]
                    rows = torch.from_dlpack(model.read_rows(blob["name"], top + first, len(part)))
                    part.copy_(rows[:, left : left + part.shape[1]])

    # FSDP's state_dict holds copies of the weights.
    if FullyShardedDataParallel.fsdp_modules(module):
        module.load_state_dict(state)


def _find_shards(
    state: Mapping[str, Any], key: str, blob: Mapping[str, Any]
) -> list[tuple[Sequence[int], torch.Tensor]]:
    wanted = (blob["rows"], blob["dim"]) if blob["kind"] == "table" else (blob["dim"],)
    if tuple(state[key].size()) != wanted or not state[key].dtype.is_floating_point:
        raise ShapeError(f"the module's '{key}' is not a float tensor of shape {list(wanted)}")

    shards = [(corner, t) for corner, t in _list_local_shards(key, state[key]) if t.numel() > 0]
    if any(tensor.is_meta for _, tensor in shards):
        raise DeviceError(f"the module's '{key}' is on meta; shard it, or call to_empty(), first")
    return shards


def _list_local_shards(key: str, tensor: Any) -> Iterator[tuple[Sequence[int], torch.Tensor]]:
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
