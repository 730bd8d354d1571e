"""Faults that users of embedding libraries have reported. Row i of each table holds i + 1."""

import mmap
import os
import resource
from pathlib import Path

import numpy as np
import pytest
import tensor_files
from configs import batch, ebc, export_counting, export_position_weighted, table
from harness import KERNEL_SETS, needs_memory_limits, pooled, refuse, run, succeed, write_json

DTYPES = ["fp32", "fp16", "bf16", "int8", "int4", "int2"]


def test_mean_divides_by_the_whole_bag():
    model = export_counting(ebc(table("t", 4, 1, "a", pooling="MEAN")))
    assert pooled(model, batch(a=[[0, 3]]), "--threads", 2) == [[2.5]]


def test_position_weights_follow_the_place_in_the_bag():
    assert pooled(export_position_weighted([1, 10]), batch(history=[[0, 3]])) == [[41]]


@pytest.mark.parametrize("dtype", DTYPES)
def test_mixed_pooling_keeps_the_declared_order(dtype):
    tables = [table("x", 4, 4, "a"), table("y", 4, 8, "b", pooling="MEAN"), table("z", 4, 12, "c")]
    model = export_counting(ebc(*tables), "--dtype", dtype)
    assert run(model, batch(c=[[3, 3]], b=[[0, 3]], a=[[0]]))["outputs"]["pooled"] == {
        "keys": ["a", "b", "c"],
        "length_per_key": [4, 8, 12],
        "values": [[1] * 4 + [2.5] * 8 + [8] * 12],
    }


@pytest.mark.parametrize("kernels", KERNEL_SETS)
def test_id_equal_to_the_row_count_is_not_the_next_table(kernels):
    model = export_counting(ebc(table("x", 4, 16, "first"), table("y", 4, 16, "second")))
    path = write_json("ids.json", batch(first=[[4]], second=[[0]]))
    refuse("run", model, path, naming=["first", 4], kernels=kernels)


@pytest.mark.parametrize("kernels", KERNEL_SETS)
@pytest.mark.parametrize("dtype", DTYPES)
def test_dims_1_3_5_work_in_every_type(dtype, kernels):
    tables = [table("x", 4, 1, "a"), table("y", 4, 3, "b"), table("z", 4, 5, "c")]
    model = export_counting(ebc(*tables), "--dtype", dtype)
    ids = batch(a=[[3]], b=[[0, 1]], c=[[3, 2]])
    assert pooled(model, ids, kernels=kernels) == [[4] + [3] * 3 + [7] * 5]


def test_bag_longer_than_its_position_weights():
    path = write_json("ids.json", batch(history=[[0, 1, 2]]))
    refuse("run", export_position_weighted([1, 10]), path, naming=[path, "history", 3, 2])


def test_export_over_an_open_file_leaves_the_reader_its_weights():
    model = export_counting(ebc(table("t", 1000, 8, "a")))
    before = model.read_bytes()
    with model.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as mapping:
        succeed("export", "config.json", "--init-seed", 1, "-o", model)
        assert model.read_bytes() != before
        assert mapping[:] == before


@needs_memory_limits
def test_table_of_more_than_2_to_the_31_values_streams_and_keeps_its_last_row():
    """Over 4 GB of fp16 goes in, as a file that is all hole but for its last row."""
    rows, dim = 67_108_865, 32
    last_row = np.float16([0, 1, 2, 3] * 8)
    entry = {"dtype": "F16", "shape": [rows, dim], "data_offsets": [0, rows * last_row.nbytes]}
    weights = tensor_files.join_file("big.safetensors", {"embedding_bags.t.weight": entry})
    with weights.open("r+b") as file:
        file.seek((rows - 1) * last_row.nbytes, os.SEEK_END)
        file.write(last_row.tobytes())

    config = write_json("config.json", ebc(table("t", rows, dim, "a", data_type="INT2")))
    model = Path("big.rwm")
    try:
        limits = {resource.RLIMIT_DATA: 256 * 2**20}
        succeed("export", config, "--weights", weights, "-o", model, limits=limits)
        assert pooled(model, batch(a=[[rows - 1], [0]])) == [last_row.tolist(), [0] * dim]
    finally:
        weights.unlink()
        model.unlink(missing_ok=True)
