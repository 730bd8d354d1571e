"""Compiles the Triton kernels for some types, without running them.

On a GPU that fills Triton's cache, so the benchmark need not wait. A rehearsal compiles for an H100
instead.
"""

import argparse
from types import SimpleNamespace

import torch
import triton
from triton.backends.compiler import GPUTarget

from bench.gpu import triton_settings
from bench.gpu.native import DIM
from bench.gpu.tables import Bags, Tables
from bench.gpu.triton_lookup import plan_launch
from bench.lookup.workloads import Batch

H100 = SimpleNamespace(
    get_current_device=lambda: 0,
    get_current_stream=lambda _device: 0,
    get_current_target=lambda: GPUTarget("cuda", 90, 32),
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("types", nargs="+")
    parser.add_argument("--rehearse", action="store_true")
    options = parser.parse_args()

    if options.rehearse:
        triton.runtime.driver.set_active(H100)

    # Triton goes by the types of the arguments, so the arrays can be tiny and on the host.
    bags = Bags.of(Batch(torch.tensor([0]), torch.tensor([[1]], dtype=torch.int32)), "cpu")
    for dtype in options.types:
        tables = Tables(torch.rand(1, DIM), [1], dtype).packed
        for setting in (*triton_settings.POOLING, *triton_settings.SEQUENCES):
            kernel = plan_launch(tables, bags, torch.empty(DIM), setting).compile()
            print(f"{dtype} {setting}: {len(kernel.asm['cubin'])} bytes of code", flush=True)


if __name__ == "__main__":
    main()
