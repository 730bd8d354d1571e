"""Following a model's own forward on a sample, to see what reaches each sparse module."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import replace
from functools import partial
from typing import Any

import torch
from torch import nn
from torchrec import KeyedTensor
from torchrec.modules.feature_processor import PositionWeightedProcessor
from torchrec.modules.regroup import KTRegroupAsDict
from torchrec.sparse.tensor_dict import maybe_td_to_kjt

from .. import _tensors
from .._errors import Error, InvalidError, UnsupportedError
from .._wiring import OR_WHOLE, explain_change, explain_plain_change
from ._bags import Bags, read_batch, snapshot
from ._caller import Caller, has_forward
from ._given import Given
from ._judge import Judge
from ._live import undisturbed
from ._plain import PLAIN, name_feature, read_call, wrap_output
from ._regroups import check_regroup


def get_input(args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    """The first argument of a call, as a hook sees it."""
    return args[0] if args else next(iter(kwargs.values()))


class Trace:
    """Calls `root`, and raises wherever a model file would give other results."""

    def __init__(
        self, root: nn.Module, found: Mapping[str, nn.Module], judges: Mapping[str, Judge]
    ) -> None:
        self.inputs: dict[str, list[str]] = {}
        """The paths of the modules that feed each regroup, and of the processor before an EBC."""
        self.is_weighted: dict[str, bool] = {}
        """Whether each nn.EmbeddingBag is called with weights."""
        self.taken: dict[str, Any] = {}
        """The last batch or blocks of each module that the latest forward reached."""
        self.paths = {module: path for path, module in found.items()}
        self._root, self._found, self._judges = root, found, dict(judges)

    def follow_sample(self, sample: Any) -> None:
        """Follows the forward on `sample`, which must reach every module."""
        if isinstance(sample, _tensors.KeyedJaggedTensor):
            raise TypeError("the module is run on the sample, so give TorchRec's KeyedJaggedTensor")
        self.follow(self._root, sample, judges_outputs=True)
        needed = self._found if has_forward(self._root) else self._judges
        if idle := [path for path in needed if path not in self.taken]:
            raise InvalidError(
                f"the sample never reaches '{idle[0]}'. To leave it out, pass exclude={idle}"
            )

    def follow(self, root: nn.Module, sample: Any, judges_outputs: bool = False) -> None:
        """Follows one forward of the model, or of a part of it."""
        self._judges_outputs = judges_outputs
        self._refusal: Error | None = None
        self._running: set[str] = set()
        self._given = Given(sample)
        self._features: dict[str, Bags] = {}
        self.taken = {}
        self._processed: dict[str, dict[str, Bags]] = {}  # what each processor gave
        self._pooled: dict[str, torch.Tensor] = {}  # the outputs themselves, to be recognised later
        self._blocks: dict[str, dict[str, torch.Tensor]] = {}

        with undisturbed(root), ExitStack() as hooks:
            for path, module in ((self.paths[m], m) for m in root.modules() if m in self.paths):
                # `undisturbed` takes this away again.
                vars(module)["forward"] = partial(self._forward, path, module.forward)
                before, after = (partial(self._guard, f, path) for f in (self._enter, self._leave))
                # Outside the module's own hooks, which the probe has judged along with it.
                hooks.enter_context(
                    module.register_forward_pre_hook(before, with_kwargs=True, prepend=True)
                )
                hooks.enter_context(module.register_forward_hook(after, with_kwargs=True))
            try:
                Caller(self.paths, self._judges, self._has_seen_enough).run(root, sample)
            finally:
                if self._refusal is not None:
                    raise self._refusal

    def _forward(self, path: str, forward: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        if path not in self._running:  # the model called forward() itself, which runs no hooks
            self._running.add(path)
            return self._found[path](*args, **kwargs)
        judge = self._judges.get(path)
        with judge.pooling if judge is not None and judge.has_stand_ins else nullcontext():
            return forward(*args, **kwargs)

    def _has_seen_enough(self) -> bool:
        return self._refusal is not None or self.taken.keys() == self._found.keys()

    def _guard(self, hook: Any, *arguments: Any) -> None:
        """Keeps a refusal for later, since the model's forward might catch it."""
        try:
            if self._refusal is None:
                hook(*arguments)
        except Error as error:
            self._refusal = error

    def _enter(self, path: str, module: nn.Module, args: Any, kwargs: Any) -> None:
        self._running.add(path)
        given = get_input(args, kwargs)
        if isinstance(module, KTRegroupAsDict):
            self.taken[path] = self._take_blocks(path, module, given)
        elif isinstance(module, PLAIN):
            self.taken[path] = self._take_plain(path, module, read_call(module, *args, **kwargs))
        elif isinstance(module, PositionWeightedProcessor):
            self.taken[path] = self._take_unprocessed(path, module, given)
        else:
            batch = maybe_td_to_kjt(given)
            keys = [feature.name for feature in self._judges[path].features]
            self.taken[path] = self._take_bags(path, read_batch(batch, keys))
            if self._judges[path].is_jagged:
                self.taken[path] = read_batch(batch, keys, is_jagged=True)

    def _leave(self, path: str, module: nn.Module, _args: Any, _kwargs: Any, output: Any) -> None:
        self._running.discard(path)
        if isinstance(module, KTRegroupAsDict):
            check_regroup(path, module, self.taken[path], output)
        elif isinstance(module, PositionWeightedProcessor):
            self._processed[path] = read_batch(output)
        else:
            self._leave_lookup(path, module, self._judges[path].unwrap(output))

    def _leave_lookup(self, path: str, module: nn.Module, output: Any) -> None:
        if isinstance(output, KeyedTensor):
            self._pooled[path], self._blocks[path] = output.values(), _copy_blocks(output)
        if self._judges_outputs:
            if isinstance(module, PLAIN):
                ((feature, bags),) = self.taken[path].items()
                output = wrap_output(module, feature, bags, output)
            self._judges[path].compare(self.taken[path], output)

    def _take_plain(self, path: str, table: nn.Module, bags: Bags) -> dict[str, Bags]:
        """It may be called several times, since no other module reads its feature."""
        if part := self._given.find_plain_change(bags, self._judges[path].is_jagged):
            raise UnsupportedError(
                f"'{path}' gets other {part} than the model was given. {explain_plain_change(path)}"
            )
        if isinstance(table, nn.EmbeddingBag):
            # Weights of 1 then stand for a call that has none.
            is_weighted = bags.weights is not None or self.is_weighted.get(path, False)
            if self.is_weighted.get(path) != is_weighted:
                self.is_weighted[path] = is_weighted
                self._judges[path] = Judge(path, table, True, is_weighted=is_weighted)
            if is_weighted and bags.weights is None:
                bags = replace(bags, weights=torch.ones(len(bags.ids)))
        return {name_feature(path): bags}

    def _take_unprocessed(self, path: str, processor: nn.Module, batch: Any) -> dict[str, Bags]:
        taken = {k: b for k, b in read_batch(batch).items() if k in processor.max_feature_lengths}
        if any(bags.weights is not None for bags in taken.values()):
            raise InvalidError(
                f"'{path}' gets a batch with weights, which it reads as positions. A model file "
                "counts positions itself, so give the processor a batch without weights"
            )
        return taken

    def _find_processor(self, path: str, batch: Mapping[str, Bags]) -> list[str]:
        """The one whose weights the module gets, if any. It must be the same in every call."""
        features = self._judges[path].features
        found = [
            processor
            for processor, gave in self._processed.items()
            if all(
                f.is_weighted
                and f.name in self.taken[processor]
                and f.name in gave
                and batch[f.name].find_difference(gave[f.name]) is None
                for f in features
            )
        ]
        if len(found) > 1:
            raise InvalidError(
                f"'{path}' gets weights that each of {found} gives, so the sample cannot show "
                f"which feeds it. Leave out sample=, and say which with inputs={{'{path}': [...]}}"
            )
        if self.inputs.setdefault(path, found) != found:
            raise UnsupportedError(
                f"'{path}' is called both with and without the weights of a processor. "
                f"{explain_change(path, is_regroup=False)}"
            )
        return found

    def _take_bags(self, path: str, batch: Mapping[str, Bags]) -> dict[str, Bags]:
        features = self._judges[path].features
        is_processed = bool(self._find_processor(path, batch))
        for feature, is_weighted in (
            (f.name, f.is_weighted and not is_processed) for f in features
        ):
            bags = batch[feature] if is_weighted else replace(batch[feature], weights=None)
            if part := self._given.find_change(feature, bags):
                raise UnsupportedError(
                    f"'{path}' gets other {part} for the feature '{feature}' than the model was "
                    f"given. {explain_change(path, is_regroup=False)}"
                )
            earlier = self._features.setdefault(feature, bags)
            if bags.find_difference(earlier) and earlier.find_difference(bags):
                raise UnsupportedError(
                    f"'{path}' gets other bags of the feature '{feature}' than an earlier call "
                    "did, but one batch feeds every module of a recwire model. Export that module "
                    f"alone, as model.get_submodule('{path}'), and run it for each batch, "
                    f"{OR_WHOLE}"
                )
            if is_weighted:
                self._features[feature] = bags
        return dict(batch)

    def _take_blocks(
        self, path: str, regroup: nn.Module, tensors: Sequence[KeyedTensor]
    ) -> dict[str, torch.Tensor]:
        wanted = {key for group in regroup._groups for key in group}
        sources: list[str] = []
        taken: dict[str, torch.Tensor] = {}
        for tensor in tensors:
            if blocks := {key: b for key, b in _copy_blocks(tensor).items() if key in wanted}:
                sources += self._find_sources(path, tensor, blocks)
                taken |= blocks
            else:
                sources += [p for p, values in self._pooled.items() if values is tensor.values()]
        sources = list(dict.fromkeys(sources))
        if set(self.inputs.setdefault(path, sources)) != set(sources):
            raise UnsupportedError(
                f"the regroup '{path}' is called on {self.inputs[path]} and also on {sources}. "
                f"Pass exclude={[path]}, and regroup the file's outputs with recwire.regroup"
            )
        return taken

    def _find_sources(
        self, path: str, tensor: KeyedTensor, blocks: Mapping[str, torch.Tensor]
    ) -> Iterator[str]:
        """For each block, the module that gave it, or else the only one that gave an equal."""
        for key, block in blocks.items():
            equals = [p for p, gave in self._blocks.items() if _is_same(gave.get(key), block)]
            equals = [p for p in equals if self._pooled[p] is tensor.values()] or equals
            if len(equals) != 1:
                raise UnsupportedError(
                    f"the regroup '{path}' takes '{key}' from a tensor that no exported module "
                    f"gave, or that was changed on its way. {explain_change(path, is_regroup=True)}"
                )
            yield equals[0]


def _is_same(ours: torch.Tensor | None, theirs: torch.Tensor) -> bool:
    return ours is not None and torch.equal(ours.nan_to_num(), theirs.nan_to_num())


def _copy_blocks(tensor: KeyedTensor) -> dict[str, torch.Tensor]:
    return {key: snapshot(block) for key, block in tensor.to_dict().items()}
