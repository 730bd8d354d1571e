"""A call's tensors and batches, as the arrays that a session takes.

A small model runs in tens of microseconds, so what does not depend on the call is done once.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import numpy as np

from .._errors import InvalidError, NotFoundError, ShapeError, UnsupportedError
from .._native import as_array, check_batch
from .._tensors import KeyedJaggedTensor, Parts, batch_parts, detached
from ._signature import PARTS, Layout

Arrays: TypeAlias = dict[str, Any]

# Adds an argument's arrays to the feeds.
Feeder: TypeAlias = Callable[[Any, Arrays], None]


def _convert(name: str, given: Any, dtype: np.dtype[Any]) -> Any:
    """Floats are rounded to the graph's type. Anything else must convert exactly."""
    array = given if type(given) is np.ndarray else np.asarray(detached(given))
    if array.dtype == dtype:
        return array
    if array.dtype.kind not in "biuf":
        raise ShapeError(f"'{name}' must hold numbers, but holds {array.dtype}")
    with np.errstate(invalid="ignore"):
        converted = array.astype(dtype)
    if dtype.kind != "f" and not np.array_equal(converted, array):
        raise ShapeError(f"'{name}' has {array.dtype} values that {dtype} cannot hold")
    return converted


def _read_batch(value: Any) -> KeyedJaggedTensor:
    if isinstance(value, KeyedJaggedTensor):
        return value
    if isinstance(value, Mapping) and not any(hasattr(b, "is_nested") for b in value.values()):
        return KeyedJaggedTensor.from_dict(value)
    return KeyedJaggedTensor._wrap(batch_parts(value))


def _arrange(name: str, keys: tuple[str, ...], batch: KeyedJaggedTensor) -> Parts:
    """With exactly the sample's keys, in their order, and with lengths."""
    if batch._parts.inverse_indices is not None:
        raise UnsupportedError(
            f"'{name}' has inverse indices, but a graph takes every sample's bag"
        )
    if batch._parts.keys != keys:
        places = {key: place for place, key in enumerate(batch)}
        if missing := [key for key in keys if key not in places]:
            raise NotFoundError(f"'{name}' lacks the feature '{missing[0]}'")
        batch = batch.permute(places[key] for key in keys)
    parts = batch._parts
    if parts.stride_per_key and len(set(parts.stride_per_key)) > 1:
        raise ShapeError(f"the features of '{name}' must all have the same number of bags")
    if parts.lengths is None:
        return batch._complete()
    check_batch(parts)  # its arrays may have been refilled, and the graph may read them first
    return parts


def _read_lengths(name: str, jagged: Any) -> Any:
    lengths, n_values = _convert(name, jagged.lengths(), np.dtype("int64")), len(jagged.values())
    if ((lengths < 0) | (lengths > n_values)).any() or lengths.sum() != n_values:
        raise ShapeError(f"the lengths of '{name}' must be counts that add up to {n_values}")
    return lengths


def _read_columns(layout: Layout, keyed: Any) -> Any:
    keys, widths = layout["keys"], layout["length_per_key"]
    if list(keyed.keys()) != keys or list(keyed.length_per_key()) != widths:
        raise ShapeError(f"'{layout['name']}' must have the keys {keys}, of the widths {widths}")
    return keyed.values()


def _make_bags_feeder(layout: Layout, dtypes: Mapping[str, Any]) -> Feeder:
    name, keys, is_batch = layout["name"], tuple(layout.get("keys", ())), layout["kind"] == "batch"
    names = [f"{name}.{part}" for part in PARTS]
    used = [(place, key, dtypes[key]) for place, key in enumerate(names) if key in dtypes]
    matrix = names[1] if is_batch and names[1] in dtypes else None
    refused = {False: names[2] in dtypes, True: not layout["is_weighted"]}

    def feed(leaf: Any, feeds: Arrays) -> None:
        if is_batch:
            parts = _arrange(name, keys, _read_batch(leaf))
            given = (parts.values, parts.lengths, parts.weights)
        else:
            weights = getattr(leaf, "weights_or_none", lambda: None)()
            given = (leaf.values(), _read_lengths(name, leaf), weights)
        if refused[has_weights := given[2] is not None]:
            had = "had no" if has_weights else "had"
            raise InvalidError(f"'{name}' {had} weights at export, and must be given the same way")

        for place, key, dtype in used:
            array = given[place]
            if is_batch and type(array) is not np.ndarray:
                array = as_array(array, key)  # it may have nothing but DLPack
            feeds[key] = _convert(key, array, dtype)
        if matrix:
            feeds[matrix] = feeds[matrix].reshape(len(keys), -1)

    return feed


def make_feeder(layout: Layout, dtypes: Mapping[str, Any]) -> Feeder:
    """For a leaf of the arguments. `dtypes` are those of the graph's inputs."""
    if layout["kind"] in ("batch", "jagged"):
        return _make_bags_feeder(layout, dtypes)
    name, is_keyed = layout["name"], layout["kind"] == "keyed"

    def feed(leaf: Any, feeds: Arrays) -> None:
        feeds[name] = _convert(
            name, _read_columns(layout, leaf) if is_keyed else leaf, dtypes[name]
        )

    return feed
