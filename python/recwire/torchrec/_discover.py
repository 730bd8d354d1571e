"""Finding the sparse modules in any nn.Module, with their configs and their tensors."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import torch
from torch import nn
from torchrec.distributed.types import ShardedModule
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

from .._errors import NotFoundError, UnsupportedError
from .._wiring import explain_step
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
    typename,
)
from ._id_maps import ID_MAPS, MANAGED, MAPS_CHILD, TABLES_CHILD, find_map_fault, get_maps
from ._plain import PLAIN, describe_plain, find_norm_fault

QUANTISED = (quant.EmbeddingBagCollection, quant.EmbeddingCollection)

_EXPORTED = (
    EmbeddingBagCollection,
    EmbeddingCollection,
    FeatureProcessedEmbeddingBagCollection,
    FusedEmbeddingBagCollection,
    KTRegroupAsDict,
    PositionWeightedProcessor,
    *PLAIN,
    *MANAGED,
    *QUANTISED,
    quant.FeatureProcessedEmbeddingBagCollection,
)

# The Python modules whose classes look ids up, or change them or their weights on the way.
_SPARSE_ORIGINS = re.compile(
    r"torch\.nn\.modules\.sparse|torch\.ao\.nn\..*embedding_ops|fbgemm_gpu\..*(embed|tbe).*"
    r"|torchrec\.quant\..*"
    r"|torchrec\.modules\.(?!debug_)(.*embedding_modules|feature_processor_?|.*mc_.*|itep_.*"
    r"|.*pool.*|regroup)"
)

# Those of them whose classes look nothing up, but change the batch for the modules after them.
_STEP_ORIGINS = re.compile(r"torchrec\.modules\.(feature_processor_?|(hash_)?mc_modules)")

_CODE_BITS = {"INT8": 8, "UINT8": 8, "INT4": 4, "INT2": 2}
_FLOAT_TYPES = {"FP32": torch.float32, "FP16": torch.float16, "BF16": torch.bfloat16}


@dataclass(frozen=True)
class Found:
    """The outermost sparse modules by path. One that has several paths is listed at its first."""

    modules: dict[str, nn.Module]
    excluded: dict[str, nn.Module]


def _name_type(module: nn.Module) -> str:
    """TorchScript replaces a module's class, but remembers its name."""
    if not isinstance(module, torch.jit.ScriptModule):
        return typename(type(module))
    return re.sub(r"_+torch(__|_mangle_\d+)\.", "", module._c.qualified_name)


def name_module(path: str, module: nn.Module) -> str:
    return f"'{path}'" if path else f"the {type(module).__name__}"


def _is_step(module: nn.Module) -> bool:
    return any(_STEP_ORIGINS.fullmatch(kind.__module__) for kind in type(module).__mro__)


def _is_sparse(module: nn.Module) -> bool:
    if isinstance(module, torch.jit.ScriptModule):
        return _SPARSE_ORIGINS.fullmatch(_name_type(module).rpartition(".")[0]) is not None
    return isinstance(module, ShardedModule) or any(
        _SPARSE_ORIGINS.fullmatch(kind.__module__) for kind in type(module).__mro__
    )


def _get_ebc(module: nn.Module) -> nn.Module:
    return getattr(module, EBC_CHILD, module)


def _get_processors(module: nn.Module) -> nn.Module | None:
    """Quantising flattens an FP-EBC, and renames its processors."""
    if isinstance(module, quant.FeatureProcessedEmbeddingBagCollection):
        return module.feature_processor
    return getattr(module, PROCESSORS_CHILD, None)


def _list_processors(module: nn.Module) -> Iterator[tuple[str, nn.Module, type]]:
    """Each feature processor, with its path below `module` and the kind that it must be."""
    processors = _get_processors(module)
    if isinstance(processors, nn.ModuleDict):
        for feature, processor in processors.items():
            yield join(PROCESSORS_CHILD, feature), processor, PositionWeightedModule
    elif processors is not None:
        yield PROCESSORS_CHILD, processors, PositionWeightedModuleCollection


def find_fault(path: str, module: nn.Module, uses_own_weights: bool = False) -> str | None:
    """Why a sparse module cannot be exported, if it cannot."""
    what = f"{repr(path) if path else 'it'} is a {_name_type(module)}"
    if isinstance(module, torch.jit.ScriptModule):
        return f"{what} in TorchScript: export the module that it was made from"
    if isinstance(module, ShardedModule):
        return f"{what}: save a checkpoint, and export the unsharded model with weights="
    if not isinstance(module, _EXPORTED):
        return what
    if isinstance(module, KTRegroupAsDict | PositionWeightedProcessor):
        return None
    if isinstance(module, PLAIN):
        fault = find_norm_fault(module, uses_own_weights)
        return fault and f"{what} that {fault}"
    if isinstance(module, MANAGED):
        return _find_managed_fault(path, module)

    children = [*_list_processors(module)]
    if _get_ebc(module) is not module:
        children.append((EBC_CHILD, _get_ebc(module), EmbeddingBagCollection))
    for name, child, kind in children:
        if not isinstance(child, kind):
            return f"'{join(path, name)}' is a {typename(type(child))}"

    for table in list_tables(_get_ebc(module)):
        if fault := _find_table_fault(_get_ebc(module), table):
            return f"{what}, whose table '{table.name}' {fault}"
    return None


def _find_managed_fault(path: str, module: nn.Module) -> str | None:
    for name, id_map in get_maps(module).items():
        if fault := find_map_fault(id_map):
            return f"'{join(path, MAPS_CHILD)}.{name}' is a {_name_type(id_map)}, which {fault}"
    tables_path, tables = join(path, TABLES_CHILD), module.get_submodule(TABLES_CHILD)
    if not isinstance(tables, EmbeddingBagCollection | EmbeddingCollection):
        return f"'{tables_path}' is a {_name_type(tables)}: export the float model, with dtype="
    return find_fault(tables_path, tables)


def _find_table_fault(ebc: nn.Module, table: Any) -> str | None:
    """A setting that a table's config cannot hold. It may bear on rows that no probe reads."""
    is_pruned = getattr(table, "num_embeddings_post_pruning", None) is not None
    if is_pruned or getattr(table, "use_virtual_table", False):
        return "is pruned or virtual"
    plain: dict[str, str | None] = {"max_norm": None}
    if isinstance(ebc, EmbeddingBagCollection):
        bag, kind = ebc.embedding_bags[table.name], nn.EmbeddingBag
        plain |= {"mode": table.pooling.value.lower(), "padding_idx": None}
    elif isinstance(ebc, EmbeddingCollection):
        bag, kind = ebc.embeddings[table.name], nn.Embedding
    else:
        return None

    if not isinstance(bag, kind):
        return f"is a {typename(type(bag))}"
    changed = [f"{k}={getattr(bag, k)!r}" for k, v in plain.items() if getattr(bag, k) != v]
    return f"has {changed[0]}" if changed else None


def _list_sparse(path: str, module: nn.Module) -> Iterator[tuple[str, nn.Module]]:
    if _is_sparse(module):
        yield path, module
    else:
        for name, child in module.named_children():
            yield from _list_sparse(join(path, name), child)


def find_modules(root: nn.Module, exclude: list[str | type], uses_own_weights: bool) -> Found:
    """Raises unless recwire has every sparse module that is not excluded."""
    found: dict[str, nn.Module] = {}
    excluded: dict[str, nn.Module] = {}
    seen: set[nn.Module] = set()
    unused = {path for path in exclude if isinstance(path, str)}
    types = tuple(kind for kind in exclude if isinstance(kind, type))

    def visit(path: str, module: nn.Module) -> None:
        unused.discard(path)
        if path in exclude or isinstance(module, types):
            below = dict(_list_sparse(path, module))
            # A step that is excluded together with tables is theirs.
            is_closed = not all(map(_is_step, below.values()))
            excluded.update((p, m) for p, m in below.items() if not (is_closed and _is_step(m)))
        elif module not in seen:
            seen.add(module)
            if _is_sparse(module):
                found[path] = module
                return
            # named_children() would hide a module's second name, which `exclude` may hold.
            for name, child in module._modules.items():
                if child is not None:
                    visit(join(path, name), child)

    visit("", root)
    if unused:
        raise NotFoundError(
            f"exclude names '{min(unused)}', which is no module's path or is inside a sparse one"
        )
    _refuse_faults(found, uses_own_weights)
    if not found:
        raise NotFoundError(f"the {type(root).__name__} holds no sparse module to export")
    return Found(found, {path: module for path, module in excluded.items() if module not in seen})


def _refuse_faults(found: Mapping[str, nn.Module], uses_own_weights: bool) -> None:
    faults = {p: fault for p, m in found.items() if (fault := find_fault(p, m, uses_own_weights))}
    if not faults:
        return
    message = f"recwire cannot export every sparse module: {'; '.join(faults.values())}"
    if steps := [path for path in faults if _is_step(found[path])]:
        message += f". {explain_step(steps[0])}"
    elif len(faults) < len(found):
        message += f". To leave them out, pass exclude={list(faults)}"
    raise UnsupportedError(message)


def refuse_excluded_steps(found: Found) -> None:
    """For when no sample has shown that the exported modules get their batch unchanged."""
    for path, module in found.excluded.items():
        if _is_step(module):
            raise UnsupportedError(
                f"{explain_step(path)}. If it feeds no exported module, show that with sample="
            )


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
        configs[ebc_path] = _describe_collection(_get_ebc(module))
        for name, processor, kind in _list_processors(module):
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
    for path, processor, kind in _list_processors(module):
        if kind is PositionWeightedModule:
            tensors[join(path, "position_weight")] = processor.position_weight
        else:
            weights = processor.position_weights_dict.items()
            tensors |= {join(path, f"position_weights.{key}"): t for key, t in weights}

    ebc, ebc_path = _get_ebc(module), "" if _get_processors(module) is None else EBC_CHILD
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
