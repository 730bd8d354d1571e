"""Each way to score a request, from its bare arrays."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

import onnxruntime
import recwire.onnx
import torch
import torchrec

from bench.lookup.workloads import Model, Workload, make_batches
from bench.predict.gather import name_table, write_graph
from bench.predict.models import KEYS, N_DENSE, Case

# With an id for each feature, their rows are still several times the size of an L3 cache.
SAMPLES_IN_ROTATION = 32_768

RECWIRE, EAGER, GATHER = "recwire", "eager TorchRec", "ONNX Runtime"


@dataclass(frozen=True)
class Request:
    dense: torch.Tensor
    values: torch.Tensor
    lengths: torch.Tensor

    @property
    def tensors(self) -> tuple[torch.Tensor, ...]:
        return self.dense, self.values, self.lengths

    @cached_property
    def arrays(self) -> tuple[Any, ...]:
        return tuple(tensor.numpy() for tensor in self.tensors)


# Does what is not timed, and gives the call that is.
Contender = Callable[[Request], Callable[[], Any]]


def make_requests(case: Case, batch_size: int) -> list[Request]:
    workload = Workload(case.name, Model(case.rows), batch_size, case.bag_lengths, is_ragged=False)
    batches = make_batches.__wrapped__(workload, max(SAMPLES_IN_ROTATION // batch_size, 2))
    generator = torch.Generator().manual_seed(batch_size)
    dense = torch.rand(len(batches), batch_size, N_DENSE, generator=generator)
    lengths = batches[0].lengths.flatten().long()
    return [Request(x, batch.ids, lengths) for x, batch in zip(dense, batches, strict=True)]


def as_arguments(dense: Any, values: Any, lengths: Any) -> tuple[Any, Any]:
    return dense, torchrec.KeyedJaggedTensor(KEYS, values, lengths=lengths)


def call_torchrec(model: Any) -> Contender:
    def score(*tensors: torch.Tensor) -> Any:
        return model(*as_arguments(*tensors))

    return lambda request: partial(score, *request.tensors)


def call_recwire(case: Case, folder: Path, n_threads: int) -> Contender:
    predict = recwire.onnx.open(folder, n_threads, load="huge-pages")

    def score(dense: Any, values: Any, lengths: Any) -> Any:
        return predict(dense, recwire.KeyedJaggedTensor(KEYS, values, lengths=lengths))

    # The first read of each part of a table verifies its checksum, which is no cost of serving.
    every_id = torch.cat([torch.arange(n_rows) for n_rows in case.rows])
    score(torch.zeros(1, N_DENSE), every_id, case.rows)
    return lambda request: partial(score, *request.arrays)


@cache
def _place_ids(case: Case, batch_size: int) -> Any:
    """Where a KeyedJaggedTensor has each id of a matrix with a row for each sample."""
    counts = [batch_size * length for length in case.bag_lengths]
    bags = torch.arange(sum(counts)).split(counts)
    return torch.cat([bag.view(batch_size, -1) for bag in bags], dim=1).numpy()


def name_feeds(case: Case, request: Request) -> dict[str, Any]:
    """The inputs of the graph with Gather nodes."""
    dense, values, _ = request.arrays
    return {"dense_features": dense, "ids": values[_place_ids(case, len(dense))]}


class Trained:
    """A model, and the files that each contender serves it from."""

    def __init__(self, case: Case, folder: Path) -> None:
        self.case, self.model = case, case.make_model()
        self.exported, self.graph = folder / "exported", folder / "gather.onnx"
        bags = self.model.sparse_arch.embedding_bag_collection.embedding_bags
        self._tables = {key: bags[key].weight.detach().numpy() for key in KEYS}

        sample = as_arguments(*make_requests(case, 16)[0].tensors)
        recwire.onnx.export(self.model, self.exported, sample)
        write_graph(self.exported / "model.onnx", case, self._tables, self.graph)

    def _call_gather(self, n_threads: int) -> Contender:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = n_threads
        # It reads PyTorch's copy of the tables, which is on huge pages.
        self._lent = [onnxruntime.OrtValue.ortvalue_from_numpy(t) for t in self._tables.values()]
        for key, table in zip(KEYS, self._lent, strict=True):
            options.add_initializer(name_table(key), table)
        session = onnxruntime.InferenceSession(self.graph, options, ["CPUExecutionProvider"])
        outputs = [output.name for output in session.get_outputs()]

        def score(feeds: dict[str, Any]) -> Any:
            return session.run(outputs, feeds)[0]

        return lambda request: partial(score, name_feeds(self.case, request))

    def open(self, n_threads: int) -> dict[str, Contender]:
        return {
            RECWIRE: call_recwire(self.case, self.exported, n_threads),
            EAGER: call_torchrec(self.model),
            GATHER: self._call_gather(n_threads),
        }
