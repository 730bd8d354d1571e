"""The configs and the tensors of live sparse modules, together with their children's."""

from collections.abc import Iterator, Mapping
from typing import Any

import torch
from torch import nn
from torchrec.modules.embedding_modules import EmbeddingBagCollection, EmbeddingCollection
from torchrec.modules.feature_processor import PositionWeightedProcessor
from torchrec.modules.feature_processor_ import (
    PositionWeightedModule,
    PositionWeightedModuleCollection,
)
from torchrec.modules.fp_embedding_modules import FeatureProcessedEmbeddingBagCollection
from torchrec.modules.fused_embedding_modules import FusedEmbeddingBagCollection
from torchrec.modules.regroup import KTRegroupAsDict
from torchrec.quant import embedding_modules as quant

from .._errors import UnsupportedError
from ._configs import (
    EBC_CHILD,
    FIELDS,
    PROCESSORS_CHILD,
    ebc_fields,
    ec_fields,
    envelope,
    fp_ebc_fields,
    join,
    list_tables,
    name_owners,
)
from ._id_maps import ID_MAPS, MANAGED, MAPS_CHILD, TABLES_CHILD, get_maps
from ._plain import PLAIN, describe_plain

QUANTISED = (quant.EmbeddingBagCollection, quant.EmbeddingCollection)

_CODE_BITS = {"INT8": 8, "UINT8": 8, "INT4": 4, "INT2": 2}
_FLOAT_TYPES = {"FP32": torch.float32, "FP16": torch.float16, "BF16": torch.bfloat16}


def get_ebc(module: nn.Module) -> nn.Module:
    return getattr(module, EBC_CHILD, module)


def _get_processors(module: nn.Module) -> nn.Module | None:
    """Quantising flattens an FP-EBC, and renames its processors."""
    if isinstance(module, quant.FeatureProcessedEmbeddingBagCollection):
        return module.feature_processor
    return getattr(module, PROCESSORS_CHILD, None)


def list_processors(module: nn.Module) -> Iterator[tuple[str, nn.Module, type]]:
    """Each feature processor, with its path below `module` and the kind that it must be."""
    processors = _get_processors(module)
    if isinstance(processors, nn.ModuleDict):
        for feature, processor in processors.items():
            yield join(PROCESSORS_CHILD, feature), processor, PositionWeightedModule
    elif processors is not None:
        yield PROCESSORS_CHILD, processors, PositionWeightedModuleCollection


def list_keys(module: nn.Module) -> set[str]:
    """The keys of the KeyedTensor that a sparse module gives, if it gives one."""
    return {key for m in module.modules() for key in getattr(m, "_embedding_names", ())}


def describe_modules(found: Mapping[str, nn.Module]) -> dict[str, Any]:
    """The config of each module and child by path. A quantised one has its float form's paths."""
    configs = {}
    for path, module in found.items():
        if config := _describe_leaf(module):
            configs[path] = config
            continue
        if isinstance(module, MANAGED):
            configs |= _describe_managed(path, module)
            continue

        processors = _get_processors(module)
        ebc_path = path if processors is None else join(path, EBC_CHILD)
        if processors is not None:
            fields = fp_ebc_fields(processors)
            configs[path] = envelope(FeatureProcessedEmbeddingBagCollection, fields)
        configs[ebc_path] = _describe_collection(get_ebc(module))
        for name, processor, kind in list_processors(module):
            configs[join(path, name)] = envelope(kind, FIELDS[kind](processor))
    return configs


def _describe_leaf(module: nn.Module) -> dict[str, Any] | None:
    """The config of a module that is no collection of tables."""
    if isinstance(module, KTRegroupAsDict):
        return envelope(KTRegroupAsDict, FIELDS[KTRegroupAsDict](module))
    if isinstance(module, PositionWeightedProcessor):
        return envelope(PositionWeightedProcessor, FIELDS[PositionWeightedModuleCollection](module))
    return describe_plain(module) if isinstance(module, PLAIN) else None


def _describe_managed(path: str, module: nn.Module) -> dict[str, Any]:
    maps = {join(path, f"{MAPS_CHILD}.{name}"): m for name, m in get_maps(module).items()}
    configs = {join(path, TABLES_CHILD): _describe_collection(module.get_submodule(TABLES_CHILD))}
    for where, part in {path: module, **maps}.items():
        kind = next(kind for kind in (*MANAGED, *ID_MAPS) if isinstance(part, kind))
        configs[where] = envelope(kind, FIELDS[kind](part))
    return configs


def _describe_collection(module: nn.Module) -> dict[str, Any]:
    is_pooled = not isinstance(module, EmbeddingCollection | quant.EmbeddingCollection)
    fields = ebc_fields(module) if is_pooled else ec_fields(module)

    # A collection's `device` is where it was made, even after .to() has moved it.
    weights = getattr(module, name_owners(module)).state_dict().values()
    fields["device"] = next((str(weight.device) for weight in weights), None)
    if isinstance(module, QUANTISED):
        # It puts the tables of one pooling mode together, in the order that the modes first come.
        modes = [table["pooling"] for table in fields["tables"]]
        fields["tables"].sort(key=lambda table: modes.index(table["pooling"]))
        for table in fields["tables"]:
            table["data_type"] = {"UINT8": "INT8"}.get(table["data_type"], table["data_type"])
    if isinstance(module, FusedEmbeddingBagCollection):
        return envelope(FusedEmbeddingBagCollection, fields)
    return envelope(EmbeddingBagCollection if is_pooled else EmbeddingCollection, fields)


def collect_tensors(module: nn.Module) -> dict[str, torch.Tensor]:
    """The weights that a module's forward reads, under the keys that its configs call for.

    A state_dict would not do: it has a parametrised weight's sources, and hooks may rewrite it.
    """
    if isinstance(module, PLAIN):
        return {"weight": module.weight}
    if isinstance(module, PositionWeightedProcessor):
        return {f"position_weights.{key}": t for key, t in module.position_weights.items()}
    if isinstance(module, MANAGED):
        tables = collect_tensors(module.get_submodule(TABLES_CHILD))
        return {join(TABLES_CHILD, key): table for key, table in tables.items()}

    tensors: dict[str, torch.Tensor] = {}
    for path, processor, kind in list_processors(module):
        if kind is PositionWeightedModule:
            tensors[join(path, "position_weight")] = processor.position_weight
        else:
            weights = processor.position_weights_dict.items()
            tensors |= {join(path, f"position_weights.{key}"): t for key, t in weights}

    ebc, ebc_path = get_ebc(module), "" if _get_processors(module) is None else EBC_CHILD
    is_quantised = isinstance(ebc, QUANTISED)
    for table in list_tables(ebc):
        owner_path = f"{name_owners(ebc)}.{table.name}"
        owner = ebc.get_submodule(owner_path)
        views = _view_table(owner, table) if is_quantised else {"weight": owner.weight}
        tensors |= {join(ebc_path, f"{owner_path}.{k}"): v for k, v in views.items()}
    return tensors


def _view_table(owner: nn.Module, table: Any) -> dict[str, torch.Tensor]:
    """Table-batched rows as TorchRec's split mode has them, which has no padding to guess."""
    rows, data_type = owner.weight.view(torch.uint8), table.data_type.value
    if data_type in _FLOAT_TYPES:
        return {"weight": rows.view(_FLOAT_TYPES[data_type])[:, : table.embedding_dim]}
    if data_type not in _CODE_BITS:
        raise UnsupportedError(f"the table '{table.name}' is quantised to {data_type}")

    n_bytes = -(-table.embedding_dim * _CODE_BITS[data_type] // 8)
    if getattr(owner, "weight_qscale", None) is not None:
        codes, scale, bias = rows, owner.weight_qscale, owner.weight_qbias
    else:
        codes, scale, bias = rows[:, 4:], rows[:, 0:2], rows[:, 2:4]
    return {
        "weight": codes[:, :n_bytes],
        "weight_qscale": scale.view(torch.float16),
        "weight_qbias": bias.view(torch.float16),
    }
