"""first_lookup.py W.safetensors: what first-lookup.c does, with safetensors and PyTorch."""

import sys
from pathlib import Path

import torch
from safetensors.torch import load_file

if __name__ == "__main__":
    tables = load_file(sys.argv[1]).values()
    ids = torch.tensor([[7]])
    pooled = torch.cat([torch.nn.functional.embedding_bag(ids, table) for table in tables], dim=1)
    print(pooled.double().sum().item(), Path("/proc/self/status").read_text(), sep="\n", flush=True)
