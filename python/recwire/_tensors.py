"""TorchRec's KeyedJaggedTensor, KeyedTensor and JaggedTensor, over the arrays of any library."""

from __future__ import annotations

import array
import itertools
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from . import _gpu, _native
from ._arrow import read_arrow
from ._bags import Feature, read_dict
from ._errors import DeviceError
from ._native import Array
from ._streams import find_gpu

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


def map_arrays(parts: _Parts, convert: Callable[[Any, str], Any]) -> Parts:
    """`parts`, with `convert(array, its name)` in the place of each array."""
    converted: list[Any] = [
        part if part is None or isinstance(part, tuple) else convert(part, name)
        for name, part in zip(Parts._fields, parts, strict=True)
    ]
    return Parts(*converted)


def count_bags(parts: Parts) -> list[int]:
    """For each key."""
    if parts.stride_per_key is not None or not parts.keys:
        return list(parts.stride_per_key or ())
    if parts.lengths is not None:
        n_bags = _gpu.view(parts.lengths, "lengths").shape[0]
    else:
        n_bags = _gpu.view(parts.offsets, "offsets").shape[0] - 1
    return [n_bags // len(parts.keys)] * len(parts.keys)


class KeyedJaggedTensor:
    """Bags of ids for several keys. Bags are key-major: all of the first key's come first.

    The arrays are kept, and a list is converted. A call copies only an array whose type or layout
    it cannot read. They may be refilled between calls, but not during one. Nothing else about it
    changes, so threads may share it. A view keeps the memory that it shares alive.

    The arrays are all in CPU memory or all on one GPU. There nothing is converted, only a model
    checks their contents, and `kjt[key]`, `split` and `concat` raise DeviceError.

    Making or using one raises ShapeError or InvalidError if the arrays do not fit one another.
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
        _native.check_batch(self._view())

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

    def _view(self) -> Parts:
        """Parts whose shapes and types the extension can read."""
        is_on_host = find_gpu(self._parts.values) is None
        return self._parts if is_on_host else map_arrays(self._parts, _gpu.view)

    def _compute(self, function: Callable[[Parts], _Parts]) -> Parts:
        """What a function of the extension makes of the batch. On a GPU it waits for that."""
        gpu = find_gpu(self._parts.values)
        if gpu is None:
            return Parts(*function(self._parts))

        call = _gpu.Call(gpu, None, self._parts.values)
        if call.is_captured:
            raise DeviceError("this waits for the GPU, so a graph cannot capture it")
        parts = map_arrays(self._parts, call.read)
        call.hand_over()
        return map_arrays(function(parts), lambda array, _: _gpu.adopt(array, gpu))

    def _complete(self) -> Parts:
        return self._compute(_native.complete_batch)

    def _find_boundaries(self, name: str) -> Array:
        given = getattr(self._parts, name)
        if find_gpu(given) is not None:
            return _gpu.view(given, name)
        if name == "lengths" and find_gpu(self._parts.values) is not None:
            raise DeviceError("a batch on a GPU has lengths only if it was given them")
        return _gpu.view(getattr(self._complete(), name), name)

    def keys(self) -> list[str]:
        """The features' names, in order."""
        return list(self._parts.keys)

    def values(self) -> Array:
        """A view of the ids."""
        return _gpu.view(self._parts.values, "values")

    def lengths(self) -> Array:
        """How many ids each bag has: a view if they were given, and else computed."""
        return self._find_boundaries("lengths")

    def offsets(self) -> Array:
        """Where each bag starts, and the last ends: a view if given, and else computed."""
        return self._find_boundaries("offsets")

    def weights_or_none(self) -> Array | None:
        """A view of the ids' weights."""
        weights = self._parts.weights
        return None if weights is None else _gpu.view(weights, "weights")

    def inverse_indices_or_none(self) -> tuple[list[str], Array] | None:
        """Their keys, and a view of the matrix that takes each sample to its bag."""
        keys, rows = self._parts.inverse_keys, self._parts.inverse_indices
        return None if rows is None else (list(keys), _gpu.view(rows, "inverse_indices"))

    def stride(self) -> int:
        """The batch size: how many rows forward gives."""
        return _native.get_batch_size(self._view())

    def stride_per_key(self) -> list[int]:
        """How many bags each key has."""
        return count_bags(self._parts)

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
        return self._wrap(self._compute(lambda parts: _native.permute_batch(parts, tuple(indices))))

    @classmethod
    def concat(cls, batches: Iterable[Any]) -> KeyedJaggedTensor:
        """A copy with the keys of all `batches`, which are recwire's or TorchRec's."""
        return cls._wrap(_native.concat_batches(*map(batch_parts, batches)))

    def __reduce__(self) -> tuple[Any, ...]:
        # As Arrays, the parts need no other library, and a view leaves the rest of its memory out.
        return self._wrap, (tuple(map_arrays(self._parts, _gpu.view)),)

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
    return torch.cat(rows).long(), torch.tensor([len(row) for row in rows], device=bags.device)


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
        self._view(None)

    @classmethod
    def _wrap(cls, columns: _Columns) -> KeyedTensor:
        self = cls.__new__(cls)
        self._columns = columns
        return self

    def _view(self, key: str | None) -> Array:
        return _native.view_columns((*self._columns[:2], self.values()), key)

    def keys(self) -> list[str]:
        """The blocks' names, in order."""
        return list(self._columns[0])

    def length_per_key(self) -> list[int]:
        """The blocks' widths."""
        return list(self._columns[1])

    def values(self) -> Array:
        """A view of the whole matrix."""
        return _gpu.view(self._columns[2], "values")

    def __getitem__(self, key: str) -> Array:
        """A view of one key's columns. Raises NotFoundError for an unknown key."""
        return self._view(key)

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

    Threads may share it, and a view keeps its memory alive. Its lengths and offsets are always in
    CPU memory, so if the batch was on a GPU, asking for them waits for that.
    """

    __slots__ = ("_has_offsets", "_lengths", "_values")
    _values: Array
    _lengths: Array  # on a GPU, a copy of the feature's lengths or offsets as the batch had them
    _has_offsets: bool

    def __init__(self) -> None:
        raise TypeError("a JaggedTensor comes from calling a Model")

    @classmethod
    def _wrap(cls, values: Array, lengths: Array, has_offsets: bool = False) -> JaggedTensor:
        self = cls.__new__(cls)
        self._values, self._lengths, self._has_offsets = values, lengths, has_offsets
        return self

    def values(self) -> Array:
        """A view of the [ids, width] matrix."""
        return self._values

    def lengths(self) -> Array:
        """A view of how many rows each bag has, as int64."""
        if self._lengths.device == "cpu":
            return self._lengths
        numbers = memoryview(_gpu.to_host(self._lengths)).tolist()
        if self._has_offsets:
            numbers = [end - start for start, end in itertools.pairwise(numbers)]
        return _native.as_array(array.array("q", numbers), "lengths")

    def offsets(self) -> Array:
        """Where each bag starts, and the last ends, as int64."""
        sums = itertools.accumulate(memoryview(self.lengths()), initial=0)
        return _native.as_array(array.array("q", sums), "offsets")

    def to_padded_dense(
        self, desired_length: int | None = None, padding_value: float = 0.0
    ) -> Array:
        """A [bags, desired_length, width] copy, in which each bag is cut or padded at its end.

        The default length is that of the longest bag. Raises DeviceError for rows on a GPU.
        """
        lengths = self.lengths()
        if desired_length is None:
            desired_length = max(memoryview(lengths), default=0)
        if operator.index(desired_length) < 0:
            raise ValueError(f"desired_length cannot be {desired_length}")
        return _native.pad_bags(self._values, lengths, desired_length, padding_value)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._wrap, (self._values, self.lengths())

    def __repr__(self) -> str:
        values, n_bags = self._values, self._lengths.shape[0] - self._has_offsets
        return f"<recwire.JaggedTensor {values.dtype} {values.shape} bags={n_bags}>"
