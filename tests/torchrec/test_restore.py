"""recwire.to_torchrec, in one process."""

import pytest
import recwire
import torch
from live import ROOT, Ranker, assert_same_outputs, ebc, make_batch, randomise
from recording import ir_json
from recording.quantised import quantise
from torchrec import DataType, EmbeddingBagCollection

pytestmark = pytest.mark.filterwarnings("ignore::recwire.DeviceWarning")


def test_gives_back_the_same_modules(ranker, path):
    recwire.export(ranker, path)
    restored = recwire.to_torchrec(path)
    assert ir_json.describe(restored) == ir_json.describe(ranker)
    for key, tensor in restored.state_dict().items():
        assert torch.equal(tensor, ranker.state_dict()[key])

    outputs = restored(make_batch())
    assert outputs.keys() == set(recwire.open(path).output_names)
    assert_same_outputs(outputs, ranker(make_batch()))


@pytest.mark.parametrize("name", ["sparse.plain", "sparse.by_collection", "by_feature"])
def test_a_lone_module_comes_back_as_itself(ranker, path, name):
    module = ranker.get_submodule(name)
    recwire.export(module, path)
    restored = recwire.to_torchrec(path, device="cpu")
    assert type(restored) is type(module)
    assert torch.equal(restored(make_batch()).values(), module(make_batch()).values())


def test_quantised_tables_come_back_widened(path):
    module = quantise(randomise(ebc("a", "b", is_weighted=True)), [DataType.INT4, DataType.FP16])
    recwire.export(module, path)
    batch = make_batch(weighted=True)
    assert_same_outputs({"": recwire.to_torchrec(path)(batch)}, {"": module(batch)})


def test_half_tables_stay_so(path):
    recwire.export(module := ebc("a", data_type=DataType.FP16), path)
    torch.testing.assert_close(recwire.to_torchrec(path).state_dict(), module.state_dict())


def test_meta_allocates_nothing(ranker, path):
    recwire.export(ranker, path)
    with (
        torch.profiler.profile(profile_memory=True) as profile,
        pytest.warns(recwire.DeviceWarning, match="recorded on cpu") as caught,
    ):
        restored = recwire.to_torchrec(path, device="meta")
    assert caught[0].filename == __file__
    assert max(event.cpu_memory_usage for event in profile.events()) == 0
    assert all(tensor.is_meta for tensor in restored.state_dict().values())

    with pytest.raises(recwire.DeviceError, match="to_empty"):
        recwire.torchrec.load_weights(restored, path)
    recwire.torchrec.load_weights(restored.to_empty(device="cpu"), path)
    assert_same_outputs(restored(make_batch()), ranker(make_batch()))


def test_fills_the_users_own_model(ranker, path):
    recwire.export(ranker, path)
    recwire.torchrec.load_weights(other := Ranker(), path)
    assert torch.equal(other(make_batch())["item"], ranker(make_batch())["item"])


def test_a_mismatch_changes_nothing(path):
    recwire.export(ebc("a", "b"), path)
    narrower = EmbeddingBagCollection(
        ebc("a").embedding_bag_configs() + ebc("b", dim=4).embedding_bag_configs()
    )
    for module, error in [(ebc("a"), recwire.NotFoundError), (narrower, recwire.ShapeError)]:
        before = module.embedding_bags["t_a"].weight.clone()
        with pytest.raises(error, match="t_b"):
            recwire.torchrec.load_weights(module, path)
        assert torch.equal(module.embedding_bags["t_a"].weight, before)


def test_refuses_a_gpu_that_is_not_there_and_a_pea(path):
    recwire.export(ebc("a"), path, device="cuda:63")
    with pytest.raises(recwire.DeviceError, match='device="cpu"'):
        recwire.to_torchrec(path)

    pea = ROOT / "tests/fixtures/models/pea"
    recwire.export((pea / "config.json").read_bytes(), path, weights=pea / "weights.safetensors")
    with pytest.raises(recwire.UnsupportedError, match="PooledEmbeddingArch"):
        recwire.to_torchrec(path)
