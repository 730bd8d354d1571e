"""Bound shapes: what `inspect` infers from limits on a batch, and how `run` holds to them."""

import pytest
from configs import batch, ebc, export_counting, table
from harness import FIXTURES, MODELS, export_fixture, inspect, pooled, refuse, succeed, write_json

CASE = MODELS / "ebc-weighted"
BOUNDS = ["--max-batch", 32, "--max-ids", 10, "--max-ids", "b=3", "--max-ids", "c=7"]


def shapes_of(path, *options):
    return {
        shape["name"]: (shape["dtype"], *zip(shape["dims"], shape["dim_types"], strict=True))
        for shape in inspect(path, *options)["shapes"]
    }


def matrix(rows, columns, dtype="float32", row_type="CONSTANT"):
    return (dtype, (rows, row_type), (columns, "CONSTANT"))


def inputs(feature, ids, dim_type):
    return {
        f"{feature}.lengths": ("int32", (32, "BATCH")),
        f"{feature}.values": ("int64", (ids, dim_type)),
        f"{feature}.weights": ("float32", (ids, dim_type)),
    }


def test_every_input_table_intermediate_and_output_has_a_shape():
    assert shapes_of(CASE / "config.json", *BOUNDS) == {
        **inputs("a", 320, "BATCH_OF_FEATURE_MAX_DEFAULT"),
        **inputs("b", 96, "BATCH_OF_FEATURE_MAX"),
        **inputs("c", 224, "BATCH_OF_FEATURE_MAX"),
        "embedding_bags.t1.weight": matrix(10, 8),
        "embedding_bags.t2.weight": matrix(7, 20),
        "a@embedding_bags.t1.weight": matrix(32, 8, row_type="BATCH"),
        "b@embedding_bags.t2.weight": matrix(32, 20, row_type="BATCH"),
        "c@embedding_bags.t2.weight": matrix(32, 20, row_type="BATCH"),
        "pooled": matrix(32, 48, row_type="BATCH"),
    }


def test_export_stores_the_bounds():
    stored, inferred = (
        inspect(export_fixture(CASE, *BOUNDS)),
        inspect(CASE / "config.json", *BOUNDS),
    )
    by_feature = {"b": 3, "c": 7}
    assert stored["bounds"] == {"max_batch": 32, "max_ids": 10, "max_ids_by_feature": by_feature}
    assert stored["shapes"] == inferred["shapes"]
    assert stored["context_bytes"] == inferred["context_bytes"] > 0


def test_shapes_are_redone_for_other_bounds():
    """A feature's own limit stays until it is given again."""
    model = export_fixture(CASE, *BOUNDS)
    other = ["--max-batch", 1000, "--max-ids", 2, "--max-ids", "c=1"]
    shapes = shapes_of(model, *other)
    assert shapes["pooled"] == matrix(1000, 48, row_type="BATCH")
    assert shapes["a.values"] == ("int64", (2000, "BATCH_OF_FEATURE_MAX_DEFAULT"))
    assert shapes["b.values"] == ("int64", (3000, "BATCH_OF_FEATURE_MAX"))
    assert shapes["c.values"] == ("int64", (1000, "BATCH_OF_FEATURE_MAX"))
    assert inspect(model, *other)["context_bytes"] > inspect(model)["context_bytes"]


def test_what_has_no_bound_is_unknown():
    shapes = shapes_of(CASE / "config.json", "--max-batch", 4, "--max-ids", "b=3")
    assert shapes["a.values"] == ("int64", (-1, "UNKNOWN"))
    description = inspect(export_fixture(CASE))
    assert (description["bounds"], description["context_bytes"]) == (None, None)


@pytest.mark.parametrize(("dtype", "row_bytes"), [("int8", 24), ("int4", 14), ("int2", 9)])
def test_quantised_tables_are_constant(dtype, row_bytes):
    shapes = shapes_of(export_fixture(CASE, "--dtype", dtype, *BOUNDS))
    assert shapes["embedding_bags.t2.weight"] == matrix(7, row_bytes, "uint8")
    assert shapes["pooled"] == matrix(32, 48, row_type="BATCH")


def test_feature_used_three_times_is_pooled_once():
    description = inspect(MODELS / "pea/config.json", "--max-batch", 5)
    blocks = [shape["name"] for shape in description["shapes"] if shape["role"] == "intermediate"]
    assert sorted(name.partition("@")[0] for name in blocks) == ["a", "b", "b", "c", "d"]


def test_regroup_outputs_have_their_emb_dtype():
    shapes = shapes_of(MODELS / "regroup-bf16/config.json", "--max-batch", 5)
    assert shapes["wide"] == matrix(5, 20, "bfloat16", "BATCH")


def test_position_weights_are_constant_and_replace_the_weights_input():
    shapes = shapes_of(MODELS / "pea-position-weights/config.json", "--max-batch", 5)
    assert shapes["feature_processor.position_weights.a"] == ("float32", (4, "CONSTANT"))
    assert [name for name in shapes if name.endswith(".weights")] == ["b.weights"]


def test_sizes_pass_32_bits():
    shapes = shapes_of(FIXTURES / "configs/dlrm-v2.json", "--max-batch", 2**20, "--max-ids", 2**15)
    assert shapes["cat_0.values"] == ("int64", (2**35, "BATCH_OF_FEATURE_MAX_DEFAULT"))


def test_text_shows_the_shapes_and_the_memory_of_a_context():
    text = succeed("inspect", CASE / "config.json", *BOUNDS).stdout
    for word in ["a.values", "320", "BATCH_OF_FEATURE_MAX_DEFAULT", "context"]:
        assert word in text


def test_limit_for_an_unknown_feature_is_refused():
    arguments = [CASE / "config.json", "--no-weights", "--max-batch", 4, "--max-ids", "clicks=3"]
    refuse("export", *arguments, "-o", "model.rwm", naming=["clicks"])


class TestRunningWithinBounds:
    @pytest.fixture
    def model(self):
        bounds = ["--max-batch", 11, "--max-ids", 2, "--max-ids", "views=5"]
        return export_counting(ebc(table("t", 4, 1, "clicks", "views")), *bounds)

    def test_batch_at_the_bounds_runs(self, model):
        full = batch(clicks=[[0, 1]] * 11, views=[[3] * 55, *[[]] * 10])
        assert pooled(model, full) == [[3, 220], *[[3, 0]] * 10]

    @pytest.mark.parametrize(
        ("bags", "naming"),
        [
            ({"clicks": [[]] * 12, "views": [[]] * 12}, [12, 11]),
            ({"clicks": [[0] * 23], "views": [[]]}, ["clicks", 23, 22]),
            ({"clicks": [[]], "views": [[0] * 56]}, ["views", 56, 55]),
        ],
    )
    def test_batch_past_them_gets_both_numbers(self, model, bags, naming):
        refuse("run", model, write_json("ids.json", batch(**bags)), naming=["ids.json", *naming])
