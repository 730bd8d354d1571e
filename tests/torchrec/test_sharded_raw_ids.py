"""Three gloo ranks train id maps. The file must give what they give, misses included."""

import pytest
import recwire
import torch
from live import run_ranks
from raw_id_rank import MODELS, N_RANKS, list_ids, make_model
from raw_ids import assert_identical, managed, mch, name_values, one_each

FIRST_MAP = "raw._managed_collision_collection._managed_collision_modules.t0"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ranks")
    run_ranks("raw_id_rank.py", folder, N_RANKS)
    return folder


@pytest.mark.parametrize("name", MODELS)
def test_the_file_equals_the_sharded_model(folder, name):
    ours = recwire.open(folder / f"{name}.rwm")(one_each(list_ids(name)))
    for rank in range(N_RANKS):
        for trained_or_refilled in torch.load(folder / f"{name}-{rank}.pt"):
            assert_identical(ours, trained_or_refilled)
    assert all(len(torch.from_dlpack(o.values()).unique(dim=0)) > 25 for o in ours.values())


@pytest.mark.parametrize("name", MODELS)
def test_it_comes_back_whole_and_exports_again(folder, name, path):
    restored, batch = recwire.to_torchrec(folder / f"{name}.rwm"), one_each(list_ids(name))
    restored.load_state_dict(restored.state_dict())
    expected = torch.load(folder / f"{name}-0.pt")[0]
    torch.testing.assert_close(name_values(restored.raw(batch), "raw"), expected, rtol=0, atol=0)
    recwire.export(restored, path)
    assert_identical(recwire.open(path)(batch), expected)


def test_a_config_takes_its_segments_from_the_checkpoint(folder, path):
    config = recwire.open(folder / "pooled.rwm").config
    fields = config["modules"][FIRST_MAP]["metadata_dict"]
    assert fields.pop("output_segments") == [0, 21, 42, 61]
    recwire.export(config, path, weights=folder / "pooled")
    expected = torch.load(folder / "pooled-0.pt")[0]
    assert_identical(recwire.open(path)(one_each(list_ids("pooled"))), expected)

    fields["output_segments"] = [0, 21, 30, 42, 61]
    with pytest.raises(recwire.InvalidError, match="saved with the output_segments 0, 21, 42, 61"):
        recwire.export(config, path, weights=folder / "pooled")


def test_a_module_with_other_segments_is_not_filled(folder):
    model = make_model("pooled")
    model.raw = managed({"t0": mch(size=61), "t1": mch()})
    with pytest.raises(recwire.ShapeError, match=r"needs \[0, 21, 42, 61\]"):
        recwire.torchrec.load_weights(model, folder / "pooled.rwm")


def test_maps_out_of_order_are_refused_since_the_ranks_paired_them_by_name(folder, path):
    model = make_model("hashed")
    maps = model.raw._managed_collision_collection._managed_collision_modules
    maps["t0"] = maps.pop("t0")
    with pytest.raises(recwire.InvalidError, match="another order"):
        recwire.export(model, path, weights=folder / "hashed")
