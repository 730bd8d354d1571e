"""Whole predictions: a trained model as a folder that ONNX Runtime serves.

`export` needs PyTorch, TorchRec, onnx and onnxscript. `open` needs only onnxruntime and NumPy.
"""

from ._api import OutputReport, PredictionReport, export
from ._predictor import Predictor, get_library_path, open

__all__ = ["OutputReport", "PredictionReport", "Predictor", "export", "get_library_path", "open"]

# Tracebacks and pickles then name the package, and not a private module that may move.
for _name in __all__:
    globals()[_name].__module__ = __name__
