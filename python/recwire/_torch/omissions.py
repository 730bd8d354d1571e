"""Refusing a torch.export program that does something sparse which its configs leave out."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from .._errors import UnsupportedError
from .._wiring import explain_change, explain_plain_change, explain_step
from .graph import Graph

# How its keys give away a sparse module with no config, even one that the graph never calls.
# TorchRec keeps tables in a ModuleDict; a dense layer that is called `embeddings` has none.
_TABLE = re.compile(r"(?:(.*?)\.)??(embedding_bags|embeddings)\.[^.]+\..+")
_STEP = re.compile(
    r"(?:(.*?)\.)??(_managed_collision_modules\..+|_mch_\w+|_hash_zch_\w+|position_weights?(\..+)?)"
)


def is_below(key: str, path: str) -> bool:
    return path == "" or key.startswith(path + ".")


def _list_owners(keys: Iterable[str], pattern: re.Pattern[str]) -> set[str]:
    matches = filter(None, map(pattern.fullmatch, keys))
    return {match[1] or match[2].partition(".")[0] for match in matches}  # "" would be everything


def _is_plain(config: Mapping[str, Any]) -> bool:
    return "num_embeddings" in config["metadata_dict"]


def refuse_omissions(
    keys: Collection[str],
    graphs: Sequence[Graph],
    configs: Mapping[str, Any],
    exclude: Sequence[str],
) -> None:
    """`keys` are of all the program's tensors, and `configs` of the modules that are exported."""
    tables = {key for graph in graphs for key in graph.list_tables()}
    tables |= {key for key in keys if _TABLE.fullmatch(key)}

    # A step that is excluded together with tables is theirs.
    closed = [path for path in exclude if any(is_below(key, path) for key in tables)]
    owners = [path for path, c in configs.items() if "feature_processor_." not in c["typename"]]
    # A plain table that lies as a collection's would may be in one whose forward does anything.
    owners = [
        path
        for path in owners
        if not (_is_plain(configs[path]) and _TABLE.fullmatch(f"{path}.weight"))
    ]
    loose = [key for key in keys if not any(is_below(key, path) for path in (*owners, *closed))]
    wrappers = {key.rpartition("._managed_collision_collection.")[0] for key in loose} - {""}
    loose = [key for key in loose if not any(is_below(key, path) for path in wrappers)]
    if steps := _list_owners(loose, _STEP):
        raise UnsupportedError(explain_step(min(steps)))

    omitted = tables.intersection(loose)
    paths = _list_owners(omitted, _TABLE) | wrappers
    paths |= {key.rpartition(".")[0] or key for key in omitted if not _TABLE.fullmatch(key)}
    if paths:
        raise UnsupportedError(
            "the program has sparse modules with no ir_metadata, which recwire cannot export: "
            f"{', '.join(map(repr, sorted(paths)))}. "
            f"To leave them out, pass exclude={sorted(paths)}"
        )

    regroups = {path for path, config in configs.items() if "groups" in config["metadata_dict"]}
    for path, origin in (c for graph in graphs for c in graph.list_changed_inputs(regroups)):
        if path in configs:
            advice = explain_change(path, path in regroups)
            advice = explain_plain_change(path) if _is_plain(configs[path]) else advice
            raise UnsupportedError(f"'{path}' takes {origin}. {advice}")
