"""Bad configs, weights and batches: one line that names the cause, exit 1, and no file."""

import json
import re
import shutil
import struct
from pathlib import Path

import configs
import numpy as np
import pytest
import tensor_files
from configs import batch, ebc, export_counting, fp_ebc, module, pea, regroup, table
from harness import MODELS, call, read_json, refuse, succeed, write_json

KEY = "embedding_bags.users.weight"
USERS = table("users", 6, 4, "user")
ROWS = np.ones((6, 4), np.float32)


def cases(names, by_id):
    return pytest.mark.parametrize(names, by_id.values(), ids=by_id.keys())


def without(mapping, key):
    return {name: value for name, value in mapping.items() if name != key}


def with_users(**fields):
    return ebc(USERS | fields)


def modules(by_path, **rest):
    return {"modules": by_path} | rest


FP = fp_ebc("fp", [USERS], {"user": 3})
FP_CHILD = "fp._embedding_bag_collection"
MIX = {"ebc": ebc(USERS), "mix": regroup({"out": ["user"]})}

BAD_CONFIGS = {
    "unknown typename": (module("torchrec.modules.mc_modules.Hashed"), ["mc_modules.Hashed"]),
    "unknown typename in a set": (modules(MIX | {"seq": module("Sequence")}), ["seq", "Sequence"]),
    "no metadata": ({"typename": configs.EBC}, ["metadata_dict"]),
    "missing field": (ebc(without(USERS, "embedding_dim")), ["tables[0]", "embedding_dim"]),
    "misspelt field": (with_users(poolng="MEAN"), ["tables[0]", "poolng"]),
    "misspelt module field": (module(configs.EBC, tables=[USERS], weighted=True), ["weighted"]),
    "wrong type": (with_users(feature_names="user"), ["feature_names"]),
    "fractional dim": (with_users(embedding_dim=4.5), ["embedding_dim"]),
    "dim past 32 bits": (with_users(embedding_dim=2**32 + 4), ["embedding_dim"]),
    "zero dim": (with_users(embedding_dim=0), ["users", "dim"]),
    "negative rows": (with_users(num_embeddings=-3), ["users", -3]),
    "size past 64 bits": (with_users(num_embeddings=2**52, embedding_dim=2**19), ["users"]),
    "unknown pooling": (with_users(pooling="MAX"), ["pooling", "MAX"]),
    "no pooling": (with_users(pooling="NONE"), ["users", "NONE"]),
    "unknown data type": (with_users(data_type="FP64"), ["data_type", "FP64"]),
    "duplicate table": (ebc(USERS, USERS), ["users"]),
    "empty table name": (with_users(name=""), ["name"]),
    "dotted table name": (with_users(name="a.b"), ["a.b"]),
    "line break in a name": (with_users(name="a.\nb"), ["a."]),
    "missing child": (modules(without(FP, FP_CHILD)), ["_embedding_bag_collection"]),
    "child of the wrong kind": (modules(FP | {FP_CHILD: MIX["mix"]}), [FP_CHILD]),
    "unweighted child": (modules(FP | {FP_CHILD: ebc(USERS)}), ["fp", "weighted"]),
    "uncovered feature": (
        modules(fp_ebc("fp", [table("t", 4, 4, "user", "item")], {"user": 3}, collection=False)),
        ["fp", "item"],
    ),
    "no position weights": (modules(fp_ebc("fp", [USERS], {"user": 0})), ["user", 0]),
    "regroup of unknown key": (modules(MIX | {"mix": regroup({"x": ["usr"]})}), ["mix", "usr"]),
    "regroup of ambiguous key": (modules(MIX | {"twin": ebc(USERS)}), ["user", "ebc", "twin"]),
    "regroup of unknown module": (modules(MIX, inputs={"mix": ["ghost"]}), ["ghost"]),
    "inputs of unknown regroup": (modules(MIX, inputs={"ghost": ["ebc"]}), ["ghost"]),
    "regroup with too few names": (
        modules(MIX | {"mix": module(configs.REGROUP, groups=[["user"]] * 2, keys=["x"])}),
        ["mix", "keys"],
    ),
    "regroup to integers": (modules(MIX | {"mix": regroup({"x": ["user"]}, "INT8")}), ["INT8"]),
    "duplicate output name": (modules(MIX | {"two": regroup({"out": ["user"]})}), ["'out'"]),
    "group of unknown feature": (pea([USERS], {"wide": ["user", "usr"]}), ["wide", "usr"]),
    "group of shared feature": (
        pea([USERS, USERS | {"name": "more"}], {"wide": ["user"]}),
        ["wide", "user"],
    ),
}


@cases(("config", "naming"), BAD_CONFIGS)
def test_bad_config(config, naming):
    path = write_json("bad.json", config)
    refuse("export", path, "--init-seed", 1, "-o", "model.rwm", naming=[path, *naming])
    refuse("inspect", path, naming=[path, *naming])


@pytest.mark.parametrize("bounds", [{"weight_init_min": 3.0}, {"weight_init_max": float("inf")}])
def test_bad_init_bounds_stop_only_initial_weights(bounds):
    path = write_json("bad.json", with_users(**bounds))
    refuse("export", path, "--init-seed", 1, "-o", "model.rwm", naming=[path, "users", "init"])
    export_counting(with_users(**bounds))


@cases(
    "contents",
    {
        "empty": b"",
        "cut short": json.dumps(ebc(USERS)).encode()[:-20],
        "two values": json.dumps(ebc(USERS)).encode() * 2,
        "not UTF-8": json.dumps(ebc(USERS)).encode().replace(b"users", b"us\xe9rs"),
        "nested deep": b'{"modules": ' + b"[" * 100_000,
        "a pickle": b"\x80\x04\x95" + bytes(range(100)),
        "a list": b"[]",
    },
)
def test_unreadable_config(contents):
    Path("bad.json").write_bytes(contents)
    refuse("convert", "bad.json", "--to", "compact", "-o", "out", naming=["bad.json"])


@pytest.mark.parametrize("protocol", ["binary", "compact"])
def test_thrift_config_cut_short(protocol):
    succeed("convert", write_json("config.json", ebc(USERS)), "--to", protocol, "-o", "whole")
    whole = Path("whole").read_bytes()
    for size in [*range(1, len(whole), 17), len(whole) - 1]:
        Path("cut").write_bytes(whole[:size])
        refuse("inspect", "cut", naming=["cut"])


def refuse_weights(weights, naming, config=None):
    path = write_json("config.json", config or ebc(USERS))
    refuse("export", path, "--weights", weights, "-o", "model.rwm", naming=naming)


@cases(
    ("tensors", "naming"),
    {
        "missing": ({"embedding_bags.items.weight": ROWS}, []),
        "too few rows": ({KEY: ROWS[:5]}, [5, 6]),
        "too many rows": ({KEY: np.ones((7, 4), np.float32)}, [7, 6]),
        "transposed": ({KEY: ROWS.T}, [4, 6]),
        "flat": ({KEY: ROWS.ravel()}, [24]),
        "three dimensions": ({KEY: np.ones((6, 4, 2), np.float32)}, []),
        "integers": ({KEY: np.int32(ROWS)}, ["I32"]),
        "bytes too few for a row": ({KEY: np.uint8(ROWS)}, []),
    },
)
def test_missing_or_misshapen_weight(tensors, naming):
    path = tensor_files.save("bad.safetensors", tensors)
    refuse_weights(path, [path, KEY, *naming])


@cases(
    ("tensors", "name"),
    {
        "rows of another type": ({KEY: np.zeros((6, 48), np.uint8)}, KEY),
        "scales without biases": (
            {KEY: np.uint8(ROWS), f"{KEY}_qscale": np.ones((6, 1), np.float16)},
            f"{KEY}_qbias",
        ),
        "too few scales": (
            {
                KEY: np.uint8(ROWS),
                f"{KEY}_qscale": np.ones((5, 1), np.float16),
                f"{KEY}_qbias": np.ones((6, 1), np.float16),
            },
            f"{KEY}_qscale",
        ),
    },
)
def test_misshapen_quantised_weight(tensors, name):
    path = tensor_files.save("bad.safetensors", tensors)
    refuse_weights(path, [path, name], with_users(data_type="INT8"))


def test_misshapen_position_weights():
    vector = "fp._feature_processors.position_weights.user"
    tensors = {f"{FP_CHILD}.{KEY}": ROWS, vector: np.ones(2, np.float32)}
    refuse_weights(tensor_files.save("bad.safetensors", tensors), [vector, 2, 3], modules(FP))


ENTRY = {"dtype": "F32", "shape": [6, 4], "data_offsets": [0, 96]}


@cases(
    ("header", "data_bytes"),
    {
        "cut short": ({KEY: ENTRY}, 95),
        "trailing byte": ({KEY: ENTRY}, 97),
        "gap": ({KEY: ENTRY | {"data_offsets": [4, 100]}}, 100),
        "overlap": ({KEY: ENTRY, "other": ENTRY}, 96),
        "span unlike shape": ({KEY: ENTRY | {"data_offsets": [0, 48]}}, 48),
        "backwards": ({KEY: ENTRY | {"data_offsets": [96, 0]}}, 96),
        "one offset": ({KEY: ENTRY | {"data_offsets": [96]}}, 96),
        "negative shape": ({KEY: ENTRY | {"shape": [-6, -4]}}, 96),
        "shape overflows": ({KEY: ENTRY | {"shape": [2**40, 2**40]}}, 96),
        "not an object": ([ENTRY], 96),
    },
)
def test_damaged_safetensors(header, data_bytes):
    path = tensor_files.join_file("bad.safetensors", header, bytes(data_bytes))
    refuse_weights(path, [path])


@cases(
    ("contents", "cause"),
    {
        "empty": (b"", "truncated"),
        "header past the end": (struct.pack("<Q", 99) + b"{}", "truncated"),
        "header past the limit": (struct.pack("<Q", 2**63) + b"{}", "not a safetensors file"),
        "from torch.save": (b"PK\3\4" * 9, "torch.save"),
    },
)
def test_weights_that_are_not_safetensors(contents, cause):
    Path("model.pt").write_bytes(contents)
    refuse_weights("model.pt", ["model.pt", cause])


def test_sharded_set_with_a_shard_missing_or_mislabelled():
    case = Path(shutil.copytree(MODELS / "ebc-sharded-weights", "set"))
    index, config = case / "weights.safetensors.index.json", read_json(case / "config.json")
    first, second = sorted(case.glob("weights-*"))
    shutil.copy(second, first)
    refuse_weights(index, [first.name, "embedding_bags.t2.weight"], config)
    first.unlink()
    refuse_weights(index, [first.name, "No such file"], config)


GOOD = batch(user=[[1], [2, 3]], item=[[], [0]]) | {"weights": [1, 1, 1, 1]}
SHARED = GOOD | {
    "stride_per_key_per_rank": [[3], [1]],
    "inverse_indices": [["user", "item"], [[0, 2], [0, 0]]],
}

BAD_BATCHES = {
    "lengths add up to more": (GOOD | {"lengths": [1, 2, 0, 6]}, ["lengths", 9, 4]),
    "lengths add up to less": (GOOD | {"lengths": [1, 1, 0, 1]}, ["lengths", 3, 4]),
    "lengths do not divide": (GOOD | {"lengths": [1, 2, 1]}, [3, "2 keys"]),
    "negative length": (GOOD | {"lengths": [6, -3, 0, 1]}, ["length", -3]),
    "no lengths": (without(GOOD, "lengths"), ["lengths", "offsets"]),
    "offsets go down": (without(GOOD, "lengths") | {"offsets": [0, 3, 1, 3, 4]}, ["offsets"]),
    "offsets not from 0": (without(GOOD, "lengths") | {"offsets": [1, 1, 3, 3, 4]}, ["offsets"]),
    "offsets disagree": (GOOD | {"offsets": [0, 2, 3, 3, 4]}, ["user", "offsets", "length"]),
    "no values": (without(GOOD, "values"), ["values"]),
    "fractional id": (GOOD | {"values": [1, 2, 3.5, 0]}, ["values[2]"]),
    "misspelt field": (GOOD | {"inverse_indexes": []}, ["inverse_indexes"]),
    "missing feature": (GOOD | {"keys": ["user", "itme"]}, ["item"]),
    "no weights": (without(GOOD, "weights"), ["weights"]),
    "too few weights": (GOOD | {"weights": [1, 1, 1]}, ["weights", 3, 4]),
    "strides do not add up": (
        SHARED | {"stride_per_key_per_rank": [[3], [2]]},
        ["item", "stride", 4],
    ),
    "strides for one key": (SHARED | {"stride_per_key_per_rank": [[4]]}, ["stride"]),
    "unequal strides alone": (without(SHARED, "inverse_indices"), ["item", "inverse"]),
    "inverse index too large": (
        SHARED | {"inverse_indices": [["user", "item"], [[0, 2], [0, 7]]]},
        ["item", 7],
    ),
    "inverse index negative": (
        SHARED | {"inverse_indices": [["user", "item"], [[0, -1], [0, 0]]]},
        ["user", -1],
    ),
    "inverse rows ragged": (
        SHARED | {"inverse_indices": [["user", "item"], [[0, 2], [0]]]},
        ["inverse"],
    ),
    "inverse lacks a key": (SHARED | {"inverse_indices": [["user"], [[0, 2]]]}, ["item"]),
    "second of a list": ([GOOD, GOOD | {"keys": ["user", "itme"]}], ["item"]),
}


@pytest.fixture
def weighted_model():
    return export_counting(ebc(table("t", 6, 4, "user", "item"), is_weighted=True))


def test_the_batches_that_the_bad_ones_start_from_are_good(weighted_model):
    succeed("run", weighted_model, write_json("good.json", [GOOD, SHARED]))


@cases(("bad", "naming"), BAD_BATCHES)
def test_bad_batch(weighted_model, bad, naming):
    refuse("run", weighted_model, write_json("bad.json", bad), naming=["bad.json", *naming])


@pytest.mark.parametrize(
    ("path", "cause"), [("absent", "No such file"), ("folder", "a directory|not a regular file")]
)
def test_file_that_cannot_be_read(weighted_model, path, cause):
    Path("folder").mkdir()
    for arguments in (
        ["export", path, "--no-weights", "-o", "out"],
        ["export", "config.json", "--weights", path, "-o", "out"],
        ["inspect", path],
        ["verify", path],
        ["run", path, MODELS / "ebc-sum/batch.json"],
        ["run", weighted_model, path],
    ):
        assert re.search(cause, refuse(*arguments, naming=[path]))


@pytest.mark.parametrize(
    ("line", "word"),
    [
        ("", "export"),
        ("exprot", "'exprot'; did you mean 'export'?"),
        ("export c.json -o m.rwm", "--weights"),
        ("export c.json --no-weights", "-o"),
        ("export --no-weights -o m.rwm", "CONFIG"),
        ("export c.json --no-weights --init-seed 1 -o m.rwm", "--init-seed"),
        ("export c.json --init-seed one -o m.rwm", "one"),
        ("export c.json --no-weights --dtype int3 -o m.rwm", "int3"),
        ("export c.json --no-weights --device gpu -o m.rwm", "gpu"),
        ("export c.json --weights w --packing tiled -o m.rwm", "tiled"),
        ("export c.json --init-seed 1 --dtype int8 --packing fused -o m.rwm", "--weights"),
        ("export c.json --no-weights -o -", "standard output"),
        ("weights m.rwm -o -", "standard output"),
        ("inspect c.json --max-ids 5", "--max-batch"),
        ("inspect c.json --max-batch 0", "--max-batch"),
        ("inspect c.json --max-batch 4 --max-ids a=-1", "--max-ids"),
        ("inspect c.json --jsno", "--jsno (did you mean --json?)"),
        ("inspect c.json --json --max_batch=3", "did you mean --max-batch?"),
        ("inspect c.json --colour", "--colour"),
        ("verify a.rwm b.rwm", "verify"),
        ("run m.rwm", "BATCH"),
        ("run m.rwm b.json --threads 0", "--threads"),
        ("run m.rwm b.json --threads 100000", "--threads"),
        ("run m.rwm b.json --bad-ids ignore", "ignore"),
        ("convert c.json -o out", "--to"),
        ("convert c.json --to yaml -o out", "yaml"),
        ("export c.json --no-weights -o c.json", "replace"),
        ("weights m.rwm", "-o"),
    ],
)
def test_bad_usage_exits_2(line, word):
    write_json("c.json", ebc(USERS))
    result = call(*line.split())
    assert (result.returncode, result.stdout) == (2, "")
    assert word in result.stderr
    assert list(Path().iterdir()) == [Path("c.json")]
