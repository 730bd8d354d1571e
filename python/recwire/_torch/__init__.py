"""Readers of PyTorch's files. They need PyTorch, but not TorchRec."""
