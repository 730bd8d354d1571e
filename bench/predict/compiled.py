"""PyTorch's two compilers, each with a program of its own for every batch size."""

from functools import partial
from pathlib import Path
from typing import Any

import torch

from bench.predict.contenders import Contender, Request, as_arguments


class Flat(torch.nn.Module):
    """An exported program takes tensors."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, dense: Any, values: Any, lengths: Any) -> Any:
        return self.model(*as_arguments(dense, values, lengths))


def compile_in_process(model: Any) -> Contender:
    torch.compiler.reset()
    # Left to break its graph at the lengths, it is slower than eager.
    compiled = torch.compile(Flat(model), dynamic=False, fullgraph=True)
    return lambda request: partial(compiled, *request.tensors)


def compile_ahead(model: Any, request: Request, package: Path) -> Contender:
    program = torch.export.export(Flat(model), tuple(t.clone() for t in request.tensors))
    settings = {"aot_inductor.package_constants_in_so": False}
    torch._inductor.aoti_compile_and_package(
        program, package_path=str(package), inductor_configs=settings
    )
    compiled = torch._inductor.aoti_load_package(package, run_single_threaded=True)
    # It reads PyTorch's copy of the tables, which is on huge pages.
    weights = {**program.state_dict, **program.constants}
    weights = {name: weights[name] for name in compiled.get_constant_fqns()}
    compiled.load_constants(weights, check_full_update=True, user_managed=True)

    def score(*tensors: torch.Tensor) -> Any:
        return compiled.loader.run(list(tensors))[0]

    return lambda request: partial(score, *request.tensors)
