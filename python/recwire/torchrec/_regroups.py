"""Judging live regroups, and finding what feeds them."""

from collections.abc import Container, Mapping, Sequence
from typing import Any

import torch
from torch import nn
from torchrec import KeyedTensor
from torchrec.modules.embedding_configs import data_type_to_dtype
from torchrec.modules.regroup import KTRegroupAsDict

from .._wiring import refuse_ambiguous_keys
from ._describe import list_keys
from ._discover import Found
from ._judge import call_on_probe, refuse
from ._live import make_stand_in_rows, undisturbed


def check_regroup(
    path: str, regroup: nn.Module, blocks: Mapping[str, torch.Tensor], output: Any
) -> None:
    """Raises unless each matrix of `output` is exactly its group's `blocks`, side by side."""
    if not isinstance(output, Mapping) or set(output) != set(regroup._keys):
        raise refuse(path, regroup, f"it does not give a dict of {list(regroup._keys)}")
    for name, keys in zip(regroup._keys, regroup._groups, strict=True):
        expected = torch.cat([blocks[key] for key in keys], dim=1).cpu()
        if regroup._emb_dtype is not None:
            expected = expected.to(data_type_to_dtype(regroup._emb_dtype))
        given = output[name].cpu()
        if not torch.equal(given.float().nan_to_num(), expected.float().nan_to_num()):
            raise refuse(path, regroup, f"its group '{name}' is not the features {list(keys)}")


def probe_regroup(path: str, regroup: nn.Module, layouts: Sequence[Mapping[str, int]]) -> None:
    """`layouts` has the width of each key, for each of the tensors that the regroup takes."""
    tensors = []
    blocks: dict[str, torch.Tensor] = {}
    for widths in layouts:
        values = make_stand_in_rows(str(widths), torch.arange(4), sum(widths.values())) * 9.87
        tensors.append(KeyedTensor(list(widths), list(widths.values()), values.clone()))
        blocks |= dict(zip(widths, values.split(list(widths.values()), dim=1), strict=True))
    with undisturbed(regroup):
        check_regroup(path, regroup, blocks, call_on_probe(path, regroup, lambda: regroup(tensors)))


def check_unwired_regroups(found: Found, wiring: Container[str]) -> None:
    """Where nothing else says what feeds a regroup, its keys must show it."""
    keys = {path: list_keys(module) for path, module in (found.modules | found.excluded).items()}
    regroups = {p: m for p, m in found.modules.items() if isinstance(m, KTRegroupAsDict)}
    unwired = [path for path in regroups if path not in wiring]
    for path in unwired:
        refuse_ambiguous_keys(path, regroups[path]._groups, keys)


def list_sources(regroup: nn.Module, modules: Mapping[str, nn.Module]) -> list[str]:
    wanted = {key for group in regroup._groups for key in group}
    return [path for path, module in modules.items() if wanted & list_keys(module)]


def run_regroup(
    path: str, regroup: nn.Module, tensors: Sequence[KeyedTensor]
) -> dict[str, torch.Tensor]:
    """Judges the live regroup, and then gives what it makes of `tensors`."""
    layouts = [dict(zip(t.keys(), t.length_per_key(), strict=True)) for t in tensors]
    probe_regroup(path, regroup, layouts)
    groups = KeyedTensor.regroup_as_dict(list(tensors), regroup._groups, regroup._keys)
    dtype = regroup._emb_dtype and data_type_to_dtype(regroup._emb_dtype)
    return {name: matrix.to(dtype or matrix.dtype) for name, matrix in groups.items()}
