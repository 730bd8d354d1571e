"""The peers, the types that each has, and loading a model into them."""

import importlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch

from bench.lookup.fbgemm import FLOAT_TYPES, Fbgemm
from bench.lookup.native import Recwire
from bench.lookup.pages import put_on_huge_pages
from bench.lookup.pytorch import store
from bench.lookup.setting import Setting
from bench.lookup.timing import Contender
from bench.lookup.workloads import (
    TYPES,
    Model,
    Weights,
    Workload,
    cut_tables,
    make_batches,
    make_matrix,
    make_weights,
)

FBGEMM = "FBGEMM"

# Those that run in this process: a module, imported only if it is wanted, a class, and its types.
# zentorch has no int8, and fp16 only with AVX512-FP16. OpenVINO widens a table to fp32 to pool it.
LOCAL_PEERS = {
    "PyTorch": ("pytorch", "PyTorch", TYPES),
    "zentorch": ("zentorch", "Zentorch", ("fp32", "int4")),
    "OpenVINO": ("openvino", "OpenVino", ("fp32",)),
    "torch.compile": ("pytorch", "Compiled", TYPES),
}
PEERS = (FBGEMM, *LOCAL_PEERS)


@dataclass(frozen=True)
class Peer:
    prepare: Callable[[Workload], AbstractContextManager[Contender]]
    huge_share: float  # of its tables


def can_run(name: str, model: Model, dtype: str) -> bool:
    """OpenVINO takes weights for ids only if every batch has the same number of them."""
    return dtype in LOCAL_PEERS[name][2] and not (name == "OpenVINO" and model.n_positions)


def make_local_tables(recwire: Recwire, dtype: str) -> list[torch.Tensor]:
    """Floats are read in recwire's own pages, which saves gigabytes."""
    if dtype in FLOAT_TYPES:
        return [
            rows.view(FLOAT_TYPES[dtype])[:, : recwire.dim].contiguous() for rows in recwire.tables
        ]
    matrix = store(make_matrix(recwire.model, recwire.dim), dtype)
    return [table.clone() for table in cut_tables(recwire.model, matrix)]


def prepare_locally(peer: Any, workload: Workload) -> AbstractContextManager[Contender]:
    return nullcontext([peer.prepare(batch) for batch in make_batches(workload)])


def load_locally(names: Sequence[str], recwire: Recwire, dtype: str) -> Iterator[tuple[str, Peer]]:
    tables = make_local_tables(recwire, dtype)
    weights = Weights(tables, make_weights(recwire.model, recwire.dim).positions)
    huge_share = put_on_huge_pages(tables)
    for name in names:
        module, kind, _ = LOCAL_PEERS[name]
        make = getattr(importlib.import_module(f"bench.lookup.{module}"), kind)
        yield name, Peer(partial(prepare_locally, make(recwire.model, weights, dtype)), huge_share)


@contextmanager
def load_peers(
    setting: Setting, names: Sequence[str], recwire: Recwire, dtype: str
) -> Iterator[dict[str, Peer]]:
    """Those of `names` that can run the model."""
    local = [name for name in names if name != FBGEMM and can_run(name, recwire.model, dtype)]
    peers = dict(load_locally(local, recwire, dtype)) if local else {}
    with ExitStack() as stack:
        if FBGEMM in names:
            sidecar = setting.sidecar
            held = stack.enter_context(
                sidecar.hold(Fbgemm, recwire.model, recwire.dim, dtype, setting.pads_rows)
            )
            prepare = partial(sidecar.calls, Fbgemm.prepare_all, held)
            peers[FBGEMM] = Peer(prepare, sidecar.run(Fbgemm.put_on_huge_pages, held))
        yield peers
    peers.clear()
