"""From a live model to what export writes: its configs, wiring, weights and probe."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from typing import Any

import torch
from torch import nn
from torch.nn.utils import parametrize
from torchrec.modules.feature_processor import PositionWeightedProcessor
from torchrec.modules.regroup import KTRegroupAsDict

from .. import _native
from .._config import encode_config
from .._errors import DeviceError, InvalidError
from .._options import describe
from .._tensors import batch_parts
from ._bags import Batch, make_probe, merge_features, to_kjt
from ._caller import has_forward
from ._describe import describe_modules
from ._discover import (
    Found,
    find_modules,
    name_module,
    refuse_excluded_steps,
)
from ._forward_probes import probe_forward, vary_sample
from ._id_maps import MANAGED
from ._judge import Judge, Sample
from ._live import undisturbed
from ._managed import ManagedJudge
from ._regroups import check_unwired_regroups, list_sources, probe_regroup, run_regroup
from ._sample import Trace

# The probe that a file keeps in its head is small, so that opening stays quick.
_STORED_LENGTHS = (1, 0, 2, 9)

Preview = Callable[[_native.Model, tuple[object, ...], tuple[object, ...]], bytes]
"""Fills a matrix with the listed rows of each weight, out of `weights=`. Gives its config."""

Inputs = Mapping[str, Sequence[str]]


def read_module(
    root: nn.Module, sample: Any, exclude: list[str | type], inputs: Inputs, preview: Preview | None
) -> tuple[_native.Model, dict[str, torch.Tensor], Sample | None]:
    """The model on meta, its tensors by key, and the probe to store unless weights are missing."""
    found = find_modules(root, exclude, uses_own_weights=preview is None)
    regroups = {p: m for p, m in found.modules.items() if isinstance(m, KTRegroupAsDict)}
    with ExitStack() as stack:
        if preview is None:
            stack.enter_context(parametrize.cached())
        stack.enter_context(undisturbed(*found.modules.values()))
        judges, wiring = _judge_modules(root, found, sample, inputs, preview is None)
        has_stand_ins = any(judge.has_stand_ins for judge in judges.values())

        modules = describe_modules(found.modules) | {p: j.config for p, j in judges.items()}
        model = _native.new_model(encode_config({"modules": modules, "inputs": wiring}), "meta")

        if preview is not None:
            _use_real_maps(model, judges, preview)
        description, probe = describe(model), _make_stored_probe(judges)
        if preview is not None:
            _use_real_rows(model, judges, probe, preview)
        pooled = {path: judge.run(probe) for path, judge in judges.items()}
        outputs = {
            k: m for p, judge in judges.items() for k, m in judge.name_matrices(pooled[p]).items()
        }
        for path, regroup in regroups.items():
            sources = wiring.get(path) or list_sources(regroup, found.modules)
            outputs |= run_regroup(path, regroup, [pooled[source] for source in sources])

        tensors = {
            k: t for judge in judges.values() for k, t in (judge.tensors | judge.id_maps).items()
        }
        if has_stand_ins and preview is None:
            return model, tensors, None
        matrices = (outputs[o["name"]].cpu().contiguous() for o in description["outputs"])
        return model, tensors, (batch_parts(to_kjt(probe)), tuple(matrices))


def _new_judge(path: str, module: nn.Module, uses_own_weights: bool, **use: Any) -> Judge:
    kind = ManagedJudge if isinstance(module, MANAGED) else Judge
    return kind(path, module, uses_own_weights, **use)


def probe_alone(module: nn.Module) -> None:
    """Raises unless a module with no model around it does what its config says."""
    if isinstance(module, KTRegroupAsDict):
        probe_regroup("", module, [{key: 4 for group in module._groups for key in group}])
    else:
        with undisturbed(module):
            _new_judge("", module, uses_own_weights=False).probe()


def _make_stored_probe(judges: Mapping[str, Judge]) -> Batch:
    return make_probe(merge_features(judge.features for judge in judges.values()), _STORED_LENGTHS)


def _use_real_maps(model: _native.Model, judges: Mapping[str, Judge], preview: Preview) -> None:
    """Whole, since a search may read any slot."""
    managed = [judge for judge in judges.values() if isinstance(judge, ManagedJudge)]
    if not managed:
        return
    vectors = {
        blob["name"]: torch.empty(blob["rows"] if blob["kind"] == "id_map" else 0, dtype=torch.long)
        for blob in describe(model)["blobs"]
    }
    no_rows = (torch.empty(0, dtype=torch.long),) * len(vectors)
    configs = json.loads(preview(model, no_rows, tuple(vectors.values())))["modules"]
    for judge in managed:
        judge.use_checkpoint(configs, vectors)


def _use_real_rows(
    model: _native.Model, judges: Mapping[str, Judge], probe: Batch, preview: Preview
) -> None:
    rows = {key: ids for judge in judges.values() for key, ids in judge.list_rows(probe).items()}
    rows |= {key: torch.arange(0) for judge in judges.values() for key in judge.id_maps}
    values = {
        blob["name"]: torch.empty(len(rows[blob["name"]]), blob["dim"], dtype=torch.float32)
        for blob in describe(model)["blobs"]
    }
    preview(model, tuple(rows[key] for key in values), tuple(values.values()))
    for judge in judges.values():
        judge.use_rows(rows, values)


def _judge_modules(
    root: nn.Module, found: Found, sample: Any, inputs: Inputs, uses_own_weights: bool
) -> tuple[dict[str, Judge], Inputs]:
    """Probes each module that looks ids up: alone, and then as `sample` or `inputs` has it used.

    Gives the judges, and what is known of the wiring.
    """
    alone = {
        path: _new_judge(path, module, uses_own_weights)
        for path, module in found.modules.items()
        if not isinstance(module, KTRegroupAsDict | PositionWeightedProcessor)
    }
    has_stand_ins = any(judge.has_stand_ins for judge in alone.values())
    if sample is not None and has_stand_ins:
        raise DeviceError("the module is on meta or sharded, and so cannot run a sample")
    for judge in alone.values():
        judge.probe()

    wiring = dict(inputs)
    trace = Trace(root, found.modules, alone)
    if sample is not None:
        trace.follow_sample(sample)
        wiring = {
            p: paths for p, paths in (wiring | trace.inputs).items() if paths or p not in alone
        }
    if sample is None or not has_forward(root):
        refuse_excluded_steps(found)
    _refuse_idle_processors(found, wiring, is_traced=sample is not None and has_forward(root))

    judges = dict(alone)
    for path in alone:
        processor = {p: found.modules[p] for p in wiring.get(path, ()) if p in found.modules}
        is_weighted = trace.is_weighted.get(path)
        if processor or is_weighted is not None:
            module = found.modules[path]
            judges[path] = _new_judge(
                path, module, uses_own_weights, processor=processor, is_weighted=is_weighted
            )
            judges[path].probe()
    check_unwired_regroups(found, wiring)
    if sample is None:
        probe_forward(trace, root, judges)
    else:
        vary_sample(trace, root, judges, sample)
    return judges, wiring


def _refuse_idle_processors(found: Found, wiring: Inputs, is_traced: bool) -> None:
    for path, module in found.modules.items():
        is_used = any(path in sources for sources in wiring.values())
        if isinstance(module, PositionWeightedProcessor) and not is_used:
            raise InvalidError(
                f"no exported module takes the weights of '{path}', so pass exclude={[path]}"
                if is_traced
                else f"nothing shows what {name_module(path, module)} feeds. "
                f"Show it with sample=, or give inputs={{'<path of an EBC>': {[path]}}}"
            )
