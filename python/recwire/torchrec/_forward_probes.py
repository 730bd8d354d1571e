"""Following a forward on batches of export's own, to find a change that spares a user's sample."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

from torch import nn
from torchrec import EmbeddingCollection, KeyedJaggedTensor
from torchrec.quant import embedding_modules as quant
from torchrec.sparse.tensor_dict import maybe_td_to_kjt

from .._errors import UnsupportedError
from ._bags import Feature, make_probe, merge_features, read_batch, to_kjt
from ._caller import has_forward
from ._configs import list_tables
from ._given import map_arguments
from ._judge import Judge
from ._plain import PLAIN, name_feature, spread_ids
from ._sample import Trace, get_input

_LONG_BAG = 257  # the dense layers may pad every bag to this
_HUGE_BAG = 16_385  # no sequence this long is let through to them
_HEAVY = 1024  # a factor for weights, which a forward may cap

# These keep the work in proportion to the model, however many parts it has.
_MOST_HUGE_PROBES = 16
_MOST_OTHER_MODULES = 32  # whose features a part is given beside its own

_COLLECTIVE = ("torch.nn.parallel.distributed", "torch.distributed.fsdp")

Follow = Callable[[Sequence[Feature], int, int], None]
"""Follows a forward on these features, with this length of first bag and factor for weights."""


def vary_sample(trace: Trace, root: nn.Module, judges: Mapping[str, Judge], sample: Any) -> None:
    """Puts a probe in the place of each batch in `sample`, which `trace` has just followed."""
    tables = [(m, p) for m, p in trace.paths.items() if isinstance(m, PLAIN)]
    sample = spread_ids(sample, [(m, trace.taken[p][name_feature(p)]) for m, p in tables])

    def follow(features: Sequence[Feature], first_length: int, factor: int) -> None:
        with _only_refusals():
            swap = partial(_swap_in_probe, features, first_length, factor)
            trace.follow(root, map_arguments(swap, sample))

    _follow_extremes(root, merge_features(judge.features for judge in judges.values()), follow)


def probe_forward(trace: Trace, module: nn.Module, judges: Mapping[str, Judge]) -> None:
    """Follows the forward of `module` if it takes a batch, or else those of its parts."""
    paths = [p for m in module.modules() if (p := trace.paths.get(m)) is not None and p in judges]
    if not paths or module in trace.paths:
        return
    unseen = set(paths)

    def follow(features: Sequence[Feature], first: int, factor: int, *others: int) -> None:
        with (
            _only_refusals(". If it leaves real batches alone, show that with sample="),
            _stopping_before_harm(module),
        ):
            trace.follow(module, to_kjt(make_probe(features, (first, *others), factor)))
        unseen.difference_update(trace.taken)

    if has_forward(module):
        readers = dict.fromkeys([*islice(judges, _MOST_OTHER_MODULES), *paths])
        features = merge_features(judges[path].features for path in readers)
        follow(features, 1, 1, 0, 2, 9)
        _follow_extremes(module, features, lambda *probe: follow(*probe, 1))
    for child in module.children() if unseen else ():
        probe_forward(trace, child, judges)


def _follow_extremes(root: nn.Module, features: Sequence[Feature], follow: Follow) -> None:
    """They are tried apart, since a forward may fail on long bags."""
    follow(features, 2, _HEAVY)
    follow(features, _LONG_BAG, 1)

    # A forward is stopped at its first huge sequence, so later ones need a forward of their own.
    short: set[str] = set()
    for _ in range(_MOST_HUGE_PROBES):
        with _stopping_at_huge_sequences(root) as stopped:
            follow(
                [replace(f, max_length=1) if f.name in short else f for f in features], _HUGE_BAG, 1
            )
        if stopped <= short:
            return
        short |= stopped


def _swap_in_probe(features: Sequence[Feature], first_length: int, factor: int, value: Any) -> Any:
    if type(value) is not KeyedJaggedTensor:
        return value
    batch, is_weighted = read_batch(value), value.weights_or_none() is not None
    if len(sizes := {len(bags.lengths) for bags in batch.values()}) != 1:
        return value
    lengths = [first_length, *(i % 3 for i in range(sizes.pop() - 1))]

    # All are drawn, so that a feature which two batches hold has the same bags in both.
    probe = make_probe([replace(f, is_weighted=is_weighted) for f in features], lengths, factor)
    return to_kjt({key: probe.get(key, bags) for key, bags in batch.items()}).to(value.device())


@contextmanager
def _only_refusals(hint: str = "") -> Iterator[None]:
    """The rest of the model need not take a batch of export's own."""
    try:
        yield
    except Exception as error:  # the user's code may raise anything
        if isinstance(error, UnsupportedError):
            raise type(error)(f"on export's probe batch, {error}{hint}") from None


def _stop(*_: object) -> None:
    raise RuntimeError("this module is not for the probe")


@contextmanager
def _stopping_before_harm(root: nn.Module) -> Iterator[None]:
    """A lazy module would take its shape from the probe, and DDP or FSDP wait for other ranks."""
    with ExitStack() as hooks:
        for module in root.modules():
            is_lazy = any(map(nn.parameter.is_lazy, module.parameters(recurse=False)))
            if is_lazy or any(
                kind.__module__.startswith(_COLLECTIVE) for kind in type(module).__mro__
            ):
                hooks.enter_context(module.register_forward_pre_hook(_stop, prepend=True))
        yield


@contextmanager
def _stopping_at_huge_sequences(root: nn.Module) -> Iterator[set[str]]:
    """Attention over one could exhaust memory. Gives the features of the module that got it."""
    stopped: set[str] = set()

    def check(module: nn.Module, args: Any, kwargs: Any) -> None:
        given = get_input(args, kwargs)
        if isinstance(module, nn.Embedding):
            keys, counts = [], [given.numel()]
        else:
            keys = [key for table in list_tables(module) for key in table.feature_names]
            batch = maybe_td_to_kjt(given)
            counts = [len(batch[key].values()) for key in keys]
        if max(counts) >= _HUGE_BAG:
            stopped.update(keys)
            _stop()

    with ExitStack() as hooks:
        for module in root.modules():
            if isinstance(module, nn.Embedding | EmbeddingCollection | quant.EmbeddingCollection):
                hooks.enter_context(module.register_forward_pre_hook(check, with_kwargs=True))
        yield stopped
