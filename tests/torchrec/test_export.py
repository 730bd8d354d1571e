"""recwire.export on live modules: finding them, refusing them, and storing a sample."""

import ctypes
import os
import subprocess

import pytest
import recwire
import torch
from live import (
    Ranker,
    Wired,
    assert_file_matches,
    assert_same_outputs,
    ebc,
    make_batch,
    randomise,
    scaled,
)
from recording.quantised import quantise
from torch import nn
from torch._subclasses import FakeTensorMode
from torchrec import (
    DataType,
    EmbeddingBagCollection,
    EmbeddingBagConfig,
    KeyedJaggedTensor,
    KeyedTensor,
)
from torchrec.inference.modules import quantize_inference_model
from torchrec.models.dlrm import DLRM
from torchrec.modules.feature_processor_ import FeatureProcessor
from torchrec.modules.fp_embedding_modules import FeatureProcessedEmbeddingBagCollection
from torchrec.modules.regroup import KTRegroupAsDict
from torchrec.quant.embedding_modules import MODULE_ATTR_ROW_ALIGNMENT_INT

DLRM_PATH = "sparse_arch.embedding_bag_collection"


def run_command(*arguments):
    command = [f"{os.environ['RECWIRE_BUILD_DIR']}/cli/recwire", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("is_quantised", [False, True])
@pytest.mark.parametrize("form", ["tuple", "keywords", "batch alone"])
def test_dlrm(path, is_quantised, form):
    model = randomise(DLRM(ebc("a", "b", dim=16), 3, [16], [4, 1]))
    if is_quantised:
        model = quantize_inference_model(model)
    dense, batch = torch.ones(4, 3), make_batch()
    samples = {
        "tuple": (dense, batch),
        "keywords": {"dense_features": dense, "sparse_features": batch},
        "batch alone": batch,
    }
    report = recwire.export(model, path, max_batch=64, max_ids=3, sample=samples[form])

    assert {table.dtype for table in report.tables} == {"int8" if is_quantised else "fp32"}
    assert report.replay.batch_size == 4
    other = make_batch(size=64, seed=1)
    assert_same_outputs(
        recwire.open(path)(other), {DLRM_PATH: model.get_submodule(DLRM_PATH)(other)}
    )


def test_every_kind_of_module(path, ranker):
    recwire.export(ranker, path)
    assert_file_matches(path, ranker)


def test_a_lone_module(path):
    module = ebc("a", is_weighted=True)
    batch = make_batch(weighted=True)
    batch.weights().requires_grad_()
    recwire.export(module, path, sample=batch)
    assert_same_outputs(recwire.open(path)(batch), {"pooled": module(batch)})


@pytest.mark.parametrize("alignment", [1, 16, 64])
def test_quantised_rows_of_any_alignment(path, alignment):
    module = ebc("a", "b", "c")
    setattr(module, MODULE_ATTR_ROW_ALIGNMENT_INT, alignment)
    module = quantise(module, [DataType.INT8, DataType.INT2, DataType.FP16])
    assert recwire.export(module, path, sample=make_batch()).replay.largest_error < 1e-6
    assert recwire.export(module, path, "int4", sample=make_batch()).replay.largest_error > 1e-6


@pytest.mark.parametrize("split", [False, True])
def test_the_state_dict_of_a_quantised_module(path, split):
    types = [DataType.INT8, DataType.INT4, DataType.INT2]
    module = quantise(randomise(ebc("a", "b", "c", dim=16)), types, split)
    recwire.export(module, path, weights=module.state_dict())
    assert_same_outputs(recwire.open(path)(make_batch()), {"pooled": module(make_batch())})


def test_tables_are_read_in_place_and_in_pieces(path):
    module = EmbeddingBagCollection([EmbeddingBagConfig(1 << 18, 16, "t")])
    with torch.profiler.profile(profile_memory=True) as profile:
        recwire.export(module, path, dtype="int8")
    assert any(event.name == "aten::slice" for event in profile.events())
    assert max(event.cpu_memory_usage for event in profile.events()) < 1 << 18


class Doubling(FeatureProcessor):
    def forward(self, features):
        return features


def with_bag(**attributes):
    module = ebc("c")
    vars(module.embedding_bags["t_c"]).update(attributes)
    return module


@pytest.mark.parametrize(
    ("make", "named"),
    [
        (
            lambda: FeatureProcessedEmbeddingBagCollection(
                ebc("c", is_weighted=True), {"c": Doubling()}
            ),
            r"other\._feature_processors\.c' is a .*Doubling",
        ),
    ],
)
def test_refuses_what_it_lacks_unless_excluded(path, make, named):
    model = Wired(kept=ebc("a"), tower=Wired(other=make()))
    with pytest.raises(
        recwire.UnsupportedError, match=rf"'tower\.{named}.*exclude=\['tower.other'\]"
    ):
        recwire.export(model, path)
    assert not path.exists()

    for exclude in (["tower.other"], ["tower"], [type(model.tower.other)]):
        recwire.export(model, path, exclude=exclude)
        assert recwire.open(path).output_names == ["kept"]


@pytest.mark.filterwarnings("ignore:.*(torch.jit|TorchScript)")
@pytest.mark.parametrize(
    ("make", "fault"),
    [
        (lambda: torch.jit.script(ebc("c")), "modules.EmbeddingBagCollection in TorchScript"),
        (
            lambda: torch.jit.trace(nn.Embedding(5, 4), torch.tensor([1])),
            "a torch.nn.modules.sparse.Embedding in TorchScript",
        ),
        (lambda: with_bag(max_norm=1.0), "table 't_c' has max_norm=1.0"),
        (lambda: with_bag(padding_idx=0), "table 't_c' has padding_idx=0"),
        (lambda: with_bag(mode="max"), "table 't_c' has mode='max'"),
    ],
)
def test_refuses_a_module_that_its_config_does_not_describe(path, make, fault):
    model = Wired(kept=ebc("a"), dense=torch.jit.script(nn.Linear(2, 2)), other=make())
    with pytest.raises(recwire.UnsupportedError, match=rf"{fault}.*exclude=\['other'\]"):
        recwire.export(model, path)


def test_either_name_of_a_shared_module_can_be_excluded(path):
    model = Wired(first=(shared := ebc("a")), second=shared)
    for excluded, kept in [("first", "second"), ("second", "first")]:
        recwire.export(model, path, exclude=[excluded])
        assert recwire.open(path).output_names == [kept]


def test_refuses_what_makes_no_sense(path, ranker):
    with pytest.raises(recwire.NotFoundError, match=r"'sparse.plane'"):
        recwire.export(ranker, path, exclude=["sparse.plane"])
    with pytest.raises(recwire.NotFoundError, match="Linear holds no sparse module"):
        recwire.export(ranker.dense, path)
    with pytest.raises(recwire.DeviceError, match=r"on meta.*weights="):
        recwire.export(Ranker("meta"), path)
    with pytest.raises(recwire.DeviceError, match="on meta"):
        recwire.export(Ranker("meta"), path, sample=make_batch())
    with pytest.raises(TypeError, match="TorchRec's KeyedJaggedTensor"):
        recwire.export(ranker, path, sample=recwire.KeyedJaggedTensor(["a"], [1], lengths=[1]))
    assert not path.exists()


def test_a_meta_model_with_a_state_dict(path, ranker):
    recwire.export(Ranker("meta"), path, weights=ranker.state_dict())
    assert_file_matches(path, ranker)


def two_towers(forward):
    regroup = KTRegroupAsDict([["b", "a"]], ["both"])
    return randomise(Wired(forward, left=ebc("a", "b"), right=ebc("a", "b"), regroup=regroup))


def test_a_sample_shows_which_module_feeds_a_regroup(path):
    model = two_towers(lambda m, batch: {"left": m.left(batch), **m.regroup([m.right(batch)])})
    with pytest.raises(recwire.Error, match="'b'"):
        recwire.export(model, path)

    for options in ({"sample": make_batch()}, {"inputs": {"regroup": ["right"]}}):
        recwire.export(model, path, **options)
        exported = recwire.open(path)
        assert exported.config["inputs"] == {"regroup": ["right"]}
        assert_same_outputs(exported(make_batch()), model(make_batch()))


def test_a_sample_follows_a_copy_to_a_regroup(path):
    model = two_towers(lambda m, batch: (m.left(batch), m.regroup([scaled(m.right(batch), 1)])))
    recwire.export(model, path, sample=make_batch())
    assert recwire.open(path).config["inputs"] == {"regroup": ["right"]}

    model.left.load_state_dict(model.right.state_dict())
    with pytest.raises(recwire.UnsupportedError, match="no exported module"):
        recwire.export(model, path, sample=make_batch())


@pytest.mark.parametrize(
    ("forward", "message"),
    [
        (lambda m, batch: m.regroup([m.right(batch)]), "never reaches 'left'"),
        (
            lambda m, batch: (m.left(batch), m.regroup([scaled(m.right(batch))])),
            "no exported module",
        ),
        (
            lambda m, batch: (m.left(batch), m.right(make_batch(seed=1))),
            "'right' gets other lengths for the feature 'a'",
        ),
    ],
)
def test_a_sample_shows_wiring_that_recwire_lacks(path, forward, message):
    with pytest.raises(recwire.Error, match=message):
        recwire.export(two_towers(forward), path, sample=make_batch())
    assert not path.exists()


def test_a_sample_of_two_batches_leaves_the_model_as_it_was(path):
    def forward(model, ids, scores):
        pooled = model.ids(ids).values().mul_(2)
        return model.norm(pooled), model.scores(scores)

    model = Wired(forward, ids=ebc("a"), scores=ebc("b", is_weighted=True), norm=nn.BatchNorm1d(8))
    model.scores.eval()
    recwire.export(model, path, sample=(make_batch("a"), make_batch("b", weighted=True)))
    assert (model.training, model.ids.training, model.scores.training) == (True, True, False)
    assert model.norm.num_batches_tracked == 0
    assert not model.ids._forward_hooks


@pytest.mark.filterwarnings("ignore::recwire.DeviceWarning")
def test_verify_replays_on_any_device(path, ranker):
    report = recwire.export(ranker, path, dtype="int8", max_batch=1, device="cuda:63")
    replayed = run_command("verify", path, "--device", "cpu")
    assert replayed.returncode == 0
    assert "replayed a batch of 4 on cpu: largest error 0." in replayed.stdout
    assert "sample    45 ids in 20 bags" in run_command("inspect", path).stdout
    assert run_command("verify", path, "--checksums-only").stdout == f"{path}: OK\n"

    with pytest.warns(recwire.DeviceWarning):
        replay = recwire.verify(path, "cpu")
    assert replay == report.replay
    assert 0 < replay.largest_error < 1


def not_what_it_seems():
    module = ebc("a")
    module.embedding_bags["t_a"].register_forward_hook(lambda _, args, pooled: pooled * 1.001)
    return module


def test_a_sample_that_does_not_replay_loses_nothing(path):
    recwire.export(ebc("b"), path)
    before = path.read_bytes()
    with pytest.raises(recwire.InvalidError, match="feature 'a'"):
        recwire.export(not_what_it_seems(), path, sample=make_batch())
    assert list(path.parent.iterdir()) == [path]
    assert path.read_bytes() == before


def alter_manifest(path, old, new):
    """With a checksum that matches, as docs/file-format.md defines it."""
    contents = path.read_bytes()
    end = 24 + int.from_bytes(contents[12:16], "little")
    assert contents[24:end].count(old) == 1
    manifest = contents[24:end].replace(old, new)
    xxh3 = ctypes.CDLL("libxxhash.so.0").XXH3_64bits
    xxh3.restype = ctypes.c_uint64
    checksum = xxh3(manifest, ctypes.c_size_t(len(manifest))).to_bytes(8, "little")
    path.write_bytes(contents[:16] + checksum + manifest + contents[end:])


def test_verify_reports_a_sample_that_does_not_replay(path):
    module = ebc("a")
    recwire.export(module, path)
    first_row = module.embedding_bags["t_a"].weight[0].detach().numpy()  # the probe's first bag
    alter_manifest(path, first_row.tobytes() + bytes(32), (first_row * 2).tobytes() + bytes(32))
    failed = run_command("verify", path)
    assert (failed.returncode, failed.stdout) == (1, "")
    assert "past the tolerance" in failed.stderr


@pytest.mark.parametrize("sample", [None, make_batch()])
def test_replaces_a_file_alike_with_or_without_a_sample(path, sample):
    path.touch(0o600)
    (link := path.with_name("link.rwm")).symlink_to(path.name)
    recwire.export(ebc("a"), link, sample=sample)
    assert (link.is_symlink(), path.stat().st_mode & 0o777) == (True, 0o600)
    assert recwire.open(path).output_names == ["pooled"]

    with pytest.raises(recwire.FileError, match="not a regular file"):
        recwire.export(ebc("a"), path.parent, sample=sample)
    with pytest.raises(recwire.FileError, match=r"/nowhere/m\.rwm: cannot create"):
        recwire.export(ebc("a"), path.parent / "nowhere/m.rwm", sample=sample)
    assert set(path.parent.iterdir()) == {link, path}


def test_bad_tensors_raise(path):
    recwire.export(ebc("a"), path)
    model, ids, lengths = recwire.open(path), torch.arange(4), torch.tensor([2, 2])
    for values, message in [
        (ids.float(), "int32 or int64"),
        (ids.to("meta"), "meta"),
        (ids.to_sparse(), "values"),
    ]:
        with pytest.raises((recwire.Error, BufferError), match=message):
            model(KeyedJaggedTensor(["a"], values, lengths=lengths))


@pytest.mark.parametrize("offset", [0, 1])
def test_a_tensor_with_no_memory_raises(offset):
    with FakeTensorMode():
        fake = torch.arange(4 + offset)[offset:]
    freed = torch.arange(4 + offset)[offset:]
    freed.untyped_storage().resize_(0)
    for lengths in [fake, freed]:
        with pytest.raises(ValueError, match="lengths: it has a shape, but no memory"):
            recwire.KeyedJaggedTensor(["a"], [0] * 6, lengths=lengths)


def test_regroup_refuses_keys_that_name_rows():
    by_row = KeyedTensor(["x", "y"], [1, 1], torch.eye(2), key_dim=0)
    with pytest.raises(recwire.ShapeError, match="key_dim is 0"):
        recwire.regroup([by_row], [["y"]])


def test_tensors_are_shared_with_torch(path):
    recwire.export(module := ebc("a"), path)
    batch, out = make_batch("a"), torch.empty(4, 8)
    output = recwire.open(path)(batch, out={"pooled": out})["pooled"]
    assert torch.from_dlpack(output).data_ptr() == out.data_ptr()
    torch.testing.assert_close(out, module(batch).values())

    halves = KeyedTensor(["x", "y"], [3, 5], out.bfloat16())
    (regrouped,) = recwire.regroup([halves], [["y", "x"]])
    assert torch.equal(torch.from_dlpack(regrouped), torch.cat([halves["y"], halves["x"]], 1))
