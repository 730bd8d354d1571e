"""Usage: export_modules.py CASE

Exports a live model into this folder, with a batch and with TorchRec's outputs for it.
"""

import shutil
import sys
from pathlib import Path

import raw_ids
import recwire
import torch
from live import Wired, changed, ebc, ec, make_batch, randomise
from recording.recorder import batch_fields, shortest_floats, table, write_json
from torch import nn
from torchrec import EmbeddingBagCollection, JaggedTensor, KeyedTensor
from torchrec.modules.feature_processor import PositionWeightedProcessor
from torchrec.modules.fused_embedding_modules import FusedEmbeddingBagCollection


def describe(name, output):
    fields = {"values": shortest_floats(output.values())}
    if isinstance(output, KeyedTensor):
        return fields | {"keys": output.keys(), "length_per_key": output.length_per_key()}
    keys, width = [name.rpartition(".")[2]], output.values().shape[1]
    return fields | {"keys": keys, "length_per_key": [width], "lengths": output.lengths().tolist()}


def record(model, batch, outputs, **options):
    recwire.export(model, "model.rwm", **options)
    write_json(Path("config.json"), recwire.open("model.rwm").config)
    write_json(Path("batch.json"), batch_fields(batch, "lengths"))
    described = {name: describe(name, output) for name, output in outputs.items()}
    write_json(Path("expected.json"), {"outputs": described})


def sequences():
    model, batch = randomise(ec("a", "b")), make_batch("ab")
    record(model, batch, model(batch))


def plain_tables():
    model = nn.ModuleDict({"a": nn.Embedding(20, 4), "b": nn.EmbeddingBag(20, 4, mode="max")})
    model.b.padding_idx, batch = 3, make_batch("ab")
    rows = JaggedTensor(randomise(model).a(batch["a"].values()), lengths=batch["a"].lengths())
    pooled = model.b(batch["b"].values(), batch["b"].offsets()[:-1])
    record(model, batch, {"a": rows, "b": KeyedTensor(["b"], [4], pooled)})


def fused_with_processor():
    tables = ebc("a", "b").embedding_bag_configs()
    model = Wired(
        lambda model, batch: model.tables(model.positions(batch)),
        positions=PositionWeightedProcessor({"a": 3, "b": 4}),
        tables=FusedEmbeddingBagCollection(tables, torch.optim.SGD, {"lr": 0.1}, is_weighted=True),
    )
    batch = make_batch("ab")
    record(randomise(model), batch, {"tables": model(batch)}, sample=batch)


def managed(make_map, is_pooled):
    ids = raw_ids.draw_ids(40)
    maps = {"t0": raw_ids.fill(make_map(), ids[:30])}
    model, batch = raw_ids.managed(maps, ["a"], is_pooled).eval(), raw_ids.one_each(ids, "a")
    output = model(batch)[0]
    record(model, batch, {"pooled": output} if is_pooled else output)


def mch():
    managed(raw_ids.mch, is_pooled=True)


def hash_zch():
    managed(raw_ids.hash_zch, is_pooled=False)


def block_checksums():
    """The batch reads each of the table's three blocks."""
    model, batch = randomise(EmbeddingBagCollection([table("t", 1200, 8, "a")])), make_batch("a")
    batch = changed(batch, values=torch.linspace(0, 1199, len(batch.values())).long())
    record(model, batch, {"pooled": model(batch)})


def prediction():
    """tests/onnx runs the folder."""

    def forward(model, dense, batch):
        hashed = changed(batch, values=batch.values() * 7 % 20)
        pooled, rows = model.tables(hashed).values(), model.rows(batch)["b"].to_padded_dense(2)
        return {"score": model.head(dense + pooled + rows.sum(1))}

    model = randomise(Wired(forward, tables=ebc("a"), rows=ec("b"), head=nn.Linear(8, 1)))
    dense, batch = torch.eye(4, 8), make_batch("ab")
    recwire.onnx.export(model, "../folder", (dense[:3], make_batch("ab", 3, seed=1)))
    shutil.copytree("../folder", ".", dirs_exist_ok=True)
    write_json(Path("config.json"), recwire.open("sparse.rwm").config)
    scores = shortest_floats(model(dense, batch)["score"])
    call = {"dense": dense.tolist(), "batch": batch_fields(batch, "lengths"), "score": scores}
    write_json(Path("call.json"), call)


if __name__ == "__main__":
    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    globals()[sys.argv[1]]()
