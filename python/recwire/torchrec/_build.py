"""From configs to modules with fresh weights."""

from collections.abc import Callable
from typing import Any, TypeAlias

import torch
from torch import nn
from torchrec.modules.embedding_configs import (
    DataType,
    EmbeddingBagConfig,
    EmbeddingConfig,
    PoolingType,
)
from torchrec.modules.embedding_modules import EmbeddingBagCollection, EmbeddingCollection
from torchrec.modules.feature_processor import PositionWeightedProcessor
from torchrec.modules.feature_processor_ import (
    PositionWeightedModule,
    PositionWeightedModuleCollection,
)
from torchrec.modules.fp_embedding_modules import FeatureProcessedEmbeddingBagCollection
from torchrec.modules.fused_embedding_modules import FusedEmbeddingBagCollection
from torchrec.modules.hash_mc_modules import HashZchManagedCollisionModule
from torchrec.modules.mc_modules import ManagedCollisionCollection, MCHManagedCollisionModule
from torchrec.modules.regroup import KTRegroupAsDict

from .._errors import UnsupportedError
from ._configs import EBC_CHILD, PROCESSORS_CHILD, Fields, join, list_tables, typename
from ._id_maps import MANAGED, MAPS_CHILD, TABLES_CHILD, build_hash_zch, build_mch

Device: TypeAlias = torch.device | None
GetChild = Callable[[str], nn.Module]


def build(config: dict[str, Any], device: Device, get_child: GetChild | None = None) -> nn.Module:
    """`get_child` gives the module at a path below it, for a kind that has children."""
    kind, fields = _KINDS.get(config["typename"]), config["metadata_dict"]
    if kind in _LEAVES:
        return _LEAVES[kind](fields, device)
    if kind is None or get_child is None:
        raise UnsupportedError(f"TorchRec has no module for {config['typename']}")
    if kind in MANAGED:
        tables, names = get_child(TABLES_CHILD), fields["managed_collision_modules"]
        maps = {name: get_child(join(MAPS_CHILD, name)) for name in names}
        return kind(tables, ManagedCollisionCollection(maps, list_tables(tables)))

    processors = (
        get_child(PROCESSORS_CHILD)
        if fields["is_fp_collection"]
        else {name: get_child(join(PROCESSORS_CHILD, name)) for name in fields["features"]}
    )
    return FeatureProcessedEmbeddingBagCollection(get_child(EBC_CHILD), processors)


def _build_tables(fields: Fields, kind: type = EmbeddingBagConfig) -> list[Any]:
    tables = []
    for table in fields["tables"]:
        options = table | {"data_type": DataType(table["data_type"])}
        pooling = PoolingType(options.pop("pooling"))
        tables.append(kind(**options, **({} if kind is EmbeddingConfig else {"pooling": pooling})))
    return tables


def _build_fused(fields: Fields, device: Device) -> nn.Module:
    """A config holds no optimiser, and with this one the weights stay as they are."""
    tables, is_weighted = _build_tables(fields), bool(fields["is_weighted"])
    return FusedEmbeddingBagCollection(tables, torch.optim.SGD, {"lr": 0.0}, is_weighted, device)


def _build_plain(fields: Fields, device: Device) -> nn.Module:
    kind = nn.EmbeddingBag if "mode" in fields else nn.Embedding
    names = ("num_embeddings", "embedding_dim", "padding_idx", "mode")
    dtype = {"FP16": torch.float16, "BF16": torch.bfloat16}.get(fields["data_type"])
    options = {name: fields[name] for name in names if name in fields}
    table = kind(**options, device=device, dtype=dtype)
    if kind is nn.EmbeddingBag:
        table.is_weighted = bool(fields["is_weighted"])  # for its container to call it rightly
    return table


def _build_regroup(fields: Fields, _device: Device) -> nn.Module:
    emb_dtype = fields["emb_dtype"] and DataType(fields["emb_dtype"])
    return KTRegroupAsDict(fields["groups"], fields["keys"], emb_dtype)


_LEAVES: dict[type | None, Callable[[Fields, Device], nn.Module]] = {
    EmbeddingBagCollection: lambda fields, device: EmbeddingBagCollection(
        _build_tables(fields), fields["is_weighted"], device
    ),
    EmbeddingCollection: lambda fields, device: EmbeddingCollection(
        _build_tables(fields, EmbeddingConfig), device
    ),
    FusedEmbeddingBagCollection: _build_fused,
    nn.Embedding: _build_plain,
    nn.EmbeddingBag: _build_plain,
    MCHManagedCollisionModule: build_mch,
    HashZchManagedCollisionModule: build_hash_zch,
    PositionWeightedModule: lambda fields, device: PositionWeightedModule(
        fields["max_feature_length"], device
    ),
    PositionWeightedModuleCollection: lambda fields, device: PositionWeightedModuleCollection(
        dict(fields["max_feature_lengths"]), device
    ),
    PositionWeightedProcessor: lambda fields, device: PositionWeightedProcessor(
        dict(fields["max_feature_lengths"]), device
    ),
    KTRegroupAsDict: _build_regroup,
}

_KINDS = {
    typename(kind): kind
    for kind in (*_LEAVES, *MANAGED, FeatureProcessedEmbeddingBagCollection)
    if kind is not None
}
