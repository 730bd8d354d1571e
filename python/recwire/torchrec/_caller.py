"""Calling a model with a sample, which may lack its dense features or be for a mere container."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import nn
from torchrec import KeyedJaggedTensor
from torchrec.modules.feature_processor import PositionWeightedProcessor
from torchrec.sparse.tensor_dict import maybe_td_to_kjt

from .._errors import InvalidError
from ._bags import read_batch
from ._discover import unwrap
from ._given import is_batch
from ._judge import Judge
from ._plain import PLAIN, call_plain, name_feature


def has_forward(module: nn.Module) -> bool:
    """A container has none, and its parts are then called one by one."""
    module = unwrap(module)
    return type(module).forward is not nn.Module.forward or "forward" in vars(module)


@dataclass(frozen=True)
class Caller:
    paths: Mapping[nn.Module, str]
    judges: Mapping[str, Judge]
    has_seen_enough: Callable[[], bool]
    """Whether a forward that failed on made-up dense features had first shown all that matters."""

    def run(self, root: nn.Module, sample: Any) -> None:
        if isinstance(sample, tuple) and not hasattr(sample, "_fields"):
            if has_forward(root) or not all(map(is_batch, sample)):
                root(*sample)
            else:
                self._run_on_batches(root, sample)
        elif isinstance(sample, dict):
            root(**sample)
        elif is_batch(sample):
            self._run_on_batches(root, [sample])
        else:
            root(sample)

    def _run_on_batches(self, module: nn.Module, batches: Sequence[Any]) -> None:
        paths = [
            p for m in module.modules() if (p := self.paths.get(m)) is not None and p in self.judges
        ]
        if not paths:
            return
        if not has_forward(module):
            self._refuse_processors(module)
            for child in module.children():
                self._run_on_batches(child, batches)
            return

        wanted = {feature.name for path in paths for feature in self.judges[path].features}
        batch = max(batches, key=lambda batch: len(wanted.intersection(batch.keys())))
        if isinstance(unwrap(module), PLAIN):
            if wanted.issubset(batch.keys()):
                self._call_plain(paths[0], unwrap(module), maybe_td_to_kjt(batch))
        elif (n_arguments := _count_arguments(module)) <= 1:
            module(batch)
        else:
            self._run_with_zeros(module, batch, n_arguments)

    def _refuse_processors(self, container: nn.Module) -> None:
        for module in map(unwrap, container.children()):
            if isinstance(module, PositionWeightedProcessor) and (path := self.paths.get(module)):
                raise InvalidError(
                    f"the {type(container).__name__} has no forward to show what '{path}' feeds. "
                    f"Leave out sample=, and give inputs={{'<path of an EBC>': {[path]}}}"
                )

    def _call_plain(self, path: str, table: nn.Module, batch: KeyedJaggedTensor) -> None:
        bags = read_batch(batch, [name_feature(path)])[name_feature(path)]
        takes_weights = getattr(table, "mode", None) == "sum"
        call_plain(table, bags if takes_weights else replace(bags, weights=None), batch.device())

    def _run_with_zeros(self, module: nn.Module, batch: Any, n_arguments: int) -> None:
        """For a forward that also takes dense features, as DLRM's does."""
        failure = None
        for arguments in _fill_arguments(module, batch, n_arguments):
            try:
                module(*arguments)
            except Exception as error:  # the user's code may raise anything
                failure = error
            else:
                return
            if self.has_seen_enough():
                return
        raise InvalidError(
            f"the forward of the {type(module).__name__} needs more than a batch, so give sample= "
            "a tuple of all its arguments"
        ) from failure


def _count_arguments(module: nn.Module) -> int:
    parameters = inspect.signature(unwrap(module).forward).parameters.values()
    return sum(p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD for p in parameters)


def _fill_arguments(module: nn.Module, batch: Any, n_arguments: int) -> Iterator[list[Any]]:
    """`batch` in each place, among zeros that are as wide as one of the dense layers takes."""
    kjt = maybe_td_to_kjt(batch)
    layers = [layer for layer in module.modules() if hasattr(layer, "in_features")]
    kinds = [(layer.in_features, any(p.is_meta for p in layer.parameters())) for layer in layers]
    for width, is_meta in dict.fromkeys([*kinds, (1, False)]):
        zeros = torch.zeros(kjt.stride(), width, device="meta" if is_meta else kjt.device())
        for place in reversed(range(n_arguments)):
            yield [batch if i == place else zeros for i in range(n_arguments)]
