"""recwire inside TorchRec: its serializer for torch.export, and filling modules from a file."""

from ._load import load_weights
from ._restore import SparseModel
from ._serializer import ThriftSerializer, decapsulate_ir_modules, encapsulate_ir_modules

__all__ = [
    "SparseModel",
    "ThriftSerializer",
    "decapsulate_ir_modules",
    "encapsulate_ir_modules",
    "load_weights",
]

# Pickles then name the package, and not a private module that may move.
SparseModel.__module__ = ThriftSerializer.__module__ = __name__
