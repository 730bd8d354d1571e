"""A call of a sparse module as one lookup in the model file, between plain tensor operations."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import nn
from torchrec import JaggedTensor, KeyedJaggedTensor, KeyedTensor
from torchrec.modules.regroup import KTRegroupAsDict

from .. import _native
from .._config import encode_config
from .._errors import UnsupportedError
from .._options import describe
from ..torchrec._describe import describe_modules
from ..torchrec._discover import name_module
from ..torchrec._id_maps import MANAGED
from ..torchrec._plain import CALLED_WITH_WEIGHTS, PLAIN, name_feature
from ._fbgemm import regroup
from ._intercept import strip


@dataclass(frozen=True)
class Request:
    """What the operator takes. `lengths` has a row for each key."""

    keys: Sequence[str]
    values: torch.Tensor
    lengths: torch.Tensor
    weights: torch.Tensor | None
    outputs: Sequence[Mapping[str, Any]]
    """As the model's description has them."""


Operator = Callable[[Request], Sequence[torch.Tensor]]


class _Withheld:
    """Stands for the rows that a managed collision module gives beside its output."""

    def __init__(self, what: str) -> None:
        self._what = what

    def __getattr__(self, name: str) -> Any:
        raise UnsupportedError(f"the forward uses the remapped ids of {self._what}")

    def __getitem__(self, key: str) -> Any:
        return self.values()


class Lookup:
    """Of one module. It learns from calls of the live module, and then stands in for it."""

    def __init__(self, path: str, module: nn.Module) -> None:
        self._path, self.module = path, strip(module)
        config = encode_config({"modules": describe_modules({path: self.module})})
        description = describe(_native.new_model(config, "meta"))
        self._outputs = description["outputs"]
        self.is_weighted = any(feature["is_weighted"] for feature in description["features"])
        self._dtype = torch.float32

    def observe(self, *args: Any, **kwargs: Any) -> Any:
        """Runs the live module."""
        output = self.module(*args, **kwargs)
        if isinstance(self.module, nn.EmbeddingBag):
            self.is_weighted |= len(args) > 2 and args[2] is not None
            self.is_weighted |= kwargs.get("per_sample_weights") is not None
            setattr(self.module, CALLED_WITH_WEIGHTS, self.is_weighted)
        first = output[0] if isinstance(self.module, MANAGED) else output
        first = next(iter(first.values())) if isinstance(first, Mapping) else first
        self._dtype = (first if isinstance(first, torch.Tensor) else first.values()).dtype
        return output

    def replace(self, operator: Operator, *args: Any, **kwargs: Any) -> Any:
        """What the live module would give."""
        if isinstance(self.module, PLAIN):
            return self._replace_plain(operator, *args, **kwargs)
        output = self._replace_collection(operator, *args, **kwargs)
        if not isinstance(self.module, MANAGED):
            return output
        gives_ids = self.module._return_remapped_features
        return output, _Withheld(name_module(self._path, self.module)) if gives_ids else None

    def _run(
        self, operator: Operator, keys: Sequence[str], values: Any, lengths: Any, weights: Any
    ) -> list[torch.Tensor]:
        weights = weights.float() if self.is_weighted and weights is not None else None
        request = Request(keys, values.long(), lengths.long(), weights, self._outputs)
        return [matrix.to(self._dtype) for matrix in operator(request)]

    def _replace_collection(self, operator: Operator, features: KeyedJaggedTensor) -> Any:
        if features.variable_stride_per_key():
            raise UnsupportedError(
                f"{name_module(self._path, self.module)} gets a batch size for each feature"
            )
        keys = features.keys()
        lengths = features.lengths().view(len(keys), features.stride())
        matrices = self._run(operator, keys, features.values(), lengths, features.weights_or_none())
        if (first := self._outputs[0]).get("jagged_feature") is None:
            return KeyedTensor(first["keys"], first["length_per_key"], matrices[0])

        gives_ids = getattr(self.module, "_need_indices", False)
        sequences = {}
        for output, matrix in zip(self._outputs, matrices, strict=True):
            feature = output["jagged_feature"]
            ids = features[feature].values() if gives_ids else None
            sequences[output["keys"][0]] = JaggedTensor(matrix, ids, lengths[keys.index(feature)])
        return sequences

    def _replace_plain(
        self,
        operator: Operator,
        input: torch.Tensor,
        offsets: torch.Tensor | None = None,
        per_sample_weights: torch.Tensor | None = None,
    ) -> torch.Tensor:
        ids, keys = input.flatten(), [name_feature(self._path)]
        if isinstance(self.module, nn.Embedding):
            lengths = torch.full((1, 1), ids.shape[0])
            (rows,) = self._run(operator, keys, ids, lengths, None)
            return rows.view(*input.shape, self.module.weight.shape[1])

        if offsets is None:
            lengths = torch.full((input.shape[0],), input.shape[1])
        else:
            if not self.module.include_last_offset:
                offsets = torch.cat([offsets, offsets.new_full((1,), ids.shape[0])])
            lengths = offsets[1:] - offsets[:-1]
        if per_sample_weights is None:
            per_sample_weights = torch.ones(ids.shape)
        return self._run(operator, keys, ids, lengths[None], per_sample_weights.flatten())[0]


def replace_regroup(module: KTRegroupAsDict, keyed_tensors: Sequence[KeyedTensor]) -> Any:
    """The live one keeps what it learns of its first batch, in buffers that a trace cannot set."""
    groups = regroup(
        [tensor.values() for tensor in keyed_tensors],
        [tensor.keys() for tensor in keyed_tensors],
        [tensor.length_per_key() for tensor in keyed_tensors],
        module._groups,
    )
    return dict(zip(module._keys, module.embedding_cast(groups), strict=True))
