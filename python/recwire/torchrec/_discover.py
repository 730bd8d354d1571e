"""Finding the sparse modules in any nn.Module, and refusing those that recwire lacks."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import torch
from torch import nn
from torchrec.distributed.types import ShardedModule
from torchrec.modules.embedding_modules import EmbeddingBagCollection, EmbeddingCollection
from torchrec.modules.feature_processor import PositionWeightedProcessor
from torchrec.modules.fp_embedding_modules import FeatureProcessedEmbeddingBagCollection
from torchrec.modules.fused_embedding_modules import FusedEmbeddingBagCollection
from torchrec.modules.regroup import KTRegroupAsDict
from torchrec.quant import embedding_modules as quant

from .._errors import NotFoundError, UnsupportedError
from .._wiring import WRAPPED, explain_step, unwrap_path
from ._configs import (
    EBC_CHILD,
    join,
    list_tables,
    typename,
)
from ._describe import QUANTISED, get_ebc, list_processors
from ._id_maps import MANAGED, MAPS_CHILD, TABLES_CHILD, find_map_fault, get_maps
from ._plain import PLAIN, find_norm_fault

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


@dataclass(frozen=True)
class Found:
    """The outermost sparse modules by path. One that has several paths is listed at its first."""

    modules: dict[str, nn.Module]
    excluded: dict[str, nn.Module]


def unwrap(module: nn.Module) -> nn.Module:
    inner = next((module._modules[name] for name in WRAPPED if name in module._modules), None)
    return module if inner is None else unwrap(inner)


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


def _is_empty(module: nn.Module) -> bool:
    """A model that deals its tables out to several collections may leave one with none."""
    tables = get_ebc(module)
    is_collection = isinstance(tables, (EmbeddingBagCollection, EmbeddingCollection, *QUANTISED))
    return is_collection and not list_tables(tables)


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

    children = [*list_processors(module)]
    if get_ebc(module) is not module:
        children.append((EBC_CHILD, get_ebc(module), EmbeddingBagCollection))
    for name, child, kind in children:
        if not isinstance(child, kind):
            return f"'{join(path, name)}' is a {typename(type(child))}"

    for table in list_tables(get_ebc(module)):
        if fault := _find_table_fault(get_ebc(module), table):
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
            yield from _list_sparse(join(path, unwrap_path(name)), child)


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
                if not _is_empty(module):
                    found[path] = module
                return
            # named_children() would hide a module's second name, which `exclude` may hold.
            for name, child in module._modules.items():
                if child is not None:
                    visit(join(path, unwrap_path(name)), child)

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
