"""Builds configs and batches in their JSON forms."""

import numpy as np
import tensor_files
from harness import export, write_json

EBC = "torchrec.modules.embedding_modules.EmbeddingBagCollection"
PW = "torchrec.modules.feature_processor_.PositionWeightedModule"
PWC = "torchrec.modules.feature_processor_.PositionWeightedModuleCollection"
FP_EBC = "torchrec.modules.fp_embedding_modules.FeatureProcessedEmbeddingBagCollection"
REGROUP = "torchrec.modules.regroup.KTRegroupAsDict"
PEA = "recwire.PooledEmbeddingArch"


def module(typename, **fields):
    return {"typename": typename, "metadata_dict": fields}


def table(name, rows, dim, *features, **fields):
    return {
        "num_embeddings": rows,
        "embedding_dim": dim,
        "name": name,
        "data_type": "FP32",
        "feature_names": list(features),
        "weight_init_max": None,
        "weight_init_min": None,
        "need_pos": False,
        "pooling": "SUM",
    } | fields


def ebc(*tables, is_weighted=False, device="cpu"):
    return module(EBC, tables=list(tables), is_weighted=is_weighted, device=device)


def fp_ebc(path, tables, max_lengths, collection=True):
    """The modules of an FP-EBC, by path."""
    features = [] if collection else list(max_lengths)
    modules = {
        path: module(FP_EBC, is_fp_collection=collection, features=features),
        f"{path}._embedding_bag_collection": ebc(*tables, is_weighted=True),
    }
    processors = f"{path}._feature_processors"
    if collection:
        modules[processors] = module(PWC, max_feature_lengths=list(max_lengths.items()))
    for feature in features:
        modules[f"{processors}.{feature}"] = module(PW, max_feature_length=max_lengths[feature])
    return modules


def regroup(groups, emb_dtype=None):
    return module(REGROUP, groups=list(groups.values()), keys=list(groups), emb_dtype=emb_dtype)


def pea(tables, groups, max_lengths=None, device="cpu"):
    return module(
        PEA,
        tables=[{"is_weighted": False} | entry for entry in tables],
        embedding_groups=[{"name": name, "features": keys} for name, keys in groups.items()],
        feature_processor=max_lengths and {"max_feature_lengths": list(max_lengths.items())},
        device=device,
    )


def batch(**bags_by_key):
    bags = [bag for key_bags in bags_by_key.values() for bag in key_bags]
    return {
        "keys": list(bags_by_key),
        "lengths": [len(bag) for bag in bags],
        "values": [row for bag in bags for row in bag],
    }


def counting_rows(rows, dim):
    """Row i is filled with i + 1, so that a pooled value shows which rows went into it."""
    return np.repeat(np.arange(1, rows + 1, dtype=np.float32)[:, None], dim, axis=1)


def export_with(config, tensors, *options):
    weights = tensor_files.save("weights.safetensors", tensors)
    return export(write_json("config.json", config), weights, *options)


def export_counting(config, *options):
    """Exports a lone EBC whose tables hold counting rows."""
    tensors = {
        f"embedding_bags.{t['name']}.weight": counting_rows(t["num_embeddings"], t["embedding_dim"])
        for t in config["metadata_dict"]["tables"]
    }
    return export_with(config, tensors, *options)


def export_position_weighted(position_weights, *options):
    """Exports an FP-EBC with one feature, `history`, on four counting rows of dim 1."""
    modules = fp_ebc("fp", [table("t", 4, 1, "history")], {"history": len(position_weights)})
    tensors = {
        "fp._embedding_bag_collection.embedding_bags.t.weight": counting_rows(4, 1),
        "fp._feature_processors.position_weights.history": np.float32(position_weights),
    }
    return export_with({"modules": modules}, tensors, *options)
