"""recwire inside TorchRec: its serializer, filling modules from a file, and tracked deltas."""

from ._load import load_weights
from ._restore import SparseModel
from ._serializer import ThriftSerializer, decapsulate_ir_modules, encapsulate_ir_modules
from ._tracked import TrackedDeltaWriter

__all__ = [
    "SparseModel",
    "ThriftSerializer",
    "TrackedDeltaWriter",
    "decapsulate_ir_modules",
    "encapsulate_ir_modules",
    "load_weights",
]

# Pickles then name the package, and not a private module that may move.
SparseModel.__module__ = ThriftSerializer.__module__ = __name__
