"""The forwards that hide encapsulated modules from torch.export."""

from collections.abc import Callable
from typing import Any

import torch
from torch import nn
from torchrec import JaggedTensor, KeyedJaggedTensor, KeyedTensor
from torchrec.modules.embedding_configs import data_type_to_dtype
from torchrec.modules.embedding_modules import EmbeddingBagCollection, EmbeddingCollection
from torchrec.modules.fp_embedding_modules import FeatureProcessedEmbeddingBagCollection
from torchrec.modules.fused_embedding_modules import FusedEmbeddingBagCollection
from torchrec.modules.regroup import KTRegroupAsDict

from ._configs import EBC_CHILD, list_tables
from ._id_maps import MANAGED, TABLES_CHILD


def _fill_with_nans(
    inputs: list[torch.Tensor], n_rows: int | None, width: int, dtype: torch.dtype
) -> torch.Tensor:
    """Stands for a module's output in a graph. Its NaNs cannot be mistaken for a result.

    It gives no list: decomposing a program loses a preserved module's output if that is an item.
    """
    shape = (inputs[0].shape[0] if n_rows is None else n_rows, width)
    return inputs[0].new_full(shape, torch.nan, dtype=dtype)


_placeholder = torch.library.custom_op("recwire::placeholder", _fill_with_nans, mutates_args=())
_placeholder.register_fake(_fill_with_nans)


def _stand_in_for_pooling(self: nn.Module, features: KeyedJaggedTensor) -> KeyedTensor:
    ebc = getattr(self, EBC_CHILD, self)
    inverse = features.inverse_indices_or_none() if ebc is self else None
    parts = [features.values(), features.weights_or_none()]
    parts += [features.lengths_or_none(), features.offsets_or_none(), inverse and inverse[1]]
    n_rows = features.stride() if inverse is None else inverse[1].shape[1]

    widths = [table.embedding_dim for table in list_tables(ebc) for _ in table.feature_names]
    given = [part for part in parts if part is not None]
    values = _placeholder(given, n_rows, sum(widths), torch.float32)
    return KeyedTensor(ebc._embedding_names, widths, values)


def _stand_in_for_sequences(
    self: nn.Module, features: KeyedJaggedTensor
) -> dict[str, JaggedTensor]:
    outputs = {}
    for keys, names in zip(self._embedding_names_by_table, self._feature_names, strict=True):
        for key, bags in zip(keys, (features[name] for name in names), strict=True):
            given = [bags.values(), bags.lengths(), features.values()]
            rows = _placeholder(given, None, self.embedding_dim(), torch.float32)
            outputs[key] = JaggedTensor(rows, lengths=bags.lengths())
    return outputs


def _stand_in_for_managed(self: nn.Module, features: KeyedJaggedTensor) -> tuple[Any, None]:
    tables = self.get_submodule(TABLES_CHILD)
    is_pooled = isinstance(tables, EmbeddingBagCollection)
    return (_stand_in_for_pooling if is_pooled else _stand_in_for_sequences)(tables, features), None


def _stand_in_for_regroup(
    self: nn.Module, keyed_tensors: list[KeyedTensor]
) -> dict[str, torch.Tensor]:
    widths = {
        k: n for t in keyed_tensors for k, n in zip(t.keys(), t.length_per_key(), strict=True)
    }
    values = [tensor.values() for tensor in keyed_tensors]
    dtype = values[0].dtype if self._emb_dtype is None else data_type_to_dtype(self._emb_dtype)

    # A dynamic batch size that was read here would become another argument of the module.
    return {
        name: _placeholder(values, None, sum(widths[key] for key in group), dtype)
        for name, group in zip(self._keys, self._groups, strict=True)
    }


STAND_INS: dict[type, Callable[..., Any]] = {
    EmbeddingBagCollection: _stand_in_for_pooling,
    FeatureProcessedEmbeddingBagCollection: _stand_in_for_pooling,
    EmbeddingCollection: _stand_in_for_sequences,
    **dict.fromkeys(MANAGED, _stand_in_for_managed),
    FusedEmbeddingBagCollection: _stand_in_for_pooling,
    KTRegroupAsDict: _stand_in_for_regroup,
}
