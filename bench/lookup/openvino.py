"""OpenVINO: a graph with an EmbeddingBagOffsets for each table, which it reads in place."""

import sys
from functools import cache
from typing import Any

import torch

from bench.lookup.pytorch import split_by_table
from bench.lookup.timing import Call
from bench.lookup.workloads import Batch, Model, Weights

# Importing OpenVINO sends an event to Intel, unless this package cannot be imported.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
import openvino as ov  # noqa: E402
from openvino import opset15 as ops  # noqa: E402


def lend(tensor: torch.Tensor) -> Any:
    return ov.Tensor(tensor.numpy(), shared_memory=True)


def add_spare_sample(batch: Batch) -> Batch:
    """With one id in each table, since OpenVINO gives garbage if a table's last bag is empty."""
    spare = batch.ids.new_zeros(1)
    ids = torch.cat([part for each in batch.ids_by_table() for part in (each, spare)])
    return Batch(ids, torch.nn.functional.pad(batch.lengths, (0, 1), value=1))


class OpenVino:
    def __init__(self, model: Model, weights: Weights, dtype: str) -> None:
        self._tables = weights.tables
        self._request = cache(self._compile)

    def _build(self, n_bags: int) -> Any:
        ids = [ops.parameter([-1], ov.Type.i32) for _ in self._tables]
        offsets = [ops.parameter([n_bags], ov.Type.i32) for _ in self._tables]
        tables = (ov.op.Constant(table.numpy(), shared_memory=True) for table in self._tables)
        blocks = list(map(ops.embedding_bag_offsets, tables, ids, offsets))
        return ov.Model([ops.concat(blocks, 1)], ids + offsets)

    def _compile(self, n_bags: int) -> tuple[Any, torch.Tensor]:
        options = {
            "PERFORMANCE_HINT": "LATENCY",
            "INFERENCE_NUM_THREADS": torch.get_num_threads(),
            "INFERENCE_PRECISION_HINT": "f32",
            "ENABLE_CPU_PINNING": False,  # it would pin the thread that times everyone
        }
        request = (
            ov.Core().compile_model(self._build(n_bags), "CPU", options).create_infer_request()
        )
        output = torch.zeros(n_bags, sum(table.shape[1] for table in self._tables))
        request.set_output_tensor(lend(output))
        return request, output

    def prepare(self, batch: Batch) -> Call:
        ids, offsets = split_by_table(add_spare_sample(batch))
        request, output = self._request(batch.lengths.shape[1] + 1)
        inputs = dict(enumerate(map(lend, (*ids, *(each[:-1] for each in offsets)))))
        results = [output[:-1]]

        def call(_kept_alive: object = (ids, offsets)) -> list[torch.Tensor]:
            request.set_input_tensors(inputs)
            request.infer(share_outputs=True)
            return results

        return call
