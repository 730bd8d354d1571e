"""TorchRec's SerializerInterface, over recwire's Thrift serializers.

TorchRec's source tree has `torchrec.ir`, but its wheels leave that out. So the two functions that
drive a serializer are here too, and nothing else depends on it.
"""

import warnings
from collections.abc import Callable
from importlib.util import find_spec
from types import MethodType
from typing import TYPE_CHECKING, Any, ClassVar

import torch
from torch import nn
from torchrec import KeyedJaggedTensor, KeyedTensor
from torchrec.modules.embedding_configs import data_type_to_dtype
from torchrec.modules.embedding_modules import EmbeddingBagCollection
from torchrec.modules.fp_embedding_modules import FeatureProcessedEmbeddingBagCollection
from torchrec.modules.regroup import KTRegroupAsDict

from .._config import parse_config, serialize
from .._errors import DeviceWarning, Error, UnsupportedError
from ._configs import BLOB, EBC_CHILD, FIELDS, PROCESSORS_CHILD, build, envelope, join, typename
from ._discover import find_fault
from ._judge import probe_alone

if TYPE_CHECKING or find_spec("torchrec.ir") is not None:
    from torchrec.ir.types import SerializerInterface
else:
    SerializerInterface = object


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

    widths = ebc._lengths_per_embedding
    given = [part for part in parts if part is not None]
    values = _placeholder(given, n_rows, sum(widths), torch.float32)
    return KeyedTensor(ebc._embedding_names, widths, values)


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


_STAND_INS: dict[type, Callable[..., Any]] = {
    EmbeddingBagCollection: _stand_in_for_pooling,
    FeatureProcessedEmbeddingBagCollection: _stand_in_for_pooling,
    KTRegroupAsDict: _stand_in_for_regroup,
}


class ThriftSerializer(SerializerInterface):
    """Takes the place of TorchRec's JsonSerializer, and also reads what that wrote."""

    module_to_serializer_cls: ClassVar[dict[str, Any]] = {}

    @classmethod
    def encapsulate_module(cls, module: nn.Module) -> list[str]:
        """Stores the config in the buffer `ir_metadata`, and hides forward from torch.export.

        It changes `module`, which no other thread may use meanwhile. Returns the names of the
        children that need the same. Raises UnsupportedError for a module that recwire lacks, and
        InvalidError for one that does not do what its config says: the program would lose that.
        """
        kind = type(module)
        if kind not in FIELDS:
            raise UnsupportedError(f"there is no Thrift serializer for {typename(kind)}")

        if kind in _STAND_INS:
            if fault := find_fault("", module):
                raise UnsupportedError(f"a program cannot hold this module: {fault}")
            probe_alone(module)

        blob = bytearray(serialize(envelope(kind, FIELDS[kind](module)), "compact"))
        module.register_buffer(BLOB, torch.frombuffer(blob, dtype=torch.uint8), persistent=False)
        if kind in _STAND_INS:
            module.forward = MethodType(_STAND_INS[kind], module)
        has_children = kind is FeatureProcessedEmbeddingBagCollection
        return [PROCESSORS_CHILD, EBC_CHILD] if has_children else []

    @classmethod
    def decapsulate_module(cls, module: nn.Module, device: torch.device | None = None) -> nn.Module:
        """A real module with fresh weights, on `device` or else the recorded one.

        It takes over the children of `module`. Raises what `recwire.parse_config` does.
        """
        config = parse_config(bytes(module.get_buffer(BLOB).tolist()))
        recorded = config["metadata_dict"].get("device")
        chosen = torch.device(device or recorded) if device or recorded else None
        if recorded and chosen is not None and chosen.type != torch.device(recorded).type:
            message = f"the module was recorded on {recorded}, but is now on {chosen}"
            warnings.warn(message, DeviceWarning, stacklevel=2)
        return build(config, chosen, module.get_submodule)


# TorchRec looks a module up by its qualified name, and did so by its class name before 1.3.
ThriftSerializer.module_to_serializer_cls.update(
    (name, ThriftSerializer) for kind in FIELDS for name in (typename(kind), kind.__name__)
)


def encapsulate_ir_modules(
    module: nn.Module, serializer: Any = ThriftSerializer, fqn: str = ""
) -> tuple[nn.Module, list[str]]:
    """As `torchrec.ir.utils` has it: gives `module`, and the paths that were encapsulated.

    It changes `module` in place, and raises, as `serializer.encapsulate_module` does.
    """
    paths = []
    pending = [(fqn, module)]
    while pending:
        path, current = pending.pop()
        if typename(type(current)) in serializer.module_to_serializer_cls:
            paths.append(path)
            try:
                names = serializer.encapsulate_module(current)
            except Error as error:
                raise type(error)(f"'{path}': {error}") from error.__cause__
        else:
            names = [name for name, _ in current.named_children()]
        pending += [(join(path, name), current.get_submodule(name)) for name in reversed(names)]
    return module, paths


def decapsulate_ir_modules(
    module: nn.Module, serializer: Any = ThriftSerializer, device: torch.device | None = None
) -> nn.Module:
    """As `torchrec.ir.utils` has it: rebuilds the modules of an unflattened program.

    It replaces the children of `module` in place, so no other thread may use that meanwhile, and
    gives the new root. Raises what `serializer.decapsulate_module` does.
    """
    rebuilt = {
        name: decapsulate_ir_modules(child, serializer, device)
        for name, child in module.named_children()
    }
    for name, child in rebuilt.items():
        module.add_module(name, child)
    return serializer.decapsulate_module(module, device) if BLOB in module._buffers else module
