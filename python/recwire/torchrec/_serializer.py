"""TorchRec's SerializerInterface, over recwire's Thrift serializers.

TorchRec's source tree has `torchrec.ir`, but its wheels leave that out. So the two functions that
drive a serializer are here too, and nothing else depends on it.
"""

import json
import warnings
from contextlib import suppress
from importlib.util import find_spec
from types import MethodType
from typing import TYPE_CHECKING, Any, ClassVar

import torch
from torch import nn
from torchrec.modules.feature_processor import PositionWeightedProcessor
from torchrec.modules.fp_embedding_modules import FeatureProcessedEmbeddingBagCollection
from torchrec.modules.fused_embedding_modules import FusedEmbeddingBagCollection

from .._config import encode_config, parse_config, serialize
from .._errors import DeviceWarning, Error, UnsupportedError
from ._build import build
from ._configs import BLOB, EBC_CHILD, FIELDS, PROCESSORS_CHILD, envelope, join, typename
from ._describe import describe_modules
from ._discover import find_fault
from ._id_maps import ID_MAPS, MANAGED, MAPS_CHILD, TABLES_CHILD
from ._plain import PLAIN
from ._stand_ins import STAND_INS
from ._subject import probe_alone

if TYPE_CHECKING or find_spec("torchrec.ir") is not None:
    from torchrec.ir.types import SerializerInterface
else:
    SerializerInterface = object


class ThriftSerializer(SerializerInterface):
    """Takes the place of TorchRec's JsonSerializer, and also reads what that wrote.

    As with that, a module of your own needs a subclass that sets `_module_cls` and overrides
    `serialize_to_dict` and `deserialize_from_dict`, listed in `module_to_serializer_cls`. No IDL
    describes its dict, so that is stored as JSON.
    """

    module_to_serializer_cls: ClassVar[dict[str, Any]] = {}
    _module_cls: ClassVar[type | None] = None
    _children: ClassVar[list[str] | None] = None

    @classmethod
    def children(cls, module: nn.Module) -> list[str]:
        """The names of the children that must be encapsulated too."""
        return list(cls._children or _CHILDREN.get(type(module), ()))

    @classmethod
    def serialize_to_dict(cls, module: nn.Module) -> dict[str, Any]:
        """The fields of the module's config. A subclass gives its own."""
        if type(module) in FIELDS:
            return FIELDS[type(module)](module)
        return dict(describe_modules({"": module})[""]["metadata_dict"])

    @classmethod
    def deserialize_from_dict(
        cls,
        metadata_dict: dict[str, Any],
        device: torch.device | None = None,
        unflatten_ep: nn.Module | None = None,
    ) -> nn.Module:
        """A subclass builds its module, whose children `unflatten_ep` already holds."""
        raise NotImplementedError(f"{cls.__name__} must override deserialize_from_dict")

    @classmethod
    def swap_meta_forward(cls, module: nn.Module) -> None:
        """Hides the module's forward from torch.export."""
        if type(module) in STAND_INS:
            module.forward = MethodType(STAND_INS[type(module)], module)

    @classmethod
    def encapsulate_module(cls, module: nn.Module) -> list[str]:
        """Stores the config in the buffer `ir_metadata`, and hides forward from torch.export.

        It changes `module`, which no other thread may use meanwhile. Returns the names of the
        children that need the same. Raises UnsupportedError for a module that recwire lacks, and
        InvalidError for one that does not do what its config says: the program would lose that.
        """
        kind, serializer = type(module), _find_serializer(cls, module)
        if serializer is None:
            raise UnsupportedError(f"there is no Thrift serializer for {typename(kind)}")
        if kind in STAND_INS:
            _refuse_losses(module)
        elif kind in PLAIN:
            try:
                _refuse_losses(module)
            except Error:
                return []  # the program still runs it, and an export of that names it

        _store(module, envelope(kind, serializer.serialize_to_dict(module)), kind in _KINDS)
        if kind in MANAGED:  # not listed, so that a map on its own is left as it is
            for path, config in describe_modules({"": module}).items():
                if path.startswith(MAPS_CHILD):
                    _store(module.get_submodule(path), config, is_known=True)
        serializer.swap_meta_forward(module)
        return list(serializer.children(module))

    @classmethod
    def decapsulate_module(cls, module: nn.Module, device: torch.device | None = None) -> nn.Module:
        """A real module with fresh weights, on `device` or else the recorded one.

        It takes over the children of `module`. Raises what `recwire.parse_config` does.
        """
        config = _load(cls, bytes(module.get_buffer(BLOB).tolist()))
        if serializer := _find_own_serializer(cls, config["typename"]):
            return serializer.deserialize_from_dict(config["metadata_dict"], device, module)

        if config["typename"] in map(typename, PLAIN):
            return module  # its forward was never hidden

        recorded = config["metadata_dict"].get("device")
        chosen = torch.device(device or recorded) if device or recorded else None
        if recorded and chosen is not None and chosen.type != torch.device(recorded).type:
            message = f"the module was recorded on {recorded}, but is now on {chosen}"
            warnings.warn(message, DeviceWarning, stacklevel=2)
        return build(config, chosen, module.get_submodule)


_KINDS = {*FIELDS, *PLAIN, FusedEmbeddingBagCollection, PositionWeightedProcessor} - {*ID_MAPS}
_CHILDREN = {
    FeatureProcessedEmbeddingBagCollection: (PROCESSORS_CHILD, EBC_CHILD),
    **dict.fromkeys(MANAGED, (TABLES_CHILD,)),
}

# TorchRec looks a module up by its qualified name, and did so by its class name before 1.3.
ThriftSerializer.module_to_serializer_cls.update(
    (name, ThriftSerializer) for kind in _KINDS for name in (typename(kind), kind.__name__)
)


def _find_own_serializer(root: Any, name: str) -> Any:
    """The one that a user has listed for the class of this qualified name, under either name."""
    for key in (name, name.rpartition(".")[2]):
        serializer = root.module_to_serializer_cls.get(key)
        kind = getattr(serializer, "_module_cls", None)
        if kind is not None and name in (typename(kind), kind.__name__):
            return serializer
    return None


def _find_serializer(root: Any, module: nn.Module) -> Any:
    name = typename(type(module))
    return root.module_to_serializer_cls.get(name) or _find_own_serializer(root, name)


def _refuse_losses(module: nn.Module) -> None:
    if fault := find_fault("", module):
        raise UnsupportedError(f"a program cannot hold this module: {fault}")
    if getattr(module, "_return_remapped_features", False):
        raise UnsupportedError("a program cannot hold a module with return_remapped_features=True")
    probe_alone(module)


def _store(module: nn.Module, config: dict[str, Any], is_known: bool) -> None:
    blob = bytearray(serialize(config, "compact") if is_known else encode_config(config))
    module.register_buffer(BLOB, torch.frombuffer(blob, dtype=torch.uint8), persistent=False)


def _load(root: Any, blob: bytes) -> dict[str, Any]:
    """Only a user's own config is read without the library's checks."""
    with suppress(ValueError, KeyError, TypeError, AttributeError):
        config: dict[str, Any] = json.loads(blob)
        if _find_own_serializer(root, config["typename"]):
            return config
    return parse_config(blob)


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
        if _find_serializer(serializer, current) is not None:
            if type(current) not in PLAIN:  # the graph keeps its own lookup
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
