"""Sequences and raw ids, beside TorchRec's own modules."""

import statistics
from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import Any

import recwire as rw
import torch
from torch import nn
from torchrec import (
    DataType,
    EmbeddingBagCollection,
    EmbeddingBagConfig,
    EmbeddingCollection,
    EmbeddingConfig,
    KeyedJaggedTensor,
)
from torchrec.inference.modules import quantize_inference_model
from torchrec.modules.hash_mc_modules import HashZchManagedCollisionModule
from torchrec.modules.mc_embedding_modules import ManagedCollisionEmbeddingBagCollection
from torchrec.modules.mc_modules import (
    LFU_EvictionPolicy,
    ManagedCollisionCollection,
    MCHManagedCollisionModule,
)

from bench.lookup.extras import show
from bench.lookup.native import Limit, open_model
from bench.lookup.setting import Setting
from bench.lookup.targets import Verdict
from bench.lookup.timing import Call, check_agreement, median_seconds, warm_up
from bench.lookup.workloads import SEQUENCES, Batch, Model, Weights, make_weights

CPU, META = torch.device("cpu"), torch.device("meta")
N_BATCHES = 4


def call_module(module: nn.Module, model: Model, batch: Batch) -> Any:
    """It makes the KeyedJaggedTensor too, as recwire's call does."""
    return module(KeyedJaggedTensor(model.names, batch.ids, lengths=batch.lengths.flatten()))


def draw_histories(model: Model, generator: torch.Generator) -> Batch:
    """Every table has the same lengths in another order, and so as many ids."""
    lengths = torch.randint(1, 1001, (256,), generator=generator, dtype=torch.int32)
    orders = torch.rand(len(model.rows), len(lengths), generator=generator).argsort()
    n_ids = len(model.rows) * int(lengths.sum())
    return Batch(torch.randint(min(model.rows), (n_ids,), generator=generator), lengths[orders])


def make_ec(model: Model, weights: Weights, dtype: str) -> nn.Module:
    stored = DataType.FP16 if dtype == "fp16" else DataType.FP32
    configs = [
        EmbeddingConfig(*table.shape, name, stored, [name])
        for name, table in zip(model.names, weights.tables, strict=True)
    ]
    ec = EmbeddingCollection(configs, META).to_empty(device=CPU)
    ec.load_state_dict(weights.state_dict(model))
    holder = nn.ModuleDict({"ec": ec})
    return (quantize_inference_model(holder) if dtype == "int8" else holder)["ec"]


def time_sequences(setting: Setting, model: Model, dim: int, dtype: str) -> dict[str, float]:
    generator = torch.Generator().manual_seed(0)
    batches = [draw_histories(model, generator) for _ in range(N_BATCHES)]
    weights = make_weights(model, dim)
    ec = make_ec(model, weights, dtype)

    def run_ec(batch: Batch) -> list[torch.Tensor]:
        return [each.values() for each in call_module(ec, model, batch).values()]

    def as_one_hot(batch: Batch) -> Batch:
        return Batch(batch.ids, torch.ones(len(model.rows), int(batch.lengths[0].sum())).int())

    with setting.export_and_open(model, weights, dtype) as recwire, recwire.context(1) as context:
        calls: dict[str, list[Call]] = {
            "recwire": [recwire.prepare(context, b, int(b.lengths[0].sum())) for b in batches],
            "TorchRec": [partial(run_ec, each) for each in batches],
        }
        warm_up(calls["recwire"])
        check_agreement(calls["recwire"], calls["TorchRec"], f"TorchRec on {dtype} sequences")
        limit = Limit(recwire, 1)
        calls["limit"] = limit.prepare_fastest([as_one_hot(each) for each in batches])
        seconds = median_seconds(calls, setting.n_rounds)
        limit.close()
    show(f"Sequences in {dtype} at dim {dim}", seconds)
    return seconds


def measure_sequences(setting: Setting) -> Iterator[Verdict]:
    cases = {
        (dtype, dim): time_sequences(setting, SEQUENCES, dim, dtype)
        for dtype, dim in product(("fp32", "fp16", "int8"), (64, 128))
    }
    for dtype in ("fp32", "fp16", "int8"):
        own = [seconds for (kind, _), seconds in cases.items() if kind == dtype]
        over_ec = statistics.geometric_mean(each["TorchRec"] / each["recwire"] for each in own)
        over_limit = statistics.geometric_mean(each["recwire"] / each["limit"] for each in own)
        yield Verdict(f"{dtype} sequences, over TorchRec", over_ec, 1.5)
        yield Verdict(f"{dtype} sequences, time over the limit", over_limit, at_most=1.2)


def fill_mch(raw_ids: torch.Tensor) -> tuple[nn.Module, torch.Tensor]:
    """Gives the map, and the ids that it holds."""
    id_map = MCHManagedCollisionModule(len(raw_ids) + 1, CPU, LFU_EvictionPolicy(), 1)
    id_map._mch_sorted_raw_ids[:-1] = raw_ids.sort().values
    id_map._mch_remapped_ids_mapping[:-1] = torch.randperm(len(raw_ids))
    return id_map, raw_ids


def fill_hash_zch(raw_ids: torch.Tensor, n_buckets: int = 8) -> tuple[nn.Module, torch.Tensor]:
    """FBGEMM inserts only on a GPU, so the ids probe here, all at once, into a map 80% full."""
    id_map = HashZchManagedCollisionModule(len(raw_ids) * 5 // 4, CPU, n_buckets).eval()
    slots, size = id_map._hash_zch_identities.data.view(-1), id_map.output_size() // n_buckets
    starts = torch.ops.fbgemm.zero_collision_hash(
        raw_ids, id_map._hash_zch_identities[:size], 0, circular_probe=True, readonly=True
    )[0]
    waiting = raw_ids
    for step in range(id_map._max_probe):
        places = waiting % n_buckets * size + (starts + step) % size
        is_free = slots[places] == -1
        slots[places[is_free]] = waiting[is_free]
        waits = slots[places] != waiting
        waiting, starts = waiting[waits], starts[waits]
    return id_map, slots[slots != -1]


def draw_raw_ids(held: torch.Tensor, generator: torch.Generator) -> Batch:
    lengths = torch.full((1, 2048), 20, dtype=torch.int32)
    ids = held[torch.randint(len(held), (int(lengths.sum()),), generator=generator)]
    is_miss = torch.rand(len(ids), generator=generator) < 0.1
    return Batch(torch.where(is_miss, ids ^ 0x5555, ids), lengths)


def measure_raw_ids(setting: Setting, n_ids: int = 10_000_000, dim: int = 64) -> Iterator[Verdict]:
    torch.manual_seed(0)
    generator = torch.Generator().manual_seed(0)
    raw_ids = torch.randint(-(2**63), 2**63 - 1, (n_ids,), generator=generator)
    for name, fill, target in (("MCH", fill_mch, 4), ("HashZch", fill_hash_zch, 2)):
        id_map, held = fill(raw_ids)
        model = Model((id_map.output_size(),))
        configs = [EmbeddingBagConfig(model.rows[0], dim, "t0", feature_names=["t0"])]
        ebc = EmbeddingBagCollection(configs, device=META).to_empty(device=CPU)
        ebc.load_state_dict(make_weights(model, dim).state_dict(model))
        maps = ManagedCollisionCollection({"t0": id_map}, configs)
        module = ManagedCollisionEmbeddingBagCollection(ebc, maps).eval()

        def run_module(batch: Batch, module: nn.Module = module, model: Model = model) -> Any:
            return [call_module(module, model, batch)[0].values()]

        batches = [draw_raw_ids(held, generator) for _ in range(64)]
        with (
            setting.export_module(module) as path,
            open_model(setting.library, path, setting.load, model, dim) as recwire,
            recwire.context(1) as context,
        ):
            calls: dict[str, list[Call]] = {
                "recwire": [recwire.prepare(context, each) for each in batches],
                "TorchRec": [partial(run_module, each) for each in batches],
            }
            warm_up(calls["recwire"])
            check_agreement(calls["recwire"], calls["TorchRec"], f"TorchRec's {name}")
            seconds = median_seconds(calls, setting.n_rounds)
            blobs = rw.open(path).describe()["blobs"]

        show(f"Raw ids through {name}, and pooling", seconds)
        map_bytes = sum(blob["bytes"] for blob in blobs if blob["kind"] == "id_map")
        yield Verdict(f"{name}, over TorchRec", seconds["TorchRec"] / seconds["recwire"], target)
        yield Verdict(f"{name}, bytes of map for each id", map_bytes / len(held), at_most=24)


SPARSE_MODULES = {"sequences": measure_sequences, "raw-ids": measure_raw_ids}
