"""`recwire run`: TorchRec's results, and the choices that recwire makes where TorchRec has none."""

import json
import re

import configs
import numpy as np
import pytest
from configs import batch, ebc, export_counting, export_position_weighted, table
from harness import (
    KERNEL_SETS,
    MODELS,
    ROOT,
    assert_same_outputs,
    each,
    export,
    export_fixture,
    pooled,
    read_json,
    refuse,
    run,
    succeed,
    write_json,
)

# TorchRec rounds these models' results to half precision: one unit in the last place.
HALF_PRECISION = {
    "ebc-fp16": 2**-10,
    "ebc-bf16": 2**-7,
    "ebc-bf16-held-as-fp16": 2**-10,
    "regroup-fp16": 2**-10,
    "regroup-bf16": 2**-7,
}


@pytest.mark.parametrize("kernels", KERNEL_SETS)
@each("case", MODELS.iterdir())
def test_equals_torchrec(case, kernels):
    model = export_fixture(case)
    result = run(model, case / "batch.json", kernels=kernels)
    expected = read_json(case / "expected.json")
    assert_same_outputs(result, expected, rtol=HALF_PRECISION.get(case.name, 1e-5))
    assert run(model, case / "batch.json", "--threads", 3, kernels=kernels) == result


@pytest.mark.parametrize(("name", "unused_bits"), [("regroup-fp16", 13), ("regroup-bf16", 16)])
def test_emb_dtype_rounds_the_outputs(name, unused_bits):
    result = run(export_fixture(MODELS / name), MODELS / name / "batch.json")
    for output in result["outputs"].values():
        assert not np.any(np.float32(output["values"]).view(np.uint32) % 2**unused_bits)


def test_demo_equals_torchrec_exactly():
    demo = ROOT / "examples/demo"
    model = export(demo / "ebc.json", demo / "ebc.safetensors")
    assert run(model, demo / "batch.json") == read_json(demo / "expected.json")


def test_list_of_batches_gives_list_of_results():
    """With no bounds stored, the one context grows and shrinks to fit."""
    model = export_counting(ebc(table("t", 4, 1, "a")))
    batches = [batch(a=[[0]]), batch(a=[[1, 2]] * 3000), batch(a=[[3], []])]
    results = [result["outputs"]["pooled"]["values"] for result in run(model, batches)]
    assert results == [[[1]], [[5]] * 3000, [[4], [0]]]
    assert run(model, []) == []


def test_batch_of_no_samples():
    assert pooled(export_counting(ebc(table("t", 4, 2, "a"))), batch(a=[])) == []


def test_values_are_printed_in_full():
    values = np.float32([[1 / 3, 1e-38, 3.4e38, 16777215, 0.1, -1e-7]])
    model = configs.export_with(ebc(table("t", 1, 6, "a")), {"embedding_bags.t.weight": values})
    assert np.array_equal(np.float32(pooled(model, batch(a=[[0]]))), values)


def test_mean_with_weights_divides_by_the_id_count():
    model = export_counting(ebc(table("t", 4, 1, "a", pooling="MEAN"), is_weighted=True))
    assert pooled(model, batch(a=[[0, 3]]) | {"weights": [3, 0.5]}) == [[2.5]]


def test_half_precision_tables_accumulate_in_fp32():
    model = export_counting(ebc(table("t", 4, 1, "a")), "--dtype", "fp16")
    assert pooled(model, batch(a=[[0] * 4097])) == [[4097]]


def test_shared_bags_are_read_through_inverse_indices():
    model = export_counting(ebc(table("t", 4, 1, "a", "b")))
    shared = batch(a=[[0], [1, 2]], b=[[3]]) | {
        "stride_per_key_per_rank": [[2], [1]],
        "inverse_indices": [["a", "b"], [[0, 1, 0], [0, 0, 0]]],
    }
    assert pooled(model, shared) == [[1, 4], [5, 4], [1, 4]]


@pytest.mark.parametrize("kernels", KERNEL_SETS)
class TestBadIds:
    BATCH = batch(clicks=[[1], [2], [3, 77, -5]], views=[[2**40], [1], []])

    @pytest.fixture
    def model(self):
        tables = [table("t1", 40, 1, "clicks"), table("t2", 9, 1, "views", pooling="MEAN")]
        return export_counting(ebc(*tables))

    @pytest.mark.parametrize("options", [[], ["--bad-ids", "error"], ["--threads", 2]])
    @pytest.mark.parametrize("bad_id", [77, -5, 2**32 + 1])
    def test_error_names_feature_sample_id_and_rows(self, model, kernels, options, bad_id):
        path = write_json("ids.json", batch(clicks=[[1], [], [3, bad_id]], views=[[0], [1], []]))
        naming = [path, "clicks", "sample 2", bad_id, 40]
        refuse("run", model, path, *options, naming=naming, kernels=kernels)

    @pytest.mark.parametrize(
        ("policy", "expected"),
        [("skip", [[2, 0], [3, 2], [4, 0]]), ("row0", [[2, 1], [3, 2], [6, 0]])],
    )
    def test_policies_apply_and_count(self, model, kernels, policy, expected):
        path = write_json("ids.json", self.BATCH)
        result = succeed("run", model, path, "--bad-ids", policy, kernels=kernels)
        assert json.loads(result.stdout)["outputs"]["pooled"]["values"] == expected
        assert re.search(r"\b3\b", result.stderr)

    def test_mean_counts_a_skipped_id(self, model, kernels):
        ids = batch(clicks=[[]], views=[[5, 9]])
        assert pooled(model, ids, "--bad-ids", "skip", kernels=kernels) == [[0, 3]]

    def test_good_ids_give_no_message(self, model, kernels):
        path = write_json("ids.json", batch(clicks=[[39]], views=[[8]]))
        assert succeed("run", model, path, "--bad-ids", "skip", kernels=kernels).stderr == ""


def test_truncate_cuts_bags_to_their_position_weights():
    model = export_position_weighted([1, 10])
    path = write_json("ids.json", batch(history=[[0, 1, 2], [3], [1, 1, 1, 1]]))
    result = succeed("run", model, path, "--truncate")
    assert json.loads(result.stdout)["outputs"]["fp"]["values"] == [[21], [4], [22]]
    assert re.search(r"\b2\b", result.stderr)


def test_inputs_narrow_what_a_regroup_reads():
    """Both EBCs give `a`. The one that the regroup does not read stays an output."""
    modules = {
        "near": ebc(table("t", 4, 1, "a")),
        "far": ebc(table("t", 4, 2, "a")),
        "mix": configs.regroup({"twice": ["a", "a"]}),
    }
    tensors = {
        "near.embedding_bags.t.weight": configs.counting_rows(4, 1),
        "far.embedding_bags.t.weight": -configs.counting_rows(4, 2),
    }
    model = configs.export_with({"modules": modules, "inputs": {"mix": ["far"]}}, tensors)
    outputs = run(model, batch(a=[[2]]))["outputs"]
    assert {name: output["values"] for name, output in outputs.items()} == {
        "near": [[3]],
        "twice": [[-3] * 4],
    }


@pytest.mark.parametrize("load", ["auto", "map", "on-demand", "prefault", "huge-pages"])
def test_every_way_of_loading_gives_the_same_outputs(load):
    demo = ROOT / "examples/demo"
    model = export(demo / "ebc.json", demo / "ebc.safetensors")
    assert run(model, demo / "batch.json", "--load", load) == read_json(demo / "expected.json")


def test_a_misspelt_kernel_set_is_refused_with_the_choices():
    case = MODELS / "ebc-mean"
    model = export_fixture(case)
    naming = ["RECWIRE_CPU_KERNELS", "'portible'", "portable)"]
    refuse("run", model, case / "batch.json", naming=naming, kernels="portible")
    arguments = [case / "config.json", "--init-seed", 1, "-o", "other.rwm"]
    refuse("export", *arguments, naming=naming, kernels="portible")
