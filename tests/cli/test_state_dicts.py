"""Which keys of a checkpoint hold the model, and what else it may hold."""

from pathlib import Path

import numpy as np
import pytest
import tensor_files
from configs import ebc, table
from harness import refuse, succeed, write_json
from tensor_files import assert_identical, load

KEY = "embedding_bags.t.weight"
ROWS = np.float32([[1, 2], [3, 4]])
EBC = ebc(table("t", 2, 2))
ID_MAP = "_managed_collision_collection._managed_collision_modules.t._mch_sorted_raw_ids"


def export_arguments(tensors, path=""):
    config = write_json("config.json", {"modules": {path: EBC}} if path else EBC)
    weights = tensor_files.save("w.safetensors", tensors)
    return ["export", config, "--weights", weights, "-o", "m.rwm"]


def assert_exports_the_rows(*arguments):
    succeed(*arguments)
    succeed("weights", "m.rwm", "-o", "out.safetensors")
    (rows,) = load("out.safetensors").values()
    assert_identical({KEY: rows}, {KEY: ROWS})


@pytest.mark.parametrize(
    ("in_config", "in_checkpoint"),
    [
        ("", "module."),
        ("net.ebc", "_dmp_wrapped_module.module.net.ebc."),
        ("net.ebc", "state_dict.model.net._orig_mod.ebc._checkpoint_wrapped_module."),
        ("net.ebc", "_forward_module.net._fsdp_wrapped_module.ebc."),
        ("_orig_mod.net.module.ebc", "net.ebc."),
        ("module.ebc", "_orig_mod.ebc."),
        ("model.ebc", "ebc."),
    ],
)
def test_wrappers_on_either_side(in_config, in_checkpoint):
    assert_exports_the_rows(*export_arguments({in_checkpoint + KEY: ROWS}, in_config))


def test_another_modules_table_is_not_taken():
    refuse(*export_arguments({f"item.{KEY}": ROWS}, "user"), naming=[f"user.{KEY}", "missing"])


@pytest.mark.parametrize("prefix", ["model.", "module.", "_orig_mod."])
def test_two_copies_need_a_prefix(prefix):
    arguments = export_arguments({f"{prefix}ebc.{KEY}": ROWS, f"ema.ebc.{KEY}": -ROWS}, "ebc")
    refuse(*arguments, naming=["ema.", "weights_prefix"])
    assert_exports_the_rows(*arguments, "--weights-prefix", prefix)


@pytest.mark.parametrize(
    ("prefix", "other"),
    [
        ("_embedding_module.", ID_MAP),
        ("model.mc._embedding_module.", f"model.mc.{ID_MAP}"),
        ("ebc.", "maps._managed_collision_modules.t._hash_zch_identities"),
        ("", "_feature_processors.position_weights.a"),
        ("ebc.", "positions.position_weights.a"),
        ("fp._embedding_bag_collection.", "fp._feature_processors.a.position_weight"),
        ("fp._embedding_bag_collection.", "fp._feature_processors.a.decay"),
        ("fp.", "fp.feature_processor.position_weights.a"),
        ("_embedding_bag_collection.", "_itep_module.t_itp_address_lookup"),
    ],
)
def test_what_changes_a_lookup_cannot_be_left_behind(prefix, other):
    arguments = export_arguments({prefix + KEY: ROWS, other: np.float32([1, 2])})
    for options in ([], ["--weights-prefix", prefix]):
        refuse(*arguments, *options, naming=[other, "wrong values"])
    assert not Path("m.rwm").exists()


def test_an_id_map_beside_a_table_cannot_be_excluded():
    arguments = export_arguments({f"_embedding_module.{KEY}": ROWS, ID_MAP: np.int32([1, 2])})
    refuse(*arguments, "--exclude", "_managed_collision_collection", naming=[ID_MAP])


@pytest.mark.parametrize(
    ("other", "path"),
    [
        ("ebc.embedding_bags.u.weight", "ebc.embedding_bags.u.weight"),
        ("history.embeddings.u.weight", "history"),
        ("mc._embedding_module.embedding_bags.u.weight", "mc"),
    ],
)
def test_other_tables_are_left_out_only_when_asked(other, path):
    arguments = export_arguments({f"ebc.{KEY}": ROWS, other: ROWS}, "ebc")
    refuse(*arguments, naming=[other, f"exclude '{path}'"])
    refuse(*arguments, "--exclude", "weight", "--exclude", "u", naming=[other])
    assert_exports_the_rows(*arguments, "--exclude", path)


def test_a_prefix_takes_one_module_of_several():
    other = {f"mc._embedding_module.{KEY}": -ROWS, f"mc.{ID_MAP}": np.int32([1, 2])}
    arguments = export_arguments({f"ebc.{KEY}": ROWS, **other})
    assert_exports_the_rows(*arguments, "--weights-prefix", "ebc.")


def test_dense_weights_and_optimiser_state_do_not_matter():
    others = [f"optim.state.ebc.{KEY}.exp_avg", f"ebc.{KEY}.t.momentum1", "feature_processor.w"]
    tensors = dict.fromkeys(others, -ROWS) | {"text.embeddings.LayerNorm.weight": ROWS[0]}
    assert_exports_the_rows(*export_arguments({f"ebc.{KEY}": ROWS, **tensors}, "ebc"))


@pytest.mark.parametrize("weights", ["w.safetensors", "w.safetensors.index.json", "."])
def test_a_tied_table_is_found_through_the_metadata(weights):
    arguments = export_arguments({"head.weight": ROWS})
    header, data = tensor_files.split_file("w.safetensors")
    tensor_files.join_file("w.safetensors", {"__metadata__": {KEY: "head.weight"}} | header, data)
    write_json("w.safetensors.index.json", {"weight_map": {"head.weight": "w.safetensors"}, "v": 1})
    assert_exports_the_rows(*arguments[:3], weights, *arguments[4:])


def test_a_header_with_white_space_and_other_keys():
    arguments = export_arguments({KEY: ROWS})
    entry = '{"dtype": "F32", "shape": [2, 2], "data_offsets": [0, 16], "note": [{}]}'
    text = f'\n {{"__metadata__": null, "{KEY}": {entry}}}\t'.encode()
    Path("w.safetensors").write_bytes(len(text).to_bytes(8, "little") + text + ROWS.tobytes())
    assert_exports_the_rows(*arguments)
