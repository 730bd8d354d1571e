"""ThriftSerializer under torch.export, and exporting programs and .pt2 files.

TorchRec's wheels leave out `torchrec.ir`. Tests of its own functions run where it is installed.
"""

import json
from importlib import import_module

import pytest
import recwire
import torch
from live import Ranker, assert_file_matches, assert_same_outputs, make_batch, randomise
from recording import ir_json
from recwire.torchrec import ThriftSerializer, decapsulate_ir_modules, encapsulate_ir_modules
from torch import nn
from torchrec import EmbeddingCollection, EmbeddingConfig


class JsonBlobs(ThriftSerializer):
    """Leaves the bytes that TorchRec's JsonSerializer would."""

    @classmethod
    def encapsulate_module(cls, module):
        children = super().encapsulate_module(module)
        text = json.dumps(ir_json.envelope(module)).encode()
        module.ir_metadata = torch.tensor(list(text), dtype=torch.uint8)
        return children


@pytest.fixture(params=["recwire.torchrec", "torchrec.ir.utils"])
def utils(request):
    return pytest.importorskip(request.param, reason="this TorchRec has no torchrec.ir")


def trace(model, serializer=ThriftSerializer, encapsulate=encapsulate_ir_modules):
    model, paths = encapsulate(model, serializer)
    return torch.export.export(
        model, (make_batch(),), strict=False, preserve_module_call_signature=tuple(paths)
    )


def fresh_ranker():
    """The same weights as the `ranker` fixture's."""
    return randomise(Ranker())


@pytest.mark.parametrize("serializer", [ThriftSerializer, JsonBlobs])
def test_round_trip(utils, serializer, ranker):
    program = trace(fresh_ranker(), serializer, utils.encapsulate_ir_modules)
    expected = ranker(make_batch())
    traced = program.module()(make_batch())
    assert {k: v.shape for k, v in traced.items()} == {k: v.shape for k, v in expected.items()}

    restored = utils.decapsulate_ir_modules(torch.export.unflatten(program), ThriftSerializer)
    assert ir_json.describe(restored) == ir_json.describe(ranker)
    restored.load_state_dict(ranker.state_dict())
    assert_same_outputs(restored(make_batch()), expected)


@pytest.mark.parametrize("is_decomposed", [False, True])
def test_round_trip_with_a_dynamic_batch_size(is_decomposed, ranker):
    model, paths = encapsulate_ir_modules(fresh_ranker())
    batch, shapes = make_batch(), torch.export.ShapesCollection()
    shapes[batch.values()] = (torch.export.Dim("ids"),)
    shapes[batch.lengths()] = (len(batch.keys()) * torch.export.Dim("batch"),)
    program = torch.export.export(
        model,
        (batch,),
        dynamic_shapes=shapes,
        strict=False,
        preserve_module_call_signature=tuple(paths),
    )
    program = program.run_decompositions() if is_decomposed else program

    restored = decapsulate_ir_modules(torch.export.unflatten(program))
    restored.load_state_dict(ranker.state_dict())
    assert_same_outputs(restored(make_batch(size=9)), ranker(make_batch(size=9)))


def test_decapsulates_onto_another_device(utils):
    unflattened = torch.export.unflatten(trace(fresh_ranker()))
    with pytest.warns(recwire.DeviceWarning, match="recorded on cpu, but is now on meta"):
        restored = utils.decapsulate_ir_modules(unflattened, ThriftSerializer, torch.device("meta"))
    assert {name for name, t in restored.named_parameters() if not t.is_meta} == {
        "dense.weight",
        "dense.bias",
    }


def test_is_torchrecs_interface_and_reads_its_json(ranker):
    types = pytest.importorskip("torchrec.ir.types", reason="this TorchRec has no torchrec.ir")
    assert issubclass(ThriftSerializer, types.SerializerInterface)
    module = ranker.sparse.plain
    import_module("torchrec.ir.serializer").JsonSerializer.encapsulate_module(module)
    assert ir_json.describe(ThriftSerializer.decapsulate_module(module)) == ir_json.describe(module)


def test_blobs_are_compact_thrift(ranker):
    _, paths = encapsulate_ir_modules(ranker, ThriftSerializer)
    described = ir_json.describe(ranker)["modules"]
    assert sorted(paths) == sorted(described)
    for path in paths:
        blob = bytes(ranker.get_submodule(path).ir_metadata.tolist())
        assert blob == recwire.serialize(described[path], "compact")
    assert not any("ir_metadata" in key for key in ranker.state_dict())


@pytest.mark.parametrize("serializer", [ThriftSerializer, JsonBlobs])
def test_exports_a_program_and_its_file(serializer, ranker, path):
    program = trace(fresh_ranker(), serializer)
    recwire.export(program, path)
    assert_file_matches(path, ranker)

    archive, from_archive = path.with_name("m.pt2"), path.with_name("from-pt2.rwm")
    torch.export.save(program, archive)
    recwire.export(archive, from_archive)
    assert from_archive.read_bytes() == path.read_bytes()


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_a_file_of_half_tables(dtype, path):
    model = fresh_ranker()
    model.sparse.plain.to(dtype)
    recwire.export(model, direct := path.with_name("direct.rwm"))
    torch.export.save(trace(model), path.with_name("m.pt2"))
    recwire.export(path.with_name("m.pt2"), path)
    name = "sparse.plain.embedding_bags.t_a.weight"
    rows = [memoryview(recwire.open(p).read_rows(name)).tolist() for p in (path, direct)]
    assert rows[0] == rows[1] == model.get_parameter(name).tolist()


def test_a_program_on_meta_needs_weights(ranker, path):
    model, _ = encapsulate_ir_modules(Ranker("meta"))
    program = torch.export.export(model, (make_batch().to(torch.device("meta")),), strict=False)
    torch.export.save(program, path.with_name("m.pt2"))
    for source in (program, path.with_name("m.pt2")):
        with pytest.raises(recwire.DeviceError, match="on meta"):
            recwire.export(source, path)
        recwire.export(source, path, weights=ranker.state_dict())
        assert_file_matches(path, ranker)


def test_refuses_a_program_with_other_sparse_modules(ranker, path):
    class Unlisted(EmbeddingCollection):
        pass

    model = fresh_ranker()
    model.sequence = Unlisted([EmbeddingConfig(5, 4, "t")])
    program = trace(model)
    with pytest.raises(recwire.UnsupportedError, match=r"exclude=\['sequence'\]"):
        recwire.export(program, path)
    recwire.export(program, path, exclude=["sequence"])
    assert_file_matches(path, ranker)


def test_the_advice_never_excludes_the_whole_program(ranker, path):
    model = fresh_ranker()
    model.embeddings = nn.ModuleDict({"words": nn.Embedding(5, 4)})
    program = trace(model)
    with pytest.raises(recwire.UnsupportedError, match=r"exclude=\['embeddings'\]"):
        recwire.export(program, path)
    recwire.export(program, path, exclude=["embeddings"])
    assert_file_matches(path, ranker)


def test_refuses_what_is_no_such_program(path):
    archive = path.with_name("m.pt2")
    with pytest.raises(recwire.NotFoundError, match="no such file"):
        recwire.export(archive, path)

    torch.export.save(torch.export.export(nn.Linear(2, 2), (torch.ones(2),)), archive)
    with pytest.raises(recwire.NotFoundError, match="encapsulate_ir_modules"):
        recwire.export(archive, path)

    archive.write_bytes(archive.read_bytes()[:-100])
    with pytest.raises(recwire.MalformedError, match=r"not a .pt2 file"):
        recwire.export(archive, path)

    archive.unlink()
    archive.mkdir()
    with pytest.raises(recwire.FileError, match=r"m.pt2: cannot read"):
        recwire.export(archive, path)
