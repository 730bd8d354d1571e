"""Which columns of an Arrow table make a batch. The extension reads them."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from . import _native
from ._bags import Feature, check_weighted_keys
from ._errors import InvalidError, NotFoundError

_NO_COLUMN = -1


def _list_index_columns(metadata: Mapping[bytes, bytes]) -> list[str]:
    """pandas hands its index over as columns, and a plain range of rows as a dict."""
    index = json.loads(metadata.get(b"pandas", b"{}")).get("index_columns", [])
    return [name for name in index if isinstance(name, str)]


def read_arrow(table: Any, keys: Sequence[str] | None, weights: Mapping[str, str]) -> list[Feature]:
    if not hasattr(table, "__arrow_c_stream__"):
        raise TypeError(f"a table has __arrow_c_stream__, which this {type(table).__name__} lacks")
    if not isinstance(weights, Mapping) or not all(isinstance(n, str) for n in weights.values()):
        raise TypeError("weights is a dict that gives, by key, the name of a column")

    def choose(names: list[str], metadata: dict[bytes, bytes]) -> list[tuple[int, int]]:
        places, counts = {name: place for place, name in enumerate(names)}, Counter(names)

        def find(name: str) -> int:
            if counts[name] > 1:
                raise InvalidError(f"the table has {counts[name]} columns named {name!r}")
            if name not in places:
                raise NotFoundError(f"the table has no column {name!r}")
            return places[name]

        chosen = keys
        if chosen is None:
            others = {*weights.values(), *_list_index_columns(metadata)}
            chosen = [name for name in names if name not in others]
        check_weighted_keys(weights, chosen)
        return [(find(key), find(weights[key]) if key in weights else _NO_COLUMN) for key in chosen]

    return [Feature(*each) for each in _native.read_arrow(table.__arrow_c_stream__(), choose)]
