"""Float weights in and out: safetensors, conversion between float types, and initial values."""

import resource

import numpy as np
import pytest
import tensor_files
from configs import ebc, export_with, table
from harness import MODELS, each, export_fixture, inspect, succeed, weights_of, write_json
from tensor_files import assert_identical, load, to_bf16, to_fp32

NARROW = {"fp32": np.float32, "fp16": np.float16, "bf16": to_bf16}
KEY = "embedding_bags.t.weight"


def weights_in(model, *options):
    succeed("weights", model, *options, "-o", "out.safetensors")
    return load("out.safetensors")


def initial_weights(config, seed):
    succeed("export", config, "--init-seed", seed, "-o", "seeded.rwm")
    return weights_in("seeded.rwm")


@each("case", MODELS.iterdir())
def test_state_dict_comes_back_unchanged(case):
    assert_identical(weights_in(export_fixture(case)), load(weights_of(case)))


@pytest.mark.parametrize("target", NARROW)
@pytest.mark.parametrize("source", NARROW)
def test_dtype_rounds_to_nearest_even(source, target):
    ties = [1 + 2**-11, 1 + 3 * 2**-11, 1 + 2**-8, 1 + 3 * 2**-8, -0.0, 2**-24, 2**-25]
    rows = NARROW[source](np.vstack([ties, np.random.default_rng(1).normal(size=(20, 7))]))
    model = export_with(ebc(table("t", 21, 7, "a")), {KEY: rows}, "--dtype", target)
    assert_identical(weights_in(model), {KEY: NARROW[target](to_fp32(rows))})


@pytest.mark.parametrize("data_type", ["INT64", "INT32", "UINT8", "NFP8"])
def test_other_data_types_are_held_as_fp16_as_in_torchrec(data_type):
    tensors = {KEY: np.float16([[0.1, 2]])}
    model = export_with(ebc(table("t", 1, 2, data_type=data_type)), tensors)
    assert_identical(weights_in(model), tensors)


def test_position_weights_stay_fp32():
    case = MODELS / "fp-ebc-collection"
    expected = {
        name: values if "position" in name else np.float16(values)
        for name, values in load(weights_of(case)).items()
    }
    assert_identical(weights_in(export_fixture(case, "--dtype", "fp16")), expected)


def test_table_larger_than_the_export_buffer():
    rows = np.arange(600_001 * 9, dtype=np.float32).reshape(-1, 9)
    assert_identical(
        weights_in(export_with(ebc(table("t", *rows.shape)), {KEY: rows})), {KEY: rows}
    )


def test_dense_weights_and_metadata_in_the_checkpoint_are_ignored():
    """The three bytes in front also leave the table unaligned."""
    rows = np.float32([[1, 2], [3, 4]])
    others = {"mask": np.uint8([1, 0, 1]), "steps": np.array(7, np.int32), "none": np.zeros((0, 3))}
    path = tensor_files.save("all.safetensors", others | {KEY: rows, "conv": np.ones((2, 2, 2))})
    header, data = tensor_files.split_file(path)
    tensor_files.join_file(path, {"__metadata__": {"format": "pt"}} | header, data)
    config = write_json("config.json", ebc(table("t", 2, 2)))
    succeed("export", config, "--weights", path, "-o", "model.rwm")
    assert_identical(weights_in("model.rwm"), {KEY: rows})


@pytest.mark.parametrize(
    ("bounds", "low", "high"),
    [
        ({}, -0.05, 0.05),
        ({"weight_init_max": 0.5}, -0.05, 0.5),
        ({"weight_init_min": -0.25}, -0.25, 0.05),
        ({"weight_init_min": 2.0, "weight_init_max": 3.0}, 2, 3),
    ],
)
def test_initial_weights_are_uniform_between_torchrecs_bounds(bounds, low, high):
    config = write_json("config.json", ebc(table("t", 400, 50, **bounds)))
    values = initial_weights(config, 1)[KEY]
    assert np.float32(low) <= values.min() and values.max() <= np.float32(high)
    counts, _ = np.histogram(values, bins=10, range=(low, high))
    assert np.all(abs(counts - 2000) < 200)


def test_initial_position_weights_are_one():
    weights = initial_weights(MODELS / "pea-position-weights/config.json", 1)
    assert weights["feature_processor.position_weights.a"].tolist() == [1] * 4


def test_seed_and_table_decide_the_initial_weights():
    config = write_json("config.json", ebc(table("t", 50, 8), table("u", 50, 8)))
    first, again, other = (initial_weights(config, seed) for seed in (0, 0, 2**64 - 1))
    assert_identical(again, first)
    assert np.all(first[KEY] != other[KEY])
    assert np.all(first[KEY] != first["embedding_bags.u.weight"])


def test_model_id_follows_the_contents():
    def model_id(value):
        model = export_with(ebc(table("t", 1, 1)), {KEY: np.float32([[value]])})
        return inspect(model)["model_id"]

    assert model_id(1) == model_id(1) != model_id(2)


def test_set_of_more_shards_than_may_be_open():
    names = [f"t{i}" for i in range(200)]
    tensors = {f"embedding_bags.{name}.weight": np.float32([[i]]) for i, name in enumerate(names)}
    shards = {key: tensor_files.save(key, {key: rows}).name for key, rows in tensors.items()}
    index = write_json("index.json", {"weight_map": shards})
    config = write_json("config.json", ebc(*(table(name, 1, 1) for name in names)))
    limits = {resource.RLIMIT_NOFILE: 100}
    succeed("export", config, "--weights", index, "-o", "model.rwm", limits=limits)
    assert_identical(weights_in("model.rwm"), tensors)
