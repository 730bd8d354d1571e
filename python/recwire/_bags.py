"""Bags as Python holds them, a list for each key, laid flat."""

from __future__ import annotations

import array
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from ._errors import InvalidError, NotFoundError, ShapeError
from ._native import Array


class Feature(NamedTuple):
    """One key's bags, as arrays."""

    key: str
    values: Any
    lengths: Any
    weights: Any


def _to_python(data: Any) -> Any:
    """An array or a scalar of any library, as Python's own lists and numbers."""
    if type(data) in (list, int, float):
        return data
    if isinstance(data, Array):
        return memoryview(data).tolist()
    if getattr(data, "is_nested", False):
        return data.unbind()
    for name in ("tolist", "to_list", "to_pylist"):
        if hasattr(data, name):
            return getattr(data, name)()
    return data


def _list_bags(data: Any, what: str) -> list[Sequence[Any] | None]:
    bags = _to_python(data)
    if not isinstance(bags, list | tuple | range):
        raise TypeError(
            f"{what} must be a list with a bag for each sample, not {type(bags).__name__}"
        )
    return [
        bag if bag is None or isinstance(bag, list | tuple | range) else (bag,)
        for bag in map(_to_python, bags)
    ]


def _flatten(bags: Iterable[Sequence[Any] | None], what: str, *kinds: type) -> list[Any]:
    """The items of all bags, each of which is None or of one of `kinds`."""
    items = [item for bag in bags if bag for item in bag]
    if set(map(type, items)) <= set(kinds):
        return items
    items = list(map(_to_python, items))
    for item in items:
        if item is not None and (isinstance(item, bool) or not isinstance(item, kinds)):
            wanted = "numbers" if float in kinds else "integers"
            raise TypeError(f"{what} must be {wanted}, but one is of type {type(item).__name__}")
    return items


def _pack_weights(
    key: str, data: Any, bags: list[Sequence[Any] | None], ids: list[int | None]
) -> array.array[float]:
    what = f"the weights of {key!r}"
    weight_bags = _list_bags(data, what)
    if len(weight_bags) != len(bags):
        raise ShapeError(f"{key!r} has {len(bags)} bags of ids, but {len(weight_bags)} of weights")
    for row, (bag, weight_bag) in enumerate(zip(bags, weight_bags, strict=True)):
        if bag is None:
            weight_bags[row] = None
        elif len(bag) != (n_weights := len(weight_bag or ())):
            raise ShapeError(f"bag {row} of {key!r} has {len(bag)} ids, but {n_weights} weights")

    given = zip(ids, _flatten(weight_bags, what, float, int), strict=True)
    try:
        weights = array.array("f", [weight for id_, weight in given if id_ is not None])
    except (TypeError, OverflowError):
        weights = None
    if weights is None or not all(map(math.isfinite, weights)):
        raise InvalidError(f"one of {what} is None, or is not finite as a float32")
    return weights


def _read_feature(key: str, data: Any, weights: Any) -> Feature:
    what = f"the ids of {key!r}"
    bags = _list_bags(data, what)
    ids = _flatten(bags, what, int)
    try:
        values = array.array("q", [id_ for id_ in ids if id_ is not None])
    except OverflowError:
        raise InvalidError(f"one of {what} does not fit in an int64") from None

    if len(values) == len(ids):
        lengths = [len(bag or ()) for bag in bags]
    else:
        rest = iter(ids)
        lengths = [sum(next(rest) is not None for _ in bag or ()) for bag in bags]
    packed = None if weights is None else _pack_weights(key, weights, bags, ids)
    return Feature(key, values, array.array("q", lengths), packed)


def check_weighted_keys(weights: Mapping[str, Any], keys: Iterable[str]) -> None:
    if not isinstance(weights, Mapping):
        raise TypeError(f"weights is a dict by key, not {type(weights).__name__}")
    known = set(keys)
    for key in weights:
        if key not in known:
            raise NotFoundError(f"there are weights for {key!r}, which is not one of the keys")


def read_dict(bags: Mapping[str, Any], weights: Mapping[str, Any]) -> list[Feature]:
    if not isinstance(bags, Mapping):
        raise TypeError(f"the bags are a dict by key, not {type(bags).__name__}")
    check_weighted_keys(weights, bags.keys())
    features = [_read_feature(key, data, weights.get(key)) for key, data in bags.items()]
    for feature in features:
        if len(feature.lengths) != len(features[0].lengths):
            raise ShapeError(
                f"{feature.key!r} has {len(feature.lengths)} bags, but {features[0].key!r} has "
                f"{len(features[0].lengths)}: each key needs one for every sample"
            )
    return features
