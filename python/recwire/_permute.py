"""Rearranging the blocks of columns in pooled matrices, with FBGEMM's and TorchRec's names.

Matrices are float32, float16 or bfloat16. Each result is a new Array of its input's type, on the
same device. On a GPU the work is queued on `stream`, or else on the caller's current stream, and is
not waited for. Offsets and permutations are always in CPU memory.
"""

from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from . import _gpu, _native
from ._errors import ShapeError
from ._native import Array
from ._streams import Stream, find_gpu
from ._tensors import ArrayLike, as_keys, lendable


class _Operands:
    """The matrices of one call, which are all where the first is."""

    def __init__(self, inputs: Iterable[ArrayLike], what: str, stream: Stream) -> None:
        given = [lendable(matrix, what, "f") for matrix in inputs]
        if not given:
            raise ValueError("there must be at least one input")

        gpu = find_gpu(given[0])
        self.call = None if gpu is None else _gpu.Call(gpu, stream, given[0])
        if self.call is not None:
            self.inputs = tuple(_gpu.view(self.call.read(each, what), what) for each in given)
        elif stream is None:
            self.inputs = tuple(_native.as_array(matrix, what) for matrix in given)
        else:
            raise ValueError("the matrices are in CPU memory, so leave out stream=")

    def new_outputs(self, widths: Iterable[int]) -> tuple[Array, ...]:
        """On a GPU they are not yet zeros."""
        n_rows, dtype = self.inputs[0].shape[0], self.inputs[0].dtype
        if self.call is None:
            return tuple(_native.zeros(n_rows, width, dtype) for width in widths)
        return tuple(self.call.new_array((n_rows, width), dtype) for width in widths)

    def queueing(self) -> AbstractContextManager[int | None]:
        return nullcontext() if self.call is None else self.call.queueing()


def _borrow_integers(data: ArrayLike, what: str) -> Array:
    return _native.as_integers(lendable(data, what), what)


def _permute(
    pooled: ArrayLike, offsets: ArrayLike, permute: ArrayLike, may_repeat: bool, stream: Stream
) -> Array:
    operands = _Operands([pooled], "pooled", stream)
    (matrix,) = operands.inputs
    edges, blocks = _borrow_integers(offsets, "offsets"), _borrow_integers(permute, "permute")

    # The C library refuses bad lists by name, so here they only need to give some width.
    width = 0
    if all(len(a.shape) == 1 and a.dtype in ("int32", "int64") for a in (edges, blocks)):
        ends = memoryview(edges).tolist()
        widths = {
            block: min(max(ends[block + 1] - ends[block], 0), matrix.shape[-1])
            for block in range(len(ends) - 1)
        }
        width = sum(widths.get(block, 0) for block in memoryview(blocks).tolist())

    if operands.call is not None and not may_repeat:
        # Only the form that waits refuses repeats, and it has nothing to wait for with no rows.
        source, target = (_native.zeros(0, n, "float32") for n in (matrix.shape[-1], width))
        _native.permute_pooled(source, edges, blocks, target, may_repeat, None)

    (out,) = operands.new_outputs([width])
    with operands.queueing() as handle:
        _native.permute_pooled(matrix, edges, blocks, out, may_repeat, handle)
    return out


def permute_pooled_embs(
    pooled: ArrayLike, offsets: ArrayLike, permute: ArrayLike, *, stream: Stream = None
) -> Array:
    """Block i of the result is block `permute[i]` of `pooled`, whose blocks start at `offsets`.

    Raises ShapeError or InvalidError unless `offsets` fit the matrix and each block is taken once.
    """
    return _permute(pooled, offsets, permute, may_repeat=False, stream=stream)


def permute_duplicate_pooled_embs(
    pooled: ArrayLike, offsets: ArrayLike, permute: ArrayLike, *, stream: Stream = None
) -> Array:
    """As `permute_pooled_embs`, but a block may be taken more than once."""
    return _permute(pooled, offsets, permute, may_repeat=True, stream=stream)


def permute_multi_embedding(
    inputs: Iterable[ArrayLike],
    permutes: ArrayLike,
    out_lengths: Iterable[int],
    *,
    stream: Stream = None,
) -> list[Array]:
    """Copies blocks from many matrices to many, of the widths `out_lengths`.

    Each row of `permutes` is: input, output, first column in the input, first column in the
    output, width. Columns that no block lands on are zero.

    Raises ShapeError or InvalidError for a block that does not fit its input or its output.
    """
    operands, blocks = _Operands(inputs, "inputs", stream), _borrow_integers(permutes, "permutes")
    out = operands.new_outputs(out_lengths)
    with operands.queueing() as handle:
        if handle is not None and not _fills(blocks, out):
            for matrix in out:
                _native.zero_on_stream(matrix, handle)
        _native.permute_multi(operands.inputs, blocks, out, handle)
    return list(out)


def _fills(blocks: Array, out: tuple[Array, ...]) -> bool:
    """Blocks that overlap or stick out are refused, so their widths tell."""
    if len(blocks.shape) != 2 or blocks.shape[1] < 5 or blocks.dtype not in ("int32", "int64"):
        return False
    rows: list[Any] = memoryview(blocks).tolist()
    return bool(sum(row[4] for row in rows) == sum(matrix.shape[1] for matrix in out))


def regroup(
    keyed_tensors: Iterable[Any], groups: Iterable[Iterable[str]], *, stream: Stream = None
) -> list[Array]:
    """A matrix for each group of keys, from KeyedTensors that are recwire's or TorchRec's.

    Raises NotFoundError for an unknown key, and ShapeError if the inputs differ in rows or type.
    """
    given = [_read_columns(tensor) for tensor in keyed_tensors]
    operands = _Operands((values for _, _, values in given), "values", stream)
    inputs = tuple((*each[:2], values) for each, values in zip(given, operands.inputs, strict=True))
    key_groups = tuple(as_keys(group) for group in groups)
    widths = {k: n for keys, lengths, _ in inputs for k, n in zip(keys, lengths, strict=True)}

    out = operands.new_outputs(sum(widths.get(key, 0) for key in group) for group in key_groups)
    with operands.queueing() as handle:
        _native.regroup(inputs, key_groups, out, handle)
    return list(out)


def _read_columns(tensor: Any) -> tuple[tuple[str, ...], tuple[int, ...], ArrayLike]:
    if not hasattr(tensor, "length_per_key"):
        raise TypeError(f"regroup takes a list of KeyedTensors, but got a {type(tensor).__name__}")
    if hasattr(tensor, "key_dim") and tensor.key_dim() not in (1, -1):
        raise ShapeError(
            f"keys must name columns, but a KeyedTensor's key_dim is {tensor.key_dim()}"
        )
    return tuple(tensor.keys()), tuple(tensor.length_per_key()), tensor.values()
