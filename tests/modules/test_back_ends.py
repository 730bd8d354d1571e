"""One model of every kind of lookup gives NumPy's values on every back end."""

import contextlib
import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tensor_files
from configs import batch, counting_rows, ebc, export_with, module, table
from harness import PROGRAM, ROOT, call, inspect, split, start, succeed, write_json
from kinds import (
    MAPS,
    ec,
    embedding,
    embedding_bag,
    gather,
    hash_zch,
    managed,
    mch,
    mch_tensors,
    pool,
    probe,
)

ROWS, DIM, PADDING = 48, 20, 3
RAW_IDS = [int(i) for i in np.random.default_rng(0).integers(-(2**63), 2**63 - 1, 60)]
MCH_ROWS = {raw: row for row, raw in enumerate(RAW_IDS[:40])}
RAW_FEATURES = ("user", "clicks")
SEQUENCES = {
    "ec.seen@x": "seen",
    "ec.a": "a",
    "ec.seen@y": "seen",
    "word": "word",
    "mce.clicks": "clicks",
}
FEATURES = ("a", "seen", "word", "most", "mean", *RAW_FEATURES)

MODULES = {
    "ebc": ebc(table("t", ROWS, DIM, "a")),
    "ec": ec(table("x", ROWS, DIM, "seen", "a"), table("y", ROWS, DIM, "seen")),
    "word": embedding(ROWS, DIM),
    "most": embedding_bag(ROWS, 300, "max", padding_idx=PADDING),
    "mean": embedding_bag(ROWS, DIM, "mean", padding_idx=PADDING - ROWS),
    **managed("mc", ebc(table("u", ROWS, DIM, "user")), u=mch(ROWS)),
    **managed("mce", ec(table("c", ROWS, DIM, "clicks")), c=hash_zch(ROWS, 4, max_probe=3)),
}
TABLES = {
    "t": "ebc.embedding_bags.t",
    "x": "ec.embeddings.x",
    "y": "ec.embeddings.y",
    "word": "word",
    "most": "most",
    "mean": "mean",
    "u": "mc._embedding_module.embedding_bags.u",
    "c": "mce._embedding_module.embeddings.c",
}


def read_weights(model):
    succeed("weights", model, "--dtype", "fp32", "-o", "stored.safetensors")
    return tensor_files.load("stored.safetensors")


class Model:
    def __init__(self, dtype="fp32"):
        random = np.random.default_rng(1)
        self.slots = [-1] * ROWS
        for raw in RAW_IDS[:40]:
            probe(self.slots, raw, 4, 3, insert=True)
        tensors = {
            f"{path}.weight": np.float32(
                random.normal(-1, 1, (ROWS, 300 if name == "most" else DIM))
            )
            for name, path in TABLES.items()
        }
        tensors |= mch_tensors(f"mc.{MAPS}.u", MCH_ROWS, ROWS)
        tensors[f"mce.{MAPS}.c._hash_zch_identities"] = np.int64(self.slots)[:, None]
        self.path = export_with({"modules": MODULES}, tensors, "--dtype", dtype)

        stored = read_weights(self.path)
        assert all(np.array_equal(stored[k], v) for k, v in tensors.items() if v.dtype == np.int64)
        self.tables = {name: stored[f"{path}.weight"] for name, path in TABLES.items()}

    def expect(self, bags, indices=None):
        def by_sample(feature):
            return bags[feature] if indices is None else [bags[feature][i] for i in indices]

        tables = self.tables
        users = [[MCH_ROWS.get(raw, ROWS - 1) for raw in bag] for bag in by_sample("user")]
        clicks = [[probe(self.slots, raw, 4, 3) for raw in bag] for bag in bags["clicks"]]
        return {
            "ebc": pool(tables["t"], by_sample("a"), "sum"),
            "ec.seen@x": gather(tables["x"], bags["seen"]),
            "ec.a": gather(tables["x"], bags["a"]),
            "ec.seen@y": gather(tables["y"], bags["seen"]),
            "word": gather(tables["word"], bags["word"]),
            "most": pool(tables["most"], by_sample("most"), "max", PADDING),
            "mean": pool(tables["mean"], by_sample("mean"), "mean", PADDING),
            "mc": pool(tables["u"], users, "sum"),
            "mce.clicks": gather(tables["c"], clicks),
        }


def draw_bags(seed, n_bags):
    random = np.random.default_rng(seed)

    def draw(feature):
        ids = RAW_IDS if feature in RAW_FEATURES else [*range(ROWS), *[PADDING] * 20]
        return [ids[i] for i in random.integers(len(ids), size=random.choice([0, 1, 2, 9]))]

    return {
        feature: [draw(feature) for _ in range(n_bags)] for feature in random.permutation(FEATURES)
    }


@contextlib.contextmanager
def serving(path):
    with start("serve", path, "--listen", "127.0.0.1:0") as server:
        try:
            yield server.stdout.readline().split()[-1]
        finally:
            server.terminate()


def run_on(back_end, model, *arguments):
    """`recwire run`, or its like, which need not succeed."""
    if back_end in ("portable", "threads"):
        kernels = "portable" if back_end == "portable" else None
        return call("run", model, *arguments, "--threads", 2, kernels=kernels)
    if back_end == "cuda":
        if "RECWIRE_HAS_DOUBLE" not in os.environ:
            pytest.skip("this build has no double of the CUDA driver")
        return call("run", model, *arguments, "--device", "cuda")
    if back_end in ("whole", "split"):
        compute, remote = split(model)
        with serving(model if back_end == "whole" else remote) as address:
            return call("run", compute, *arguments, "--remote", address)
    if back_end == "fleet":
        succeed("plan", model, "--ranks", 2, "--sharding", "row", "-o", "plan.json")
        succeed("split", model, "--plan", "plan.json", "--compute", "c.rwm", "--remote", "r.rwm")
        with serving("r-0.rwm") as first, serving("r-1.rwm") as second:
            return call("run", "c.rwm", *arguments, "--remote", first, "--remote", second)

    if "RECWIRE_HAS_MPI" not in os.environ:
        pytest.skip("this build has no MPI, or has a sanitizer")
    succeed("plan", model, "--ranks", 2, "--sharding", back_end, "-o", "plan.json")
    command = [ROOT / "tools/mpirun-here.sh", "-n", "2", PROGRAM.with_name("recwire-mpi"), "run"]
    command += [model, *arguments, "--plan", "plan.json"]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def assert_gives(result, expected, bags):
    assert list(result["outputs"]) == list(expected)
    for name, wanted in expected.items():
        output = result["outputs"][name]
        found = np.reshape(output["values"], (-1, wanted.shape[1]))
        np.testing.assert_allclose(found, wanted, atol=1e-5, err_msg=name)
        lengths = [len(bag) for bag in bags[SEQUENCES[name]]] if name in SEQUENCES else None
        assert output.get("lengths") == lengths, name


BACK_ENDS = ["portable", "threads", "cuda", "whole", "split", "fleet", "row", "column"]


@pytest.mark.parametrize("dtype", ["fp32", "int4"])
@pytest.mark.parametrize("back_end", BACK_ENDS)
def test_every_kind_of_lookup(back_end, dtype):
    model = Model(dtype)
    cases = [(draw_bags(1, 70), None), (draw_bags(2, 0), None), (draw_bags(3, 3), [2, 0, 2, 2, 1])]
    batches = [batch(**bags) for bags, _ in cases]
    pooled = ["a", "most", "mean", "user"]
    batches[2]["inverse_indices"] = [pooled, [cases[2][1]] * len(pooled)]

    result = run_on(back_end, model.path, write_json("batches.json", batches))
    assert result.returncode == 0, result.stderr
    for found, (bags, indices) in zip(json.loads(result.stdout), cases, strict=True):
        assert_gives(found, model.expect(bags, indices), bags)


@pytest.mark.parametrize("back_end", BACK_ENDS)
def test_a_sequence_may_have_any_number_of_bags(back_end):
    model = Model()
    bags = draw_bags(4, 3) | {"word": [[5, 6]], "seen": [[1]] * 7}
    value = batch(**bags) | {"stride_per_key_per_rank": [[len(each)] for each in bags.values()]}
    result = run_on(back_end, model.path, write_json("batch.json", value))
    assert result.returncode == 0, result.stderr
    assert_gives(json.loads(result.stdout), model.expect(bags), bags)


@pytest.mark.parametrize("back_end", BACK_ENDS)
def test_bad_ids(back_end):
    model = Model()
    bags = draw_bags(5, 2) | {"word": [[1], [2, ROWS]], "most": [[-1], [ROWS, 7]]}
    path = write_json("batch.json", batch(**bags))
    assert f"feature 'word', position 2: id {ROWS} " in run_on(back_end, model.path, path).stderr

    Path("plan.json").unlink(missing_ok=True)
    result = run_on(back_end, model.path, path, "--bad-ids", "skip")
    expected = model.expect(bags | {"word": [[1], [2, 0]], "most": [[], [7]]})
    expected["word"][2] = 0
    assert_gives(json.loads(result.stdout), expected, bags)
    assert "skipped: 3\n" in result.stderr


@pytest.mark.parametrize("back_end", BACK_ENDS)
def test_under_inverse_indices_an_error_names_the_bag(back_end):
    model = export_with(
        ebc(table("t", 4, 8, "a")), {"embedding_bags.t.weight": np.ones((4, 8), np.float32)}
    )
    value = batch(a=[[0], [4]]) | {"inverse_indices": [["a"], [[1, 0]]]}
    assert "feature 'a', bag 1: id 4" in run_on(back_end, model, write_json("b.json", value)).stderr


def damage(path, name):
    (blob,) = [blob for blob in inspect(path)["blobs"] if blob["name"] == name]
    data = bytearray(path.read_bytes())
    data[blob["offset"]] ^= 1
    path.write_bytes(data)


@pytest.mark.parametrize("back_end", BACK_ENDS)
def test_chosen_outputs_need_only_their_features(back_end):
    model, bags = Model(), draw_bags(6, 5)
    path = write_json("batch.json", batch(**{key: bags[key] for key in ("user", "seen", "a")}))
    result = run_on(back_end, model.path, path, "--outputs", "mc,ec", "--outputs", "ebc")
    assert result.returncode == 0, result.stderr
    expected = model.expect(bags)
    names = ["mc", "ec.seen@x", "ec.a", "ec.seen@y", "ebc"]
    assert_gives(json.loads(result.stdout), {name: expected[name] for name in names}, bags)

    assert "no output 'wort'" in run_on(back_end, model.path, path, "--outputs", "wort").stderr


@pytest.mark.parametrize("other", ["word.weight", f"mc.{MAPS}.u._mch_sorted_raw_ids"])
def test_chosen_outputs_touch_no_other_weight(other):
    """The other back ends check whole tables as they load them."""
    model, bags = Model(), draw_bags(7, 9)
    damage(model.path, other)
    path = write_json("batch.json", batch(**bags))
    assert other in run_on("threads", model.path, path).stderr
    result = run_on("threads", model.path, path, "--outputs", "mce")
    assert_gives(json.loads(result.stdout), {"mce.clicks": model.expect(bags)["mce.clicks"]}, bags)


@pytest.mark.parametrize("back_end", BACK_ENDS)
def test_a_weighted_batch_beside_an_unweighted_one(back_end):
    modules = {
        "scored": ebc(table("t", 4, 8, "a"), is_weighted=True),
        "plain": embedding_bag(4, 8, "sum"),
        "word": embedding(4, 8),
    }
    names = ["scored.embedding_bags.t.weight", "plain.weight", "word.weight"]
    model = export_with({"modules": modules}, dict.fromkeys(names, counting_rows(4, 8)))
    scored = batch(a=[[0, 1], [3]]) | {"weights": [0.5, 2, -1]}
    value = {"join": [batch(plain=[[1, 2], []]), scored, batch(word=[[3]])]}
    result = run_on(back_end, model, write_json("batch.json", [value]))
    assert result.returncode == 0, result.stderr
    outputs = json.loads(result.stdout)[0]["outputs"]
    assert {name: [row[0] for row in output["values"]] for name, output in outputs.items()} == {
        "scored": [4.5, -4],
        "plain": [5, 0],
        "word": [4],
    }


@pytest.mark.parametrize("dtype", ["fp32", "int8"])
@pytest.mark.parametrize("back_end", BACK_ENDS)
def test_fused_tables_and_a_processor(back_end, dtype):
    def fused(*tables, is_weighted):
        return module("FusedEmbeddingBagCollection", tables=list(tables), is_weighted=is_weighted)

    modules = {
        "fused": fused(table("t", ROWS, DIM, "mean", pooling="MEAN"), is_weighted=False),
        "positions": module(
            "PositionWeightedProcessor", max_feature_lengths=[["a", 9], ["seen", 12]]
        ),
        "ebc": ebc(table("t", ROWS, DIM, "a"), is_weighted=True),
        "both": fused(table("t", ROWS, DIM, "seen"), is_weighted=True),
    }
    random = np.random.default_rng(2)
    shapes = {f"{path}.embedding_bags.t.weight": (ROWS, DIM) for path in ("fused", "ebc", "both")}
    shapes |= {"positions.position_weights.a": 9, "positions.position_weights.seen": 12}
    config = {"modules": modules, "inputs": {"ebc": ["positions"], "both": ["positions"]}}
    tensors = {key: np.float32(random.normal(size=shape)) for key, shape in shapes.items()}
    model = export_with(config, tensors, "--dtype", dtype)
    stored, bags = read_weights(model), draw_bags(8, 40)

    def weigh(path, feature):
        rows = stored[f"{path}.embedding_bags.t.weight"]
        weights = tensors[f"positions.position_weights.{feature}"]
        return np.array([weights[: len(bag)] @ gather(rows, [bag]) for bag in bags[feature]])

    result = run_on(back_end, model, write_json("batch.json", batch(**bags)))
    assert result.returncode == 0, result.stderr
    means = pool(stored["fused.embedding_bags.t.weight"], bags["mean"], "mean")
    expected = {"fused": means, "ebc": weigh("ebc", "a"), "both": weigh("both", "seen")}
    assert_gives(json.loads(result.stdout), expected, bags)

    for part, why in [
        (batch(a=[[0] * 10], seen=[[]], mean=[[]]), "more than the 9 position weights"),
        (batch(a=[[0]], seen=[[]], mean=[[]]) | {"weights": [2]}, "weights for the feature 'a'"),
    ]:
        Path("plan.json").unlink(missing_ok=True)
        assert why in run_on(back_end, model, write_json("batch.json", part)).stderr


def test_the_workspace_counts_the_ids_that_are_remapped():
    def measure(model, max_ids):
        return inspect(model, "--max-batch", 10, "--max-ids", max_ids)["context_bytes"]

    # Each of the 9 inputs has its ids copied, and a place among the sequences' offsets.
    model = Model().path
    assert measure(model, 101) - measure(model, 1) == 9 * 10 * 100 * (8 + 8)
