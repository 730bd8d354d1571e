"""A model's arguments and result, as the named arrays that a graph takes and gives.

A layout is a tree of JSON objects, which docs/predictions.md describes. Nothing here needs PyTorch.
"""

from __future__ import annotations

from collections import namedtuple
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, TypeAlias

from .._errors import InvalidError
from .._native import as_array
from .._tensors import JaggedTensor, KeyedJaggedTensor, KeyedTensor

Layout: TypeAlias = dict[str, Any]

METADATA_KEY = "recwire.signature"
VERSION = 1
PARTS = ("values", "lengths", "weights")


def list_layouts(layout: Layout) -> Iterator[Layout]:
    """Those of the tensors and batches."""
    if (items := layout.get("items")) is not None:
        for item in items.values() if isinstance(items, Mapping) else items:
            yield from list_layouts(item)
    elif layout["kind"] not in ("constant", "unused"):
        yield layout


def list_leaves(layout: Layout, value: Any) -> Iterator[tuple[Layout, Any]]:
    """The tensors and batches in `value`, once it is known to be laid out as the sample was."""
    kind, name = layout["kind"], layout["name"]
    if kind == "constant":
        if type(value) not in (type(layout["value"]), int, float) or value != layout["value"]:
            raise InvalidError(f"'{name}' was {layout['value']!r} at export, and cannot change")
    elif kind in ("list", "tuple"):
        if not isinstance(value, list | tuple) or len(value) != len(layout["items"]):
            raise TypeError(f"'{name}' must be a list or a tuple of {len(layout['items'])}")
        for item, member in zip(layout["items"], value, strict=True):
            yield from list_leaves(item, member)
    elif kind in ("dict", "object"):
        for key, item in layout["items"].items():
            yield from _list_member(item, value, key)
    elif kind != "unused":
        yield layout, value


def _list_member(layout: Layout, owner: Any, key: str) -> Iterator[tuple[Layout, Any]]:
    """A dict may stand for an object, whose class may need PyTorch."""
    is_mapping = isinstance(owner, Mapping)
    if key in owner if is_mapping else hasattr(owner, key):
        yield from list_leaves(layout, owner[key] if is_mapping else getattr(owner, key))
    elif layout["kind"] not in ("unused", "constant"):
        raise TypeError(f"the model needs '{layout['name']}'")


def name_arrays(layout: Layout, leaf: Any) -> dict[str, Any]:
    """A leaf's arrays, by their names in the graph. Lengths are flat."""
    name = layout["name"]
    if layout["kind"] in ("tensor", "keyed"):
        return {name: leaf if layout["kind"] == "tensor" else leaf.values()}
    arrays = {f"{name}.values": leaf.values(), f"{name}.lengths": leaf.lengths()}
    if layout["is_weighted"]:
        arrays[f"{name}.weights"] = leaf.weights_or_none()
    return arrays


def flatten(layout: Layout, value: Any) -> dict[str, Any]:
    """For a value that a live or a traced model gave."""
    return {k: v for pair in list_leaves(layout, value) for k, v in name_arrays(*pair).items()}


def rebuild(layout: Layout, arrays: Mapping[str, Any]) -> Any:
    """The model's result, out of the graph's outputs."""
    kind, name = layout["kind"], layout["name"]
    if kind == "tensor":
        return arrays[name]
    if kind == "constant":
        return layout["value"]
    if kind == "keyed":
        return KeyedTensor(layout["keys"], layout["length_per_key"], arrays[name])
    if kind in ("batch", "jagged"):
        values, lengths = arrays[f"{name}.values"], arrays[f"{name}.lengths"].astype("int64")
        if kind == "jagged":
            return JaggedTensor._wrap(as_array(values, name), as_array(lengths, name))
        return KeyedJaggedTensor(layout["keys"], values, arrays.get(f"{name}.weights"), lengths)
    if kind in ("list", "tuple"):
        return (list if kind == "list" else tuple)(rebuild(i, arrays) for i in layout["items"])
    members = {key: rebuild(item, arrays) for key, item in layout["items"].items()}
    return members if kind == "dict" else make_record(tuple(members), *members.values())


@cache
def _define_record(fields: tuple[str, ...]) -> Any:
    def reduce(record: Any) -> tuple[Any, ...]:
        return make_record, (fields, *record)

    base = namedtuple("base", fields, rename=True)  # type: ignore[misc]
    return type("Prediction", (base,), {"__slots__": (), "__reduce__": reduce})


def make_record(fields: tuple[str, ...], *values: Any) -> Any:
    """A named tuple, in place of a class that the user's training code defines."""
    return _define_record(fields)(*values)
