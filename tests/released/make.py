"""Usage: make.py PYTHON

Writes each case that is not here yet. PYTHON has TorchRec. See README.md.
"""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import configs
from harness import FIXTURES, MODELS, PROGRAM, QUANTISED, export, read_json, succeed, write_json
from manifests import read_file, types, write_file
from revisions import make_delta, retrain

HERE = Path(__file__).resolve().parent
MODEL = Path("model.rwm")
BOUNDS = ["--max-batch", 64, "--max-ids", 6, "--max-ids", "c=9"]
METADATA = ["--metadata", "run=lr=0.1", "--metadata", "größe=", "--metadata", "lines=1\n2"]
DATA_TYPES = ["FP32", "FP16", "BF16", "INT64", "INT32", "INT8", "UINT8", "INT4", "INT2", "NFP8"]


def from_fixture(source, *options, config="config.json", weights="weights.safetensors"):
    def make():
        shutil.copy(source / config, "config.json")
        shutil.copy(source / "batch.json", ".")
        shutil.copy(source / "expected.json", ".")
        export("config.json", source / weights, *options)

    return make


def quantised(name, *options, weights="weights.safetensors"):
    return from_fixture(QUANTISED / name, *options, config="typed-config.json", weights=weights)


def with_inputs():
    source = MODELS / "regroup"
    from_fixture(source)()
    config = read_json("config.json") | {"inputs": {"regroup": ["sparse.user", "sparse.item"]}}
    export(write_json("config.json", config), source / "weights.safetensors")


def without_weights():
    tables = [configs.table(t.lower(), 2**33, 8, t, data_type=t) for t in DATA_TYPES]
    write_json("config.json", configs.ebc(*tables, device="meta"))
    succeed("export", "config.json", "--no-weights", "--max-batch", 2048, "-o", MODEL)


def with_described_gpu():
    """The record that an export on a GPU makes. Exporting again keeps it, and gives a true id."""
    from_fixture(MODELS / "ebc-init-bounds")()
    manifest, blobs = read_file(MODEL)
    idl, name = types(), "NVIDIA H100 80GB HBM3"
    manifest.recorded_device = idl.DeviceRecord(
        idl.DeviceType.CUDA, 3, idl.Capability(9, 0), name, {"later": "key"}
    )
    succeed("export", write_file(Path("../described.rwm"), manifest, blobs), "-o", MODEL)


def with_padded_rows():
    """The format allows a stride wider than a row, though recwire writes none."""
    quantised("mixed")()
    manifest, blobs = read_file(MODEL)
    for i, blob in enumerate(manifest.blobs):
        rows = [blobs[i][row * blob.row_stride :][: blob.row_stride] for row in range(blob.rows)]
        blobs[i] = b"".join(row.ljust(80, b"\0") for row in rows)
        blob.row_stride, blob.bytes = 80, len(blobs[i])
    write_file(MODEL, manifest, blobs)


def export_live(script, case):
    path = f"{FIXTURES}:{HERE.with_name('torchrec')}:{PROGRAM.parents[1] / 'python'}"
    command = [sys.argv[1], "-B", HERE / script, case]
    subprocess.run(command, env=os.environ | {"PYTHONPATH": path}, check=True)


def with_sample(case):
    export_live("export_live.py", case)


def live(case):
    return lambda: export_live("export_modules.py", case)


def split():
    with_sample("regroup_fp_ebc")
    succeed("split", MODEL, "--compute", "compute.rwm", "--remote", "remote.rwm")


def with_plans():
    from_fixture(MODELS / "ebc-odd-dims")()
    for sharding in ("table", "row", "column", "auto"):
        ranks = ["--ranks", 2, "--memory", "1G", "--sharding", sharding]
        succeed("plan", MODEL, *ranks, "-o", f"plan-{sharding}.json")


def with_delta():
    """The model is what the delta makes of an earlier revision."""
    from_fixture(MODELS / "fp-ebc-per-feature")()
    make_delta(retrain(MODEL, "earlier.rwm"), MODEL)
    succeed("apply", "earlier.rwm", "delta.rwm", "-o", MODEL)
    Path("retrained.safetensors").unlink()


def lone_module(config):
    """It pools nothing, and so is stored only as a config."""
    return lambda: write_json("config.json", config)


CASES = {
    "ebc": from_fixture(MODELS / "ebc-mean", "--device", "cpu"),
    "ebc-weighted": from_fixture(MODELS / "ebc-weighted", *BOUNDS),
    "ebc-shared-features": from_fixture(MODELS / "ebc-shared-features"),
    "ebc-no-feature-names": from_fixture(MODELS / "ebc-no-feature-names"),
    "ebc-non-ascii": from_fixture(MODELS / "ebc-non-ascii", *METADATA),
    "fp16": quantised("fp16"),
    "bf16": from_fixture(MODELS / "ebc-bf16"),
    "int8": quantised("int8-weighted"),
    "int8-fused": quantised("fused-int8", "--packing", "fused", weights="fused.safetensors"),
    "int8-fp-ebc": quantised("int8-fp-ebc"),
    "int4": quantised("int4"),
    "int2": quantised("int2"),
    "padded-rows": with_padded_rows,
    "fp-ebc-collection": from_fixture(MODELS / "fp-ebc-at-root"),
    "fp-ebc-per-feature": from_fixture(MODELS / "fp-ebc-per-feature"),
    "pea": from_fixture(MODELS / "pea", "--device", "cuda"),
    "pea-position-weights": from_fixture(MODELS / "pea-position-weights", "--device", "cuda:1"),
    "regroup-inputs": with_inputs,
    "regroup-fp16": from_fixture(MODELS / "regroup-fp16", "--device", "meta"),
    "regroup-bf16": from_fixture(MODELS / "regroup-bf16"),
    "described-gpu": with_described_gpu,
    "no-weights": without_weights,
    "sample": lambda: with_sample("ebc_variable_stride_ranks"),
    "split": split,
    "plans": with_plans,
    "lone-position-weights": lone_module(read_json(FIXTURES / "configs/position-weights.json")),
    "lone-pea-position-weights": lone_module(
        configs.module("recwire.PositionWeightedModulePEA", max_feature_lengths=[["a", 20]])
    ),
    # Release 1.1 stored those from here on.
    "sequences": live("sequences"),
    "plain-tables": live("plain_tables"),
    "fused-with-processor": live("fused_with_processor"),
    "mch": live("mch"),
    "hash-zch": live("hash_zch"),
    "block-checksums": live("block_checksums"),
    "prediction": live("prediction"),
    "delta": with_delta,
}


def write_records():
    for protocol in ("binary", "compact"):
        succeed("convert", "config.json", "--to", protocol, "-o", f"config.{protocol}")
    for model in list(Path().glob("*.rwm")):
        description = json.loads(succeed("inspect", model, "--json").stdout)
        del description["context_bytes"]  # a release may need less, or more
        write_json(model.with_suffix(".inspected.json"), description)


def append_sums(folder):
    with (HERE / "SHA256SUMS").open("a") as sums:
        for path in sorted(folder.iterdir()):
            digest = hashlib.sha256(path.read_bytes()).hexdigest()
            print(f"{digest}  {path.relative_to(HERE)}", file=sums)


def main():
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    for name, make in CASES.items():
        if (HERE / "cases" / name).exists():
            continue
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch, name)
            folder.mkdir()
            with chdir(folder):
                make()
                write_records()
            append_sums(shutil.copytree(folder, HERE / "cases" / name))


if __name__ == "__main__":
    main()
