"""Rearranging the blocks of columns in pooled matrices, with FBGEMM's and TorchRec's names.

Matrices are float32, float16 or bfloat16. Each result is a new Array of its input's type.
"""

from collections.abc import Iterable
from typing import Any

from . import _native
from ._errors import ShapeError
from ._native import Array
from ._tensors import ArrayLike, as_keys, lendable


def _borrow_matrix(data: ArrayLike, what: str) -> Array:
    return _native.as_array(lendable(data, what, "f"), what)


def _borrow_integers(data: ArrayLike, what: str) -> Array:
    return _native.as_integers(lendable(data, what), what)


def _permute(pooled: ArrayLike, offsets: ArrayLike, permute: ArrayLike, may_repeat: bool) -> Array:
    matrix = _borrow_matrix(pooled, "pooled")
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

    out = _native.zeros(matrix.shape[0], width, matrix.dtype)
    _native.permute_pooled(matrix, edges, blocks, out, may_repeat)
    return out


def permute_pooled_embs(pooled: ArrayLike, offsets: ArrayLike, permute: ArrayLike) -> Array:
    """Block i of the result is block `permute[i]` of `pooled`, whose blocks start at `offsets`.

    Raises ShapeError or InvalidError unless `offsets` fit the matrix and each block is taken once.
    """
    return _permute(pooled, offsets, permute, may_repeat=False)


def permute_duplicate_pooled_embs(
    pooled: ArrayLike, offsets: ArrayLike, permute: ArrayLike
) -> Array:
    """As `permute_pooled_embs`, but a block may be taken more than once."""
    return _permute(pooled, offsets, permute, may_repeat=True)


def permute_multi_embedding(
    inputs: Iterable[ArrayLike], permutes: ArrayLike, out_lengths: Iterable[int]
) -> list[Array]:
    """Copies blocks from many matrices to many, of the widths `out_lengths`.

    Each row of `permutes` is: input, output, first column in the input, first column in the
    output, width. Columns that no block lands on are zero.

    Raises ShapeError or InvalidError for a block that does not fit its input or its output.
    """
    matrices = tuple(_borrow_matrix(matrix, "inputs") for matrix in inputs)
    out = _outputs_like(matrices, out_lengths)
    _native.permute_multi(matrices, _borrow_integers(permutes, "permutes"), tuple(out))
    return out


def regroup(keyed_tensors: Iterable[Any], groups: Iterable[Iterable[str]]) -> list[Array]:
    """A matrix for each group of keys, from KeyedTensors that are recwire's or TorchRec's.

    Raises NotFoundError for an unknown key, and ShapeError if the inputs differ in rows or type.
    """
    inputs = tuple(_read_columns(tensor) for tensor in keyed_tensors)
    key_groups = tuple(as_keys(group) for group in groups)
    widths = {k: n for keys, lengths, _ in inputs for k, n in zip(keys, lengths, strict=True)}

    out_lengths = [sum(widths.get(key, 0) for key in group) for group in key_groups]
    out = _outputs_like(tuple(values for _, _, values in inputs), out_lengths)
    _native.regroup(inputs, key_groups, tuple(out))
    return out


def _read_columns(tensor: Any) -> tuple[tuple[str, ...], tuple[int, ...], Array]:
    if not hasattr(tensor, "length_per_key"):
        raise TypeError(f"regroup takes a list of KeyedTensors, but got a {type(tensor).__name__}")
    if hasattr(tensor, "key_dim") and tensor.key_dim() not in (1, -1):
        raise ShapeError(
            f"keys must name columns, but a KeyedTensor's key_dim is {tensor.key_dim()}"
        )
    values = _borrow_matrix(tensor.values(), "values")
    return tuple(tensor.keys()), tuple(tensor.length_per_key()), values


def _outputs_like(inputs: tuple[Array, ...], widths: Iterable[int]) -> list[Array]:
    if not inputs:
        raise ValueError("there must be at least one input")
    return [_native.zeros(inputs[0].shape[0], width, inputs[0].dtype) for width in widths]
