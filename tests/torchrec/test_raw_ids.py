"""Managed collision against the live modules. Rows must be identical."""

import copy

import pytest
import recwire
import torch
import torch.distributed.checkpoint as dcp
from live import Wired, changed, ebc, randomise
from raw_ids import (
    EXTREMES,
    SLOTS,
    assert_identical,
    draw_ids,
    fill,
    hash_zch,
    managed,
    mch,
    name_values,
    one_each,
    remap,
)
from torchrec.modules.hash_mc_evictions import HashZchEvictionConfig, HashZchEvictionPolicyName
from torchrec.modules.regroup import KTRegroupAsDict

DIVIDING = {"inference_dispatch_div_train_world_size": True}
MAPS = {
    "mch": (mch, {}),
    "mch of one slot": (mch, {"size": 1}),
    "mch of few ids": (mch, {"input_hash_size": 1000, "buckets": 2}),
    "hashed": (hash_zch, {}),
    "one bucket": (hash_zch, {"total_num_buckets": 1}),
    "short probe": (hash_zch, {"max_probe": 2}),
    "no probe": (hash_zch, {"max_probe": 0}),
    "runs of ids": (hash_zch, {"input_hash_size": 1000}),
    "uneven": (hash_zch, {"output_segments": [0, 7, 25, SLOTS]}),
    "dividing": (hash_zch, DIVIDING),
    "dividing runs": (hash_zch, {"input_hash_size": 1000, **DIVIDING}),
    "opt-in": (hash_zch, {"opt_in_prob": 50, "percent_reserved_slots": 22}),
    "uneven opt-in": (
        hash_zch,
        {"opt_in_prob": 100, "percent_reserved_slots": 10, "output_segments": [0, 7, 25, SLOTS]},
    ),
    "reserved without opt-in": (hash_zch, {"percent_reserved_slots": 20}),
    "inference": (hash_zch, {"is_inference": True, "no_bag": True}),
    "with metadata": (hash_zch, {"write_runtime_meta_dim": 2}),
}


def make(name, is_pooled=True, device="cpu"):
    """A module in eval mode, and ids of which its two maps hold different ones."""
    make_map, options = MAPS[name]
    end = options.get("input_hash_size")
    ids = draw_ids(200, end)
    maps = {f"t{i}": make_map(device, **options) for i in range(2)}
    for i, id_map in enumerate(maps.values() if device == "cpu" else ()):
        fill(id_map, ids[30 * i :][:45])
    ids = torch.cat([ids, torch.tensor([0, end - 1] if end else EXTREMES)])
    return managed(maps, is_pooled=is_pooled, device=device).eval(), ids


def assert_file_equals(path, module, ids):
    assert_identical(recwire.open(path)(one_each(ids)), name_values(module(one_each(ids))))


@pytest.mark.parametrize("is_pooled", [True, False])
@pytest.mark.parametrize("name", MAPS)
def test_each_kind_of_map_exports_and_comes_back(path, name, is_pooled):
    module, ids = make(name, is_pooled)
    assert recwire.export(module, path, sample=one_each(ids)).replay.largest_share <= 1
    assert_file_equals(path, module, ids)
    assert_file_equals(path, recwire.to_torchrec(path), ids)

    recwire.export(make(name, is_pooled, "meta")[0], path, weights=module.state_dict())
    assert_file_equals(path, module, ids)


@pytest.mark.parametrize("name", ["mch", "hashed", "dividing runs"])
def test_the_ids_under_test_hit_and_miss(name):
    module, ids = make(name)
    id_map = module._managed_collision_collection._managed_collision_modules.t0
    empty = MAPS[name][0](**MAPS[name][1]).eval()
    assert 20 <= (remap(id_map, ids) != remap(empty, ids)).sum() <= 47


def save_safetensors(state, path):
    dcp.save(state, storage_writer=dcp.HuggingFaceStorageWriter(str(path)), no_dist=True)


@pytest.mark.parametrize("name", ["mch", "with metadata"])
@pytest.mark.parametrize(
    "save",
    [torch.save, save_safetensors, lambda s, p: dcp.save(s, checkpoint_id=p, no_dist=True)],
)
def test_maps_come_from_every_kind_of_checkpoint(path, name, save):
    module, ids = make(name)
    save({f"model.{k}": v for k, v in module.state_dict().items()}, path.with_name("saved"))
    recwire.export(make(name, device="meta")[0], path, weights=path.with_name("saved"))
    assert_file_equals(path, module, ids)

    config = recwire.open(path).config
    recwire.export(config, path, weights=path.with_name("saved"))
    assert_file_equals(path, module, ids)


@pytest.mark.parametrize("is_pooled", [True, False])
@pytest.mark.parametrize("features", [("a", "b"), ("ab", "b"), ("b", "ab")])
def test_maps_are_paired_by_position_and_a_shared_feature_takes_the_last(path, features, is_pooled):
    ids = draw_ids(100)
    maps = {"t1": fill(mch(), ids[:40]), "t0": fill(hash_zch(), ids[20:60])}
    module = managed(maps, features, is_pooled).eval()
    recwire.export(module, path)
    assert_file_equals(path, module, ids)


def test_export_leaves_a_training_module_as_it_was(path):
    module, ids = make("mch")
    module.train()(one_each(ids[100:120], "ba"))
    twin = copy.deepcopy(module)
    recwire.export(module, path, sample=one_each(ids))
    for trained in (module, twin):
        trained(one_each(ids[120:140], "ba"))
    torch.testing.assert_close(module.state_dict(), twin.state_dict(), rtol=0, atol=0)


def test_a_map_that_evicts_exports_on_a_cpu(path):
    """FBGEMM's CPU kernel refuses what eviction gives it, even in eval mode."""
    policy = {
        "eviction_policy_name": HashZchEvictionPolicyName.SINGLE_TTL_EVICTION,
        "eviction_config": HashZchEvictionConfig(features=["a"], single_ttl=5),
    }
    ids = draw_ids(100)
    module, plain = (
        managed({"t0": fill(hash_zch(**options), ids[:40])}, ["ab"])
        for options in (policy | {"track_id_freq": True}, {})
    )
    recwire.export(module, path)
    assert_file_equals(path, plain.eval(), ids)


@pytest.mark.parametrize("dtype", [None, "int8"])
def test_raw_ids_beside_plain_ones_and_behind_a_regroup(path, dtype):
    model = Wired(
        lambda self, batch: self.regroup([self.raw(batch)[0], self.plain(batch)]),
        raw=make("mch")[0],
        plain=randomise(ebc("c")),
        regroup=KTRegroupAsDict([["c", "b"], ["a"]], ["x", "y"]),
    )
    ids = draw_ids(200)
    batch = changed(one_each(ids, "abc"), values=torch.cat([ids, ids, ids % 20]))
    recwire.export(model, path, dtype)
    ours = recwire.open(path)(batch)
    for theirs in (model(batch), recwire.to_torchrec(path)(batch)):
        for name in "xy":
            torch.testing.assert_close(
                torch.from_dlpack(ours[name]), theirs[name], rtol=0, atol=0.02 if dtype else 0
            )


@pytest.mark.parametrize(
    ("make_map", "options", "word"),
    [
        (mch, {"input_hash_func": lambda ids, size: ids % size}, "input_hash_func"),
        (mch, {"output_global_offset": 5}, "output_global_offset"),
        (hash_zch, {"disable_fallback": True}, "disable_fallback"),
        (hash_zch, {"start_bucket": 1}, "start_bucket"),
    ],
)
def test_what_a_file_cannot_hold_is_refused_by_name(path, make_map, options, word):
    model = Wired(raw=managed({"t0": make_map(**options)}, "a"))
    with pytest.raises(recwire.UnsupportedError, match=rf"'raw\..*\.t0' .*{word}"):
        recwire.export(model, path)
    assert not path.exists()


def shift_ids(_, args):
    return ({k: type(v)(v.values() ^ 1, lengths=v.lengths()) for k, v in args[0].items()},)


def drop_signs(_, args):
    return ({k: type(v)(v.values().abs(), lengths=v.lengths()) for k, v in args[0].items()},)


@pytest.mark.parametrize("hook", [shift_ids, drop_signs])
@pytest.mark.parametrize("name", ["mch", "hashed"])
@pytest.mark.parametrize("device", ["cpu", "meta"])
def test_a_map_that_is_given_other_ids_is_refused(path, hook, name, device):
    module = make(name, device=device)[0]
    module._managed_collision_collection._managed_collision_modules.t1.register_forward_pre_hook(
        hook
    )
    weights = make(name)[0].state_dict() if device == "meta" else None
    with pytest.raises(recwire.InvalidError, match="does not do what its config says"):
        recwire.export(module, path, weights=weights)


def test_a_checkpoint_with_another_kind_of_map_beside_it_is_refused(path):
    state = make("mch")[0].state_dict() | make("hashed")[0].state_dict()
    with pytest.raises(recwire.InvalidError, match="_hash_zch_identities"):
        recwire.export(make("mch", device="meta")[0], path, weights=state)


def test_a_forward_that_changes_only_the_last_bit_of_large_ids_is_refused(path):
    model = Wired(lambda self, ids: self.raw(one_each(ids ^ 1)), raw=make("mch")[0])
    ids = 2**62 + torch.arange(0, 4096, 512)
    with pytest.raises(recwire.UnsupportedError, match="other ids"):
        recwire.export(model, path, sample=(ids,))
    model.run = lambda self, ids: self.raw(one_each(ids))
    recwire.export(model, path, sample=(ids,))
