"""TorchRec's modules to their configs, which are its JSON as dicts."""

from collections.abc import Callable
from typing import Any

import torch
from torch import nn
from torchrec.modules.embedding_configs import PoolingType
from torchrec.modules.embedding_modules import EmbeddingBagCollection, EmbeddingCollection
from torchrec.modules.feature_processor_ import (
    PositionWeightedModule,
    PositionWeightedModuleCollection,
)
from torchrec.modules.fp_embedding_modules import FeatureProcessedEmbeddingBagCollection
from torchrec.modules.hash_mc_modules import HashZchManagedCollisionModule
from torchrec.modules.mc_modules import MCHManagedCollisionModule
from torchrec.modules.regroup import KTRegroupAsDict

from ._id_maps import (
    MANAGED,
    hash_zch_fields,
    managed_fields,
    mch_fields,
)

BLOB = "ir_metadata"
EBC_CHILD = "_embedding_bag_collection"
PROCESSORS_CHILD = "_feature_processors"

Fields = dict[str, Any]


def typename(kind: type) -> str:
    return f"{kind.__module__}.{kind.__qualname__}"


def join(path: str, name: str) -> str:
    return f"{path}.{name}" if path and name else path or name


def envelope(kind: type, fields: Fields) -> dict[str, Any]:
    return {"typename": typename(kind), "metadata_dict": fields}


def list_tables(collection: nn.Module) -> list[Any]:
    """The table configs of an EBC or an EC."""
    is_pooled = hasattr(collection, "embedding_bag_configs")
    return list(collection.embedding_bag_configs() if is_pooled else collection.embedding_configs())


def name_owners(collection: nn.Module) -> str:
    """The child of an EBC or an EC that has a module for each table."""
    return "embedding_bags" if hasattr(collection, "embedding_bag_configs") else "embeddings"


def ebc_fields(ebc: nn.Module) -> Fields:
    is_weighted = bool(ebc.is_weighted())
    return {"tables": _table_fields(ebc), "is_weighted": is_weighted, "device": str(ebc.device)}


def ec_fields(ec: nn.Module) -> Fields:
    return {"tables": _table_fields(ec), "device": str(ec.device)}


def _table_fields(collection: nn.Module) -> list[Fields]:
    return [
        {
            "num_embeddings": int(table.num_embeddings),
            "embedding_dim": int(table.embedding_dim),
            "name": table.name,
            "data_type": _name_data_type(collection, table),
            "feature_names": list(table.feature_names),
            "weight_init_max": _optional_float(table.weight_init_max),
            "weight_init_min": _optional_float(table.weight_init_min),
            "need_pos": bool(table.need_pos),
            "pooling": getattr(table, "pooling", PoolingType.SUM).value,
        }
        for table in list_tables(collection)
    ]


def _name_data_type(collection: nn.Module, table: Any) -> str:
    """A table that was made narrower and then cast to fp32 must not be rounded back."""
    owner = getattr(collection, name_owners(collection))[table.name]
    is_cast = any(weight.dtype == torch.float32 for weight in owner.parameters())
    return "FP32" if is_cast else str(table.data_type.value)


def _optional_float(value: Any) -> float | None:
    return None if value is None else float(value)


def fp_ebc_fields(processors: nn.Module) -> Fields:
    is_collection = not isinstance(processors, nn.ModuleDict)
    return {"is_fp_collection": is_collection, "features": [] if is_collection else [*processors]}


FIELDS: dict[type, Callable[[Any], Fields]] = {
    EmbeddingBagCollection: ebc_fields,
    EmbeddingCollection: ec_fields,
    PositionWeightedModule: lambda module: {"max_feature_length": len(module.position_weight)},
    PositionWeightedModuleCollection: lambda module: {
        "max_feature_lengths": [[key, int(n)] for key, n in module.max_feature_lengths.items()]
    },
    FeatureProcessedEmbeddingBagCollection: lambda module: fp_ebc_fields(
        module._feature_processors
    ),
    **dict.fromkeys(MANAGED, managed_fields),
    MCHManagedCollisionModule: mch_fields,
    HashZchManagedCollisionModule: hash_zch_fields,
    KTRegroupAsDict: lambda module: {
        "groups": [list(group) for group in module._groups],
        "keys": list(module._keys),
        "emb_dtype": None if module._emb_dtype is None else module._emb_dtype.value,
    },
}
