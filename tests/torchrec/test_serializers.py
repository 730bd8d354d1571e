"""ThriftSerializer on the kinds that TorchRec's own serializer lacks, and on a user's module."""

import pytest
import recwire
import torch
from live import ROWS, Wired, assert_same_outputs, ebc, make_batch, randomise
from raw_ids import assert_identical, draw_ids, fill, hash_zch, managed, mch, name_values, one_each
from recwire.torchrec import ThriftSerializer, decapsulate_ir_modules, encapsulate_ir_modules
from torch import nn
from torchrec import KeyedJaggedTensor
from torchrec.modules.feature_processor import PositionWeightedProcessor
from torchrec.modules.fused_embedding_modules import FusedEmbeddingBagCollection

IDS = draw_ids(80)


def trace(model, batch):
    model, paths = encapsulate_ir_modules(model)
    return torch.export.export(
        model, (batch,), strict=False, preserve_module_call_signature=tuple(paths)
    )


def make_raw(is_pooled, make_map):
    maps = {"t0": fill(make_map(), IDS[:40]), "t1": fill(make_map(), IDS[20:60])}
    raw = managed(maps, is_pooled=is_pooled)
    return Wired(lambda self, batch: name_values(self.raw(batch), "raw"), raw=raw).eval()


@pytest.mark.parametrize("is_pooled", [True, False])
@pytest.mark.parametrize("make_map", [mch, hash_zch])
def test_raw_ids_pass_through_a_program(path, is_pooled, make_map):
    model, batch = make_raw(is_pooled, make_map), one_each(IDS)
    program = trace(make_raw(is_pooled, make_map), batch)
    restored = decapsulate_ir_modules(torch.export.unflatten(program))
    restored.load_state_dict(model.state_dict())
    restored.raw.eval()
    torch.testing.assert_close(restored(batch), model(batch), rtol=0, atol=0)

    torch.export.save(program, path.with_suffix(".pt2"))
    for source in (program, path.with_suffix(".pt2")):
        recwire.export(source, path)
        assert_identical(recwire.open(path)(batch), model(batch))


def test_a_program_cannot_give_remapped_features():
    with pytest.raises(recwire.UnsupportedError, match="return_remapped_features"):
        encapsulate_ir_modules(managed({"t0": mch()}, "a", return_remapped_features=True))


def test_sequences_pass_through_a_program(path):
    def make():
        history = make_raw(False, mch).raw._embedding_module
        return Wired(lambda self, batch: name_values((self.ec(batch), None), "ec"), ec=history)

    model, program = make(), trace(make(), make_batch("ab"))
    restored = decapsulate_ir_modules(torch.export.unflatten(program))
    restored.load_state_dict(model.state_dict())
    torch.testing.assert_close(restored(make_batch("ab")), model(make_batch("ab")), rtol=0, atol=0)
    recwire.export(program, path)
    assert_identical(recwire.open(path)(make_batch("ab")), model(make_batch("ab")))


class Tower(nn.Module):
    def __init__(self, scale, tables, below=None):
        super().__init__()
        self.scale, self.tables, self.below = scale, tables, below

    def forward(self, batch):
        pooled = self.scale * self.tables(batch).values()
        return pooled if self.below is None else torch.cat([pooled, self.below(batch)], dim=1)


class TowerSerializer(ThriftSerializer):
    _module_cls = Tower

    @classmethod
    def children(cls, module):
        return [name for name, _ in module.named_children()]

    @classmethod
    def serialize_to_dict(cls, module):
        return {"scale": module.scale}

    @classmethod
    def deserialize_from_dict(cls, metadata_dict, device=None, unflatten_ep=None):
        below = getattr(unflatten_ep, "below", None)
        return Tower(metadata_dict["scale"], unflatten_ep.tables, below)


@pytest.mark.parametrize("name", ["Tower", f"{__name__}.Tower"])
def test_a_users_serializer(name, monkeypatch):
    def make():
        towers = Tower(2.5, ebc("a"), Tower(-3, ebc("b", "c")))
        return randomise(Wired(lambda self, batch: {"all": self.towers(batch)}, towers=towers))

    monkeypatch.setitem(ThriftSerializer.module_to_serializer_cls, name, TowerSerializer)
    model, program = make(), trace(make(), make_batch())
    restored = decapsulate_ir_modules(torch.export.unflatten(program))
    assert type(restored.towers) is type(restored.towers.below) is Tower
    assert (restored.towers.scale, restored.towers.below.scale) == (2.5, -3)
    restored.load_state_dict(model.state_dict())
    assert_same_outputs(restored(make_batch()), model(make_batch()))

    monkeypatch.undo()
    with pytest.raises(recwire.UnsupportedError, match="Tower"):
        decapsulate_ir_modules(torch.export.unflatten(program))


def fused():
    tables = ebc("a", "b").embedding_bag_configs()
    return FusedEmbeddingBagCollection(tables, torch.optim.SGD, {"lr": 0.1})


def call_plain(model, batch):
    ids, offsets = batch["a"].values(), batch["a"].offsets()[:-1]
    return {"rows": model.rows(ids), "bag": model.bag(ids, offsets)}


OTHERS = {
    "fused": lambda: Wired(lambda m, batch: {"part": m.part(batch).values()}, part=fused()),
    "processor": lambda: Wired(
        lambda m, batch: {"part": m.part(m.positions(batch)).values()},
        positions=PositionWeightedProcessor({"a": 3, "b": 4}),
        part=ebc("a", "b", is_weighted=True),
    ),
    "plain": lambda: Wired(
        call_plain,
        rows=nn.Embedding(ROWS, 4),
        bag=nn.EmbeddingBag(ROWS, 4, mode="max", padding_idx=3),
    ),
}


@pytest.mark.parametrize("kind", OTHERS)
@torch.no_grad()
def test_other_kinds_pass_through_a_program_and_a_file(path, kind):
    model, batch = randomise(OTHERS[kind]()), make_batch("ab")
    program = trace(randomise(OTHERS[kind]()), batch)
    restored = decapsulate_ir_modules(torch.export.unflatten(program))
    restored.load_state_dict(model.state_dict())
    assert_same_outputs(restored(batch), model(batch))

    recwire.export(program, path, inputs={"part": ["positions"]} if kind == "processor" else None)
    given = batch
    if kind == "plain":
        given = KeyedJaggedTensor.from_jt_dict(dict.fromkeys(["rows", "bag"], batch["a"]))
    ours = {name: torch.from_dlpack(o.values()) for name, o in recwire.open(path)(given).items()}
    assert_same_outputs(model(batch), ours)
    assert_same_outputs(recwire.to_torchrec(path)(given), ours)


def test_a_program_that_changes_a_plain_tables_ids_is_refused(path):
    model = Wired(lambda m, batch: m.rows(batch.values() % 7), rows=nn.Embedding(ROWS, 4))
    with pytest.raises(recwire.UnsupportedError, match=r"'rows' .*remainder"):
        recwire.export(trace(model, make_batch()), path)
