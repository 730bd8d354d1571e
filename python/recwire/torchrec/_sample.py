"""Following a model's own forward on a sample, to see what reaches each sparse module."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from typing import Any

import torch
from torch import nn
from torchrec import KeyedJaggedTensor, KeyedTensor
from torchrec.modules.feature_processor import PositionWeightedProcessor
from torchrec.modules.regroup import KTRegroupAsDict
from torchrec.sparse.tensor_dict import maybe_td_to_kjt

from .. import _tensors
from .._errors import Error, InvalidError, UnsupportedError
from .._wiring import OR_WHOLE, explain_change, explain_plain_change
from ._bags import LONGEST_BAG, Bags, Feature, make_probe, read_batch, snapshot, to_kjt
from ._caller import Caller, has_forward
from ._given import Given, map_arguments
from ._judge import Judge, check_regroup
from ._live import undisturbed
from ._plain import PLAIN, name_feature, read_call, spread_ids, wrap_output

_LONG_BAG = 257  # the dense layers may pad every bag to this
_COLLECTIVE = ("torch.nn.parallel.distributed", "torch.distributed.fsdp")
_HEAVY = 1024  # a factor for weights, which a forward may cap

# Bag lengths and a factor for weights. They are tried apart, since a forward may fail on long bags.
_PROBES = (((1, 0, 2, 9), 1), ((1, 2), _HEAVY), ((_LONG_BAG, 1), 1), ((LONGEST_BAG,), 1))


@contextmanager
def _only_refusals(hint: str = "") -> Iterator[None]:
    """For a forward on a batch of export's own, which the rest of the model need not take."""
    try:
        yield
    except Exception as error:  # the user's code may raise anything
        if isinstance(error, UnsupportedError):
            raise type(error)(f"on export's probe batch, {error}{hint}") from None


@contextmanager
def _stopping_before_harm(root: nn.Module) -> Iterator[None]:
    """A lazy module would take its shape from the probe, and DDP or FSDP wait for other ranks."""

    def stop(*_: object) -> None:
        raise RuntimeError("this module is not for the probe")

    with ExitStack() as hooks:
        for module in root.modules():
            is_lazy = any(map(nn.parameter.is_lazy, module.parameters(recurse=False)))
            if is_lazy or any(
                kind.__module__.startswith(_COLLECTIVE) for kind in type(module).__mro__
            ):
                hooks.enter_context(module.register_forward_pre_hook(stop, prepend=True))
        yield


class Trace:
    """Calls `root`, and raises wherever a model file would give other results."""

    def __init__(
        self, root: nn.Module, found: Mapping[str, nn.Module], judges: Mapping[str, Judge]
    ) -> None:
        self.inputs: dict[str, list[str]] = {}
        """The paths of the modules that feed each regroup, and of the processor before an EBC."""
        self.is_weighted: dict[str, bool] = {}
        """Whether each nn.EmbeddingBag is called with weights."""
        self._root, self._found, self._judges = root, found, dict(judges)

    def follow_sample(self, sample: Any) -> None:
        """Follows the forward on `sample`, which must reach every module."""
        if isinstance(sample, _tensors.KeyedJaggedTensor):
            raise TypeError("the module is run on the sample, so give TorchRec's KeyedJaggedTensor")
        self._follow(self._root, sample)
        needed = self._found if has_forward(self._root) else self._judges
        if idle := [path for path in needed if path not in self._taken]:
            raise InvalidError(
                f"the sample never reaches '{idle[0]}'. To leave it out, pass exclude={idle}"
            )

    def repeat_on_probe(self, sample: Any, features: Sequence[Feature]) -> None:
        """Follows the forward again, with long bags and last rows in the sample's batches.

        That finds a change that spares the sample, such as cutting bags or clamping ids.
        """
        tables = [(path, m) for path, m in self._found.items() if isinstance(m, PLAIN)]
        sample = spread_ids(sample, [(m, self._taken[p][name_feature(p)]) for p, m in tables])
        for first_length, factor in ((_LONG_BAG, 1), (2, _HEAVY)):
            swap = partial(_swap_in_probe, features, first_length, factor)
            with _only_refusals():
                self._follow(self._root, map_arguments(swap, sample))

    def follow_probe(self, module: nn.Module, features: Sequence[Feature]) -> None:
        """Follows the forward of `module` if it takes a batch, or else those of its parts."""
        below = set(module.modules())
        paths = {path for path in self._judges if self._found[path] in below}
        if not paths or module in self._found.values():
            return
        for lengths, factor in _PROBES:
            with (
                _only_refusals(". If it leaves real batches alone, show that with sample="),
                _stopping_before_harm(module),
            ):
                self._follow(module, to_kjt(make_probe(features, lengths, factor)))
            paths -= self._taken.keys()
        if paths:
            for child in module.children():
                self.follow_probe(child, features)

    def _follow(self, root: nn.Module, sample: Any) -> None:
        self._refusal: Error | None = None
        self._running: set[str] = set()
        self._given = Given(sample)
        self._features: dict[str, Bags] = {}
        self._taken: dict[str, Any] = {}  # each module's latest batch or blocks
        self._processed: dict[str, dict[str, Bags]] = {}  # what each processor gave
        self._pooled: dict[str, torch.Tensor] = {}  # the outputs themselves, to be recognised later
        self._blocks: dict[str, dict[str, torch.Tensor]] = {}

        with undisturbed(root), ExitStack() as hooks:
            below = set(root.modules())
            for path, module in ((p, m) for p, m in self._found.items() if m in below):
                # `undisturbed` takes this away again.
                vars(module)["forward"] = partial(self._forward, path, module.forward)
                before, after = (partial(self._guard, f, path) for f in (self._enter, self._leave))
                # Outside the module's own hooks, which the probe has judged along with it.
                hooks.enter_context(
                    module.register_forward_pre_hook(before, with_kwargs=True, prepend=True)
                )
                hooks.enter_context(module.register_forward_hook(after, with_kwargs=True))
            try:
                Caller(self._found, self._judges, self._has_seen_enough).run(root, sample)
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
        return self._refusal is not None or self._taken.keys() == self._found.keys()

    def _guard(self, hook: Any, *arguments: Any) -> None:
        """Keeps a refusal for later, since the model's forward might catch it."""
        try:
            if self._refusal is None:
                hook(*arguments)
        except Error as error:
            self._refusal = error

    def _enter(self, path: str, module: nn.Module, args: Any, kwargs: Any) -> None:
        self._running.add(path)
        given = args[0] if args else next(iter(kwargs.values()))
        if isinstance(module, KTRegroupAsDict):
            self._taken[path] = self._take_blocks(path, module, given)
        elif isinstance(module, PLAIN):
            self._taken[path] = self._take_plain(path, module, read_call(module, *args, **kwargs))
        elif isinstance(module, PositionWeightedProcessor):
            self._taken[path] = self._take_unprocessed(path, module, given)
        else:
            batch = maybe_td_to_kjt(given)
            self._taken[path] = self._take_bags(path, read_batch(batch))
            if self._judges[path].is_jagged:
                self._taken[path] = read_batch(batch, is_jagged=True)

    def _leave(self, path: str, module: nn.Module, _args: Any, _kwargs: Any, output: Any) -> None:
        self._running.discard(path)
        if isinstance(module, KTRegroupAsDict):
            check_regroup(path, module, self._taken[path], output)
        elif isinstance(module, PLAIN):
            ((feature, bags),) = self._taken[path].items()
            self._judges[path].compare({feature: bags}, wrap_output(module, feature, bags, output))
        elif isinstance(module, PositionWeightedProcessor):
            self._processed[path] = read_batch(output)
        else:
            output = self._judges[path].unwrap(output)
            self._judges[path].compare(self._taken[path], output)
            if isinstance(output, KeyedTensor):
                self._pooled[path], self._blocks[path] = output.values(), _copy_blocks(output)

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
                and f.name in self._taken[processor]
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
        return {feature.name: batch[feature.name] for feature in features}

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


def _swap_in_probe(features: Sequence[Feature], first_length: int, factor: int, value: Any) -> Any:
    if type(value) is not KeyedJaggedTensor or value.variable_stride_per_key() or not value.keys():
        return value
    batch, is_weighted = read_batch(value), value.weights_or_none() is not None
    lengths = [first_length, *(i % 3 for i in range(value.stride() - 1))]

    # All are drawn, so that a feature which two batches hold has the same bags in both.
    probe = make_probe([replace(f, is_weighted=is_weighted) for f in features], lengths, factor)
    return to_kjt({key: probe.get(key, bags) for key, bags in batch.items()}).to(value.device())


def _is_same(ours: torch.Tensor | None, theirs: torch.Tensor) -> bool:
    return ours is not None and torch.equal(ours.nan_to_num(), theirs.nan_to_num())


def _copy_blocks(tensor: KeyedTensor) -> dict[str, torch.Tensor]:
    return {key: snapshot(block) for key, block in tensor.to_dict().items()}
