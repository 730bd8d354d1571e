"""TorchRec's KeyedJaggedTensor, KeyedTensor and JaggedTensor, over the arrays of any library."""

from __future__ import annotations

import array
import itertools
import operator
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from . import _native
from ._arrow import read_arrow
from ._bags import Feature, read_dict
from ._native import Array

if TYPE_CHECKING:
    from ._native import _Columns, _Parts

# Anything with a buffer or __dlpack__, which is used in place; or a list, which is converted.
ArrayLike: TypeAlias = Any
_LISTS = (list, tuple, range)


def detached(data: ArrayLike) -> Any:
    """PyTorch lends no tensor that needs a gradient."""
    return data.detach() if getattr(data, "requires_grad", False) else data


def lendable(data: ArrayLike, what: str, typecode: str = "q") -> Any:
    """`data` in a form that the extension can borrow. A list becomes an array of `typecode`."""
    if data is None:
        return None
    if not isinstance(data, _LISTS):
        return detached(data)
    try:
        is_matrix = data and isinstance(data[0], list | tuple)
        return _matrix(data, typecode) if is_matrix else array.array(typecode, data)
    except (TypeError, ValueError, OverflowError) as error:
        raise type(error)(f"{what}: {error}") from None


def _matrix(rows: Sequence[Any], typecode: str) -> Any:
    width = len(rows[0])
    if width == 0 or any(len(row) != width for row in rows):
        raise ValueError("the rows of a matrix must be equally long, and not empty")
    flat = array.array(typecode, [value for row in rows for value in row])
    view: Any = memoryview(flat).cast("B")
    return view.cast(typecode, [len(rows), width])


def as_keys(keys: Iterable[str], what: str = "keys") -> tuple[str, ...]:
    if isinstance(keys, str):
        raise TypeError(f"{what} are a list of strings, not the one string {keys!r}")
    return tuple(keys)


class Parts(NamedTuple):
    """A batch, as the extension takes and gives it."""

    keys: tuple[str, ...]
    values: Any
    lengths: Any
    offsets: Any
    weights: Any
    stride_per_key: tuple[int, ...] | None
    inverse_keys: tuple[str, ...]
    inverse_indices: Any


class KeyedJaggedTensor:
    """Bags of ids for several keys. Bags are key-major: all of the first key's come first.

    The arrays are kept, and a list is converted. A call copies only an array whose type or layout
    it cannot read. They may be refilled between calls, but not during one. Nothing else about it
    changes, so threads may share it. A view keeps the memory that it shares alive.

    Making or using one raises ShapeError or InvalidError if the arrays do not fit one another, and
    DeviceError if one is on a GPU.
    """

    __slots__ = ("_parts",)
    _parts: Parts

    def __init__(
        self,
        keys: Iterable[str],
        values: ArrayLike,
        weights: ArrayLike | None = None,
        lengths: ArrayLike | None = None,
        offsets: ArrayLike | None = None,
        *,
        stride_per_key_per_rank: Iterable[Iterable[int]] | None = None,
        inverse_indices: tuple[Iterable[str], ArrayLike] | None = None,
    ) -> None:
        strides = stride_per_key_per_rank
        inverse_keys, inverse = inverse_indices or ((), None)
        self._parts = Parts(
            as_keys(keys),
            lendable(values, "values"),
            lendable(lengths, "lengths"),
            lendable(offsets, "offsets"),
            lendable(weights, "weights", "f"),
            None if strides is None else tuple(sum(ranks) for ranks in strides),
            as_keys(inverse_keys),
            lendable(inverse, "inverse_indices"),
        )
        _native.check_batch(self._parts)

    @classmethod
    def _wrap(cls, parts: _Parts) -> KeyedJaggedTensor:
        self = cls.__new__(cls)
        self._parts = Parts(*parts)
        return self

    @classmethod
    def _join(cls, features: list[Feature]) -> KeyedJaggedTensor:
        if not features:
            raise ValueError("a batch needs at least one key")
        parts = (
            Parts((key,), values, lengths, None, weights, None, (), None)
            for key, values, lengths, weights in features
        )
        return cls._wrap(_native.join_batches(*parts))

    @classmethod
    def from_dict(
        cls, bags: Mapping[str, Any], weights: Mapping[str, Any] | None = None
    ) -> KeyedJaggedTensor:
        """A copy of `{key: [a bag for each sample]}`, with int64 ids.

        A bag is a list, a tuple or an array of ids. A plain id is a bag of one. None is an empty
        bag, and within a bag it is left out. `weights` has the same shape, for some or all of the
        keys. They are rounded to float32, and the other keys get weights of 1.

        Raises these, each of which names the key:
            TypeError: an id is a float, a bool or anything else but an integer.
            InvalidError: an id is outside int64, or its weight is None or not finite.
            ShapeError: keys differ in their number of bags, or weights do not match their ids.
            NotFoundError: `weights` has a key that `bags` lacks.
        """
        return cls._join(read_dict(bags, {} if weights is None else weights))

    @classmethod
    def from_arrow(
        cls, table: Any, keys: Iterable[str] | None = None, weights: Mapping[str, str] | None = None
    ) -> KeyedJaggedTensor:
        """A copy of a table that has `__arrow_c_stream__`, with a sample for each row.

        pyarrow, polars and pandas give such tables. A reader is read to its end, without the GIL.
        Cells and nulls are taken as `from_dict` takes bags and None. A float is an id if it is
        whole and cannot have been rounded, and NaN is a null.

        `keys` names the columns of ids. By default those are all but the weights and a pandas
        index. `weights` names, by key, the column that has its weights.

        Raises these, each of which names the column:
            NotFoundError: there is no such column.
            ShapeError: it holds neither numbers nor lists of them, or weights do not match ids.
            InvalidError: a value is no int64 id, or its weight is null or not finite.
            MalformedError: its offsets or indices are out of range.
        A reader's own failure is a FileError, an OutOfMemoryError or an InvalidError.
        """
        chosen = None if keys is None else as_keys(keys)
        return cls._join(read_arrow(table, chosen, {} if weights is None else weights))

    def _complete(self) -> Parts:
        return Parts(*_native.complete_batch(self._parts))

    def keys(self) -> list[str]:
        """The features' names, in order."""
        return list(self._parts.keys)

    def values(self) -> Array:
        """A view of the ids."""
        return _native.as_array(self._parts.values, "values")

    def lengths(self) -> Array:
        """How many ids each bag has: a view if they were given, and else computed."""
        return _native.as_array(self._complete().lengths, "lengths")

    def offsets(self) -> Array:
        """Where each bag starts, and the last ends: a view if given, and else computed."""
        return _native.as_array(self._complete().offsets, "offsets")

    def weights_or_none(self) -> Array | None:
        """A view of the ids' weights."""
        weights = self._parts.weights
        return None if weights is None else _native.as_array(weights, "weights")

    def inverse_indices_or_none(self) -> tuple[list[str], Array] | None:
        """Their keys, and a view of the matrix that takes each sample to its bag."""
        keys, rows = self._parts.inverse_keys, self._parts.inverse_indices
        return None if rows is None else (list(keys), _native.as_array(rows, "inverse_indices"))

    def stride(self) -> int:
        """The batch size: how many rows forward gives."""
        return _native.get_batch_size(self._parts)

    def stride_per_key(self) -> list[int]:
        """How many bags each key has."""
        keys, strides = self._parts.keys, self._parts.stride_per_key
        if strides is not None:
            return list(strides)
        return [self.lengths().shape[0] // len(keys)] * len(keys) if keys else []

    def __getitem__(self, key: str) -> KeyedJaggedTensor:
        """A view of one key's bags. Raises NotFoundError for an unknown key."""
        return self._wrap(_native.view_batch_key(self._parts, key))

    def __iter__(self) -> Iterator[str]:
        return iter(self._parts.keys)

    def split(self, segments: Iterable[int]) -> list[KeyedJaggedTensor]:
        """Views of so many consecutive keys each. A segment that takes every key gives `self`."""
        views = _native.split_batch(self._parts, tuple(segments))
        return [self if view is None else self._wrap(view) for view in views]

    def permute(self, indices: Iterable[int]) -> KeyedJaggedTensor:
        """A copy with the keys at `indices`, which may repeat or leave some out."""
        return self._wrap(_native.permute_batch(self._parts, tuple(indices)))

    @classmethod
    def concat(cls, batches: Iterable[Any]) -> KeyedJaggedTensor:
        """A copy with the keys of all `batches`, which are recwire's or TorchRec's."""
        return cls._wrap(_native.concat_batches(*map(batch_parts, batches)))

    def __reduce__(self) -> tuple[Any, ...]:
        # As Arrays, the parts need no other library, and a view leaves the rest of its memory out.
        parts = (
            part if part is None or isinstance(part, tuple) else _native.as_array(part, name)
            for name, part in self._parts._asdict().items()
        )
        return self._wrap, (tuple(parts),)

    def __repr__(self) -> str:
        return f"<recwire.KeyedJaggedTensor keys={self.keys()}>"


def _flatten(key: str, bags: Any) -> tuple[Any, Any]:
    """The values and lengths of a nested tensor."""
    if not getattr(bags, "is_nested", False) or bags.dim() != 2:
        raise TypeError(
            f"a batch is a KeyedJaggedTensor, or maps each key to a nested tensor of bags; "
            f"{key!r} is no such tensor, so use KeyedJaggedTensor.from_dict()"
        )
    import torch  # it made the tensor

    if bags.is_floating_point():
        raise TypeError(f"the ids of {key!r} are {bags.dtype}, not integers")
    if bags.layout == torch.jagged and bags.lengths() is None:
        offsets = bags.offsets()
        return bags.values()[offsets[0] : offsets[-1]].long(), offsets.diff()
    rows = bags.unbind()  # there may be gaps between them
    return torch.cat(rows).long(), torch.tensor([len(row) for row in rows])


def _nested_parts(batch: Mapping[str, Any]) -> _Parts:
    flat = {key: _flatten(key, bags) for key, bags in batch.items()}
    import torch  # it made the tensors

    values, lengths = zip(*flat.values(), strict=True)
    strides = tuple(map(len, lengths))
    unequal = strides if len(set(strides)) > 1 else None
    return tuple(flat), torch.cat(values), torch.cat(lengths), None, None, unequal, (), None


def batch_parts(batch: Any) -> _Parts:
    """The parts of recwire's KeyedJaggedTensor, of TorchRec's, or of a TensorDict of bags."""
    if isinstance(batch, KeyedJaggedTensor):
        return batch._parts
    if isinstance(batch, Mapping) and list(batch.keys()):
        return _nested_parts(batch)
    if not hasattr(batch, "stride_per_key"):
        raise TypeError(f"a batch is a KeyedJaggedTensor, not a {type(batch).__name__}")

    inverse_keys, inverse = batch.inverse_indices_or_none() or ((), None)
    return (
        tuple(batch.keys()),
        batch.values(),
        batch.lengths_or_none(),
        batch.offsets_or_none(),
        detached(batch.weights_or_none()),
        tuple(batch.stride_per_key()) if batch.variable_stride_per_key() else None,
        tuple(inverse_keys),
        inverse,
    )


class KeyedTensor:
    """A matrix whose blocks of columns have names. DLPack and NumPy see it as that matrix.

    `values` is kept, and not copied; a list is converted. Threads may share it, and a view keeps
    its memory alive. Making one raises ShapeError if the widths do not add up to the matrix's.
    """

    __slots__ = ("_columns",)
    _columns: _Columns

    def __init__(
        self, keys: Iterable[str], length_per_key: Iterable[int], values: ArrayLike
    ) -> None:
        self._columns = (as_keys(keys), tuple(length_per_key), lendable(values, "values", "f"))
        _native.view_columns(self._columns, None)

    @classmethod
    def _wrap(cls, columns: _Columns) -> KeyedTensor:
        self = cls.__new__(cls)
        self._columns = columns
        return self

    def keys(self) -> list[str]:
        """The blocks' names, in order."""
        return list(self._columns[0])

    def length_per_key(self) -> list[int]:
        """The blocks' widths."""
        return list(self._columns[1])

    def values(self) -> Array:
        """A view of the whole matrix."""
        return _native.as_array(self._columns[2], "values")

    def __getitem__(self, key: str) -> Array:
        """A view of one key's columns. Raises NotFoundError for an unknown key."""
        return _native.view_columns(self._columns, key)

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns[0])

    def to_dict(self) -> dict[str, Array]:
        """A view of each block, by key."""
        return {key: self[key] for key in self._columns[0]}

    def __dlpack__(self, **options: Any) -> Any:
        return self.values().__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.values().__dlpack_device__()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        import numpy  # only NumPy calls this

        values = numpy.asarray(memoryview(self.values()), dtype)
        return values.copy() if copy else values

    def __reduce__(self) -> tuple[Any, ...]:
        return self._wrap, ((*self._columns[:2], self.values()),)

    def __repr__(self) -> str:
        values = self.values()
        return f"<recwire.KeyedTensor {values.dtype} {values.shape} keys={self.keys()}>"


class JaggedTensor:
    """An output with a row for each id of a feature, bag after bag. Only a model makes one.

    Threads may share it, and a view keeps its memory alive.
    """

    __slots__ = ("_lengths", "_values")
    _values: Array
    _lengths: Array

    def __init__(self) -> None:
        raise TypeError("a JaggedTensor comes from calling a Model")

    @classmethod
    def _wrap(cls, values: Array, lengths: Array) -> JaggedTensor:
        self = cls.__new__(cls)
        self._values, self._lengths = values, lengths
        return self

    def values(self) -> Array:
        """A view of the [ids, width] matrix."""
        return self._values

    def lengths(self) -> Array:
        """A view of how many rows each bag has, as int64."""
        return self._lengths

    def offsets(self) -> Array:
        """Where each bag starts, and the last ends, as int64."""
        sums = itertools.accumulate(memoryview(self._lengths), initial=0)
        return _native.as_array(array.array("q", sums), "offsets")

    def to_padded_dense(
        self, desired_length: int | None = None, padding_value: float = 0.0
    ) -> Array:
        """A [bags, desired_length, width] copy, in which each bag is cut or padded at its end.

        The default length is that of the longest bag.
        """
        if desired_length is None:
            desired_length = max(memoryview(self._lengths), default=0)
        if operator.index(desired_length) < 0:
            raise ValueError(f"desired_length cannot be {desired_length}")
        return _native.pad_bags(self._values, self._lengths, desired_length, padding_value)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._wrap, (self._values, self._lengths)

    def __repr__(self) -> str:
        values = self._values
        return f"<recwire.JaggedTensor {values.dtype} {values.shape} bags={self._lengths.shape[0]}>"
