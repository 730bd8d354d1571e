"""Quantised tables: TorchRec's codes, scales and biases, and the packings that they travel in."""

import re

import numpy as np
import pytest
import reference
import tensor_files
from configs import batch, ebc, export_with, table
from harness import (
    KERNEL_SETS,
    QUANTISED,
    assert_same_outputs,
    each,
    export,
    export_fixture,
    inspect,
    pooled,
    read_json,
    refuse,
    run,
    succeed,
    write_json,
)
from tensor_files import assert_identical, load

KEY = "embedding_bags.t.weight"
FROM_FLOAT = [case for case in QUANTISED.iterdir() if case.name != "fused-int8"]
PACKED = [path for path in QUANTISED.glob("*/*.safetensors") if path.stem != "weights"]
INTEGER_TYPES = ["int8", "int4", "int2"]


def weights_in(model, packing):
    succeed("weights", model, "--packing", packing, "-o", "out.safetensors")
    return load("out.safetensors")


def import_packed(path):
    """Only fused rows need their packing said."""
    options = ["--packing", "fused"] if path.stem == "fused" else []
    return export(path.parent / "typed-config.json", path, *options, to="imported.rwm")


def assert_runs_as_torchrec(model, case, kernels=None):
    result = run(model, case / "batch.json", kernels=kernels)
    assert_same_outputs(result, read_json(case / "expected.json"))


@pytest.mark.parametrize("kernels", KERNEL_SETS)
@each("case", FROM_FLOAT)
def test_config_types_give_torchrecs_outputs(case, kernels):
    model = export(case / "typed-config.json", case / "weights.safetensors")
    assert_runs_as_torchrec(model, case, kernels)


@pytest.mark.parametrize("kernels", KERNEL_SETS)
@each("packed", [path for path in PACKED if path.parent.name in INTEGER_TYPES])
def test_dtype_gives_torchrecs_codes_scales_and_biases(packed, kernels):
    case = packed.parent
    arguments = [case / "config.json", "--weights", case / "weights.safetensors"]
    succeed("export", *arguments, "--dtype", case.name, "-o", "model.rwm", kernels=kernels)
    assert_identical(weights_in("model.rwm", packed.stem), load(packed))


@pytest.mark.parametrize("kernels", KERNEL_SETS)
@each("packed", PACKED)
def test_imported_rows_give_torchrecs_outputs(packed, kernels):
    assert_runs_as_torchrec(import_packed(packed), packed.parent, kernels)


@each("packed", [path for path in PACKED if path.parent.name != "fused-int8"])
def test_importing_equals_quantising(packed):
    case = packed.parent
    quantised = export(case / "typed-config.json", case / "weights.safetensors")
    assert import_packed(packed).read_bytes() == quantised.read_bytes()


@each("packed", [path for path in PACKED if path.parent.name in [*INTEGER_TYPES, "fused-int8"]])
def test_each_packing_converts_to_every_other(packed):
    model = import_packed(packed)
    for other in PACKED:
        if other.parent == packed.parent:
            assert_identical(weights_in(model, other.stem), load(other))


@pytest.mark.parametrize("options", [[], ["--dtype", "int4"]])
def test_import_does_not_requantise(options):
    """These codes use neither 0 nor 15, so quantising their values again would change them."""
    row = np.uint8([[*np.float16([0.5, -1]).view(np.uint8), 0x43, 0x65, *[0] * 10]])
    model = export_with(ebc(table("t", 1, 4, "a", data_type="INT4")), {KEY: row}, *options)
    assert pooled(model, batch(a=[[0]])) == [[0.5, 1, 1.5, 2]]
    assert_identical(weights_in(model, "table-batched"), {KEY: row})


def test_model_file_is_quantised_as_its_weights_would_be():
    case = QUANTISED / "int4"
    succeed("export", export_fixture(case), "--dtype", "int4", "-o", "small.rwm")
    assert_identical(weights_in("small.rwm", "split"), load(case / "split.safetensors"))


def test_dtype_says_what_packed_rows_hold_when_the_config_is_float():
    case = QUANTISED / "int4"
    model = export(case / "config.json", case / "table-batched.safetensors", "--dtype", "int4")
    assert_runs_as_torchrec(model, case)


def test_rows_without_padding_are_read():
    """FBGEMM's own default on a CPU is a row alignment of 1, but fused rows are as wide."""
    row = np.uint8([[0x00, 0x38, 0x00, 0xBC, 0x20, 0xF4]] * 2)
    config = ebc(table("t", 2, 4, "a", data_type="INT4"))
    model = export_with(config, {KEY: row}, "--packing", "table-batched")
    assert pooled(model, batch(a=[[1]])) == [[-1, 0, 1, 6.5]]
    arguments = ["config.json", "--weights", "weights.safetensors", "-o", model]
    refuse("export", *arguments, naming=[KEY, "the packing"])


def pack(dim, dtype, packing, values=None):
    """Writes out.safetensors, and a config.json that does not give its type."""
    values = np.random.default_rng(dim).normal(size=(40, dim)) if values is None else values
    config = ebc(table("t", *values.shape))
    model = export_with(config, {KEY: np.float32(values)}, "--dtype", dtype)
    rows = weights_in(model, packing)[KEY].view(np.uint8)
    if dtype.startswith("fp"):
        rows = np.pad(rows, [(0, 0), (0, -rows.shape[1] % 16)])
        tensor_files.save("out.safetensors", {KEY: rows})
    return weights_in_file(model)


def weights_in_file(model):
    succeed("weights", model, "--dtype", "fp32", "-o", "widened.safetensors")
    return load("widened.safetensors")


IMPORT = ["export", "config.json", "--weights", "out.safetensors", "-o", "imported.rwm"]


@pytest.mark.parametrize("dim", [4, 8, 12, 24])
@pytest.mark.parametrize(
    ("dtype", "packing"),
    [(dtype, packing) for dtype in INTEGER_TYPES for packing in ("table-batched", "fused")]
    + [("fp16", "table-batched"), ("fp32", "table-batched")],
)
def test_packed_rows_are_read_rightly_or_refused_whatever_is_claimed(dim, dtype, packing):
    expected = pack(dim, dtype, packing)
    for claimed in [None, "fp16", *INTEGER_TYPES]:
        for named in [None, "table-batched", "fused"]:
            options = ["--dtype", claimed] * bool(claimed) + ["--packing", named] * bool(named)
            is_float = dtype.startswith("fp")
            if (claimed or "fp32") == dtype and (is_float or (named or "table-batched") == packing):
                succeed(*IMPORT, *options)
                assert_identical(weights_in_file("imported.rwm"), expected)
            else:
                refuse(*IMPORT, *options, naming=[KEY])


def test_fused_rows_whose_bias_looks_like_padding_are_refused():
    values = np.hstack([np.zeros((3, 1)), np.full((3, 6), 0.2), np.ones((3, 1))])
    pack(8, "int8", "fused", values)
    refuse(*IMPORT, "--dtype", "int8", naming=[KEY, "fused int8", "name the packing"])


@pytest.mark.parametrize("dtype", INTEGER_TYPES)
def test_constant_rows_are_plausible_though_their_scale_may_be_negative(dtype):
    expected = pack(8, dtype, "table-batched", np.repeat(np.linspace(-9, 9, 50)[:, None], 8, 1))
    succeed(*IMPORT, "--dtype", dtype)
    assert_identical(weights_in_file("imported.rwm"), expected)


def test_a_negative_scale_is_refused_by_row():
    rows = np.zeros((900, 32), np.uint8)
    rows[777, :2] = np.float16([-0.5]).view(np.uint8)
    write_json("config.json", ebc(table("t", 900, 16, data_type="INT8")))
    tensor_files.save("out.safetensors", {KEY: rows})
    refuse(*IMPORT, naming=[KEY, "row 777", "negative scale"])


def test_int8_widens_its_scale_and_bias_for_the_fused_packing():
    case = QUANTISED / "int8"
    split = load(case / "split.safetensors")
    for name, rows in weights_in(export_fixture(case, "--dtype", "int8"), "fused").items():
        scale_bias = np.float32(np.hstack([split[f"{name}_qscale"], split[f"{name}_qbias"]]))
        assert np.array_equal(rows, np.hstack([split[name], scale_bias.view(np.uint8)]))


@pytest.mark.parametrize("dtype", INTEGER_TYPES)
def test_reference_quantises_as_torchrec_does(dtype):
    """The random models lean on it."""
    bits = reference.CODE_BITS[dtype.upper()]
    split = load(QUANTISED / dtype / "split.safetensors")
    for name, rows in load(QUANTISED / dtype / "weights.safetensors").items():
        codes, scale, bias = reference.quantise(rows, bits)
        code_bits = np.unpackbits(codes[..., None], axis=2, count=bits, bitorder="little")
        packed = np.packbits(code_bits.reshape(len(rows), -1), axis=1, bitorder="little")
        ours = {name: packed, f"{name}_qscale": scale, f"{name}_qbias": bias}
        assert_identical(ours, {key: split[key] for key in ours})


@pytest.mark.parametrize("dtype", ["fp32", "fp16", *INTEGER_TYPES])
def test_report_gives_each_tables_size_and_errors(dtype):
    rows = np.random.default_rng(3).normal(size=(2, 9, 16)).astype(np.float32)
    tensors = {"embedding_bags.small.weight": rows[0], "embedding_bags.large.weight": rows[1] * 50}
    config = write_json("config.json", ebc(table("small", 9, 16), table("large", 9, 16)))
    weights = tensor_files.save("weights.safetensors", tensors)
    result = succeed("export", config, "--weights", weights, "--dtype", dtype, "-o", "model.rwm")

    for blob in inspect("model.rwm")["blobs"]:
        values = tensors[blob["name"]]
        errors = abs(reference.as_stored(values, dtype.upper()) - values)
        (line,) = [line for line in result.stdout.splitlines() if blob["name"] in line]
        numbers = [float(n) for n in re.findall(r"(?<= )\d[\d.]*(?:e[-+]\d+)?", line)]
        assert blob["bytes"] in numbers
        assert numbers[-2:] == pytest.approx([errors.max(), errors.mean()], rel=0.02)


@pytest.mark.parametrize("dtype", ["fp32", "fp16", *INTEGER_TYPES])
@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_weights_that_are_not_finite_are_refused_by_table_and_row(dtype, value):
    rows = np.ones((800, 5), np.float32)
    rows[731, 3] = value
    config = write_json("config.json", ebc(table("t", 800, 5)))
    weights = tensor_files.save("weights.safetensors", {KEY: rows})
    arguments = [config, "--weights", weights, "--dtype", dtype, "-o", "model.rwm"]
    refuse("export", *arguments, naming=[weights, KEY, "row 731"])


@pytest.mark.parametrize("dtype", ["fp16", *INTEGER_TYPES])
def test_weights_too_large_for_the_type_are_refused(dtype):
    """FBGEMM would store an infinite scale or bias, and the row would pool to NaN."""
    config = write_json("config.json", ebc(table("t", 2, 2)))
    weights = tensor_files.save("weights.safetensors", {KEY: np.float32([[0, 1], [-1e5, 0]])})
    arguments = [config, "--weights", weights, "--dtype", dtype, "-o", "model.rwm"]
    refuse("export", *arguments, naming=[KEY, "row 1"])


def test_imported_scale_that_is_not_finite_is_refused():
    rows = np.zeros((3, 16), np.uint8)
    rows[2, :2] = np.float16([np.nan]).view(np.uint8)
    config = write_json("config.json", ebc(table("t", 3, 8, data_type="INT8")))
    weights = tensor_files.save("weights.safetensors", {KEY: rows})
    refuse("export", config, "--weights", weights, "-o", "model.rwm", naming=[KEY, "row 2"])


@pytest.mark.parametrize(("packing", "dtype"), [("fused", "int8"), ("table-batched", "int4")])
def test_rows_that_are_only_as_wide_are_not_misread(packing, dtype):
    """At dim 8, padding makes all of these 16 bytes. The rows hold int8."""
    values = np.arange(1, 17, dtype=np.float32).reshape(2, 8)
    model = export_with(ebc(table("t", 2, 8)), {KEY: values}, "--dtype", "int8")
    assert weights_in(model, packing)[KEY].shape == (2, 16)
    arguments = ["config.json", "--weights", "out.safetensors", "--dtype", dtype, "-o", "m.rwm"]
    refuse("export", *arguments, naming=["out.safetensors", KEY, "the dtype", "the packing"])
