"""From a model file back to TorchRec's modules."""

import json
import os
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import nn
from torchrec import JaggedTensor, KeyedJaggedTensor, KeyedTensor
from torchrec.modules.feature_processor import PositionWeightedProcessor
from torchrec.modules.fused_embedding_modules import FusedEmbeddingBagCollection
from torchrec.modules.regroup import KTRegroupAsDict

from .. import _native
from .._errors import DeviceError, DeviceWarning, UnsupportedError
from .._options import StrPath, describe
from ._build import build
from ._configs import join, typename
from ._describe import list_keys
from ._id_maps import MANAGED
from ._load import load_weights
from ._plain import PLAIN


class SparseModel(nn.Module):
    """A file's modules at their paths. Its forward gives the outputs that recwire does, by name.

    Those of pooled modules are KeyedTensors, those of sequences JaggedTensors, and those of
    regroups plain tensors. Only `recwire.to_torchrec` makes one.
    """

    def __init__(self, modules: Mapping[str, nn.Module], inputs: Mapping[str, Sequence[str]]):
        super().__init__()
        self._pooled_paths = [
            path
            for path, module in modules.items()
            if not isinstance(module, KTRegroupAsDict | PositionWeightedProcessor)
        ]
        self._regroup_inputs = {p: i for p, i in inputs.items() if p not in self._pooled_paths}
        self._processors = {p: i for p, i in inputs.items() if p in self._pooled_paths}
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
        pooled = {
            name: output
            for path in self._pooled_paths
            for name, output in self._look_up(path, batch).items()
        }
        consumed = {path for sources in self._regroup_inputs.values() for path in sources}
        outputs = {path: tensor for path, tensor in pooled.items() if path not in consumed}
        for path, sources in self._regroup_inputs.items():
            outputs |= self.get_submodule(path)([pooled[source] for source in sources])
        return outputs

    def _look_up(self, path: str, batch: KeyedJaggedTensor) -> dict[str, Any]:
        module = self.get_submodule(path)
        if isinstance(module, PLAIN):
            return {path: _call_plain(module, path, batch[path])}
        for processor in self._processors.get(path, ()):
            batch = self.get_submodule(processor)(batch)
        output = module(batch)[0] if isinstance(module, MANAGED) else module(batch)
        if isinstance(output, dict):
            return {join(path, key): rows for key, rows in output.items()}
        return {path: output}


def _call_plain(table: nn.Module, feature: str, bags: JaggedTensor) -> JaggedTensor | KeyedTensor:
    if isinstance(table, nn.Embedding):
        return JaggedTensor(table(bags.values()), lengths=bags.lengths())
    weights = bags.weights_or_none() if table.is_weighted else None
    rows = table(bags.values(), bags.offsets()[:-1].to(bags.values().dtype), weights)
    return KeyedTensor([feature], [table.embedding_dim], rows)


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
        for module in model.modules():
            if isinstance(module, MANAGED):
                module.eval()  # in training, a lookup would change its map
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
        if "num_embeddings" in fields:  # a plain table
            is_kept = layouts.get(join(path, "weight")) == fields["data_type"]
            fields["data_type"] = (
                fields["data_type"] if is_kept and not fields.get("is_weighted") else "FP32"
            )
        if config["typename"] == typename(FusedEmbeddingBagCollection):
            continue  # it holds fp32, and its tables' types decide only the order of its kernels
        for table in fields.get("tables", ()):
            owners = "embedding_bags" if "is_weighted" in fields else "embeddings"
            layout = layouts.get(join(path, f"{owners}.{table['name']}.weight"))
            is_half = layout == "FP16" and table["data_type"] != "FP32"
            table["data_type"] = "FP16" if is_half and not fields.get("is_weighted") else "FP32"


def _list_inputs(
    modules: Mapping[str, nn.Module], recorded: Mapping[str, Sequence[str]]
) -> dict[str, list[str]]:
    """The modules that each regroup takes keys from, and the processor of any other module."""
    keys = {path: list_keys(module) for path, module in modules.items()}
    keys |= {path: {path} for path, m in modules.items() if isinstance(m, nn.EmbeddingBag)}
    inputs = {path: list(sources) for path, sources in recorded.items()}
    for path, module in modules.items():
        if isinstance(module, KTRegroupAsDict):
            wanted = {key for group in module._groups for key in group}
            inputs[path] = list(recorded.get(path) or (p for p in keys if keys[p] & wanted))
    return inputs
