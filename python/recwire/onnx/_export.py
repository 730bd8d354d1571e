"""From a live model to a checked folder, from top to bottom."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import nn
from torchrec.modules.feature_processor import PositionWeightedProcessor
from torchrec.modules.feature_processor_ import (
    PositionWeightedModule,
    PositionWeightedModuleCollection,
)
from torchrec.modules.regroup import KTRegroupAsDict

from .._errors import InvalidError, NotFoundError, UnsupportedError
from .._export import export, list_excluded
from .._model import Model
from .._model import open as open_file
from .._options import StrPath
from .._tensors import KeyedJaggedTensor
from ..torchrec._discover import find_modules, name_module
from ..torchrec._live import undisturbed
from ..torchrec._plain import PLAIN, find_norm_fault
from ._api import PredictionReport
from ._arguments import Call, describe, describe_result
from ._check import Outputs, choose_tolerances, refuse_differences, report_errors, run_folder
from ._folder import TABLES, replacing
from ._graph import Graph, emit_lookup
from ._intercept import intercepting
from ._lookup import Lookup, Operator, Request, replace_regroup
from ._other_batches import OtherBatches
from ._predictor import Predictor, get_library_path
from ._predictor import open as open_folder
from ._signature import flatten, list_leaves
from ._strict import is_library
from ._ties import Ties

# They weight a batch by its positions, which a graph can do by itself.
_PROCESSORS = (PositionWeightedModule, PositionWeightedModuleCollection, PositionWeightedProcessor)


def _has_own_eval(module: nn.Module) -> bool:
    kinds = [kind for kind in type(module).__mro__ if not is_library(kind.__module__)]
    return any(vars(kind).keys() & {"train", "eval"} for kind in kinds)


def _unwrap(model: nn.Module) -> nn.Module:
    """These wrappers hide the forward's signature."""
    if isinstance(model, nn.DataParallel | nn.parallel.DistributedDataParallel):
        return _unwrap(model.module)
    return _unwrap(model._orig_mod) if hasattr(model, "_orig_mod") else model


class _Live:
    """A model, whose sparse modules can be watched or stood in for."""

    def __init__(self, model: nn.Module, exclude: list[str | type]) -> None:
        self.model = model
        self._sparse = find_modules(model, [*exclude, *_PROCESSORS], uses_own_weights=True).modules
        self.lookups: dict[str, Lookup] = {}
        """Of the modules that the forward has reached."""
        for path, module in model.named_modules():
            # `undisturbed` turns max_norm off, in the tables that stay in the graph too.
            if isinstance(module, PLAIN) and (fault := find_norm_fault(module, True)):
                raise UnsupportedError(f"'{path}' {fault}")
            if isinstance(module, torch.jit.ScriptModule):
                raise UnsupportedError(f"'{path}' is in TorchScript: give what it was made from")
            if module.training and _has_own_eval(module):
                raise InvalidError(
                    f"{name_module(path, module)} has its own train() or eval(), which export "
                    "cannot undo. Call model.eval() first"
                )

    def observe(self, call: Call) -> Any:
        """Runs the model, and learns how it uses its tables."""

        def handle(path: str, *args: Any, **kwargs: Any) -> Any:
            if path not in self.lookups:
                self.lookups[path] = Lookup(path, tables[path])
            return self.lookups[path].observe(*args, **kwargs)

        tables = {p: m for p, m in self._sparse.items() if not isinstance(m, KTRegroupAsDict)}
        with undisturbed(self.model), intercepting(tables, handle):
            return call.run(self.model)

    def run(self, call: Call, n_times: int = 1) -> tuple[Any, int]:
        """The last result, and how many ties were ranked for it."""
        with undisturbed(self.model):
            for _ in range(n_times):
                with Ties() as ties:
                    result = call.run(self.model)
        return result, ties.count

    @contextmanager
    def looking_up_with(self, operator: Operator) -> Iterator[None]:
        def handle(path: str, *args: Any, **kwargs: Any) -> Any:
            if isinstance(module := self._sparse[path], KTRegroupAsDict):
                return replace_regroup(module, *args, **kwargs)
            if path not in self.lookups:
                raise UnsupportedError(f"the forward calls '{path}' only while it is traced")
            return self.lookups[path].replace(operator, *args, **kwargs)

        with undisturbed(self.model), intercepting(self._sparse, handle):
            yield


@dataclass(frozen=True)
class _Case:
    label: str
    call: Call
    expected: Outputs
    n_ties: int


def _look_up_in(file: Model, request: Request) -> list[torch.Tensor]:
    parts = (request.values, request.weights, request.lengths.flatten())
    batch = KeyedJaggedTensor(
        request.keys, *(None if part is None else part.cpu() for part in parts)
    )
    outputs = file(batch, outputs=[output["name"] for output in request.outputs])
    return [torch.from_dlpack(o.values()).to(request.values.device) for o in outputs.values()]


def _gather(lookups: Mapping[str, Lookup]) -> nn.Module:
    """A container with each module at its path, and no forward for `recwire.export` to follow."""
    if "" in lookups:
        return lookups[""].module
    root = nn.Module()
    for path, lookup in lookups.items():
        *parents, name = path.split(".")
        parent = root
        for child in parents:
            parent = parent._modules.setdefault(child, nn.Module())
        parent._modules[name] = lookup.module
    return root


class _Cases(list[_Case]):
    """Batches to check on, with the live model's outputs. The sample comes first."""

    def __init__(self, live: _Live, sample: Call) -> None:
        self._live = live
        output = live.observe(sample)
        if not live.lookups:
            raise NotFoundError("the sample reaches no sparse module")
        self.result = describe_result(output)
        # A second call shows any state that the forward keeps, which a graph would not.
        self.add("the sample", sample, *live.run(sample, 2))

    def add(self, label: str, call: Call, output: Any, n_ties: int) -> None:
        if describe_result(output) != self.result:
            raise UnsupportedError(
                f"on {label}, the model's result is laid out otherwise than on the sample, or has "
                "another Python value. A graph can vary only the values in tensors"
            )
        self.append(_Case(label, call, flatten(self.result, output), n_ties))

    def try_each(self, calls: Iterable[tuple[str, Call]]) -> list[Call]:
        """Adds those of export's own batches that the model takes, and gives them."""
        taken = []
        for label, call in calls:
            try:
                output, n_ties = self._live.run(call)
            except Exception:  # the user's code may raise anything
                continue
            self.add(label, call, output, n_ties)
            taken.append(call)
        return taken


def _trace(live: _Live, sample: Call, check: Iterable[Any]) -> tuple[Graph, _Cases]:
    arguments = describe("", sample.arguments)
    cases, others = _Cases(live, sample), OtherBatches(sample)
    for place, other in enumerate(check):
        call = Call.bind(live.model, other)
        cases.add(f"check[{place}]", call, *live.run(call))
    doubled = cases.try_each(others.list_doubled())
    if len(cases) == 1:
        raise InvalidError(
            "export could not make a batch of another size that the model takes, to check the "
            "graph on. Give one, as check=[another sample]"
        )
    cases.try_each(others.list_unusual())

    # Tracing takes a size of 1 for a special case, which a doubled batch avoids.
    call = doubled[0] if doubled else sample
    with live.looking_up_with(emit_lookup):
        graph = Graph(live.model, call, arguments, cases.result, list(cases[0].expected))
    leaves = list_leaves(arguments, sample.arguments)
    cases.try_each(others.list_narrower([graph.list_free_axes(leaf["name"]) for leaf, _ in leaves]))
    return graph, cases


def _check(live: _Live, cases: _Cases, predictor: Predictor, rounded: Model | None) -> None:
    """If the file's tables are `rounded`, the live model takes its rows from them too."""
    tolerances = choose_tolerances(live.model, [case.expected for case in cases])
    for case in cases:
        expected, n_ties = case.expected, case.n_ties
        if rounded is not None:
            with live.looking_up_with(partial(_look_up_in, rounded)), Ties() as ties:
                expected = flatten(cases.result, case.call.run(live.model))
            n_ties = ties.count
        given = run_folder(predictor, case.label, case.call)
        refuse_differences(case.label, given, expected, tolerances, n_ties)


def export_folder(
    model: Any,
    path: StrPath,
    sample: Any,
    check: Iterable[Any],
    exclude: Iterable[str | type],
    **file_options: Any,
) -> PredictionReport:
    if not isinstance(model, nn.Module):
        raise TypeError(f"cannot export a {type(model).__name__}: give an nn.Module")
    get_library_path()  # without the operator, fail before the work
    model = _unwrap(model)

    with replacing(path) as folder:
        live = _Live(model, list_excluded(exclude))
        graph, cases = _trace(live, Call.bind(model, sample), check)
        tables = export(_gather(live.lookups), folder / TABLES, device="cpu", **file_options).tables
        with open_file(folder / TABLES) as file:
            graph.save(folder, file.describe()["model_id"])
            predictor = open_folder(folder)
            _check(live, cases, predictor, file if any(t.largest_error for t in tables) else None)
        predicted = run_folder(predictor, cases[0].label, cases[0].call)
    outputs = report_errors(predicted, cases[0].expected)
    return PredictionReport(tables=tables, outputs=outputs, n_batches=len(cases))
