"""`export --pad-rows` changes where rows lie, and nothing that they give."""

import pytest
from configs import batch, ebc, export_counting, table
from harness import succeed, write_json
from manifests import read_manifest
from revisions import KINDS, STORED, make_delta, retrain

ROWS = 5000  # several chunks of an export, and several blocks of checksums


def strides(path):
    return [blob.row_stride for blob in read_manifest(path).blobs]


def outputs(model, given):
    return succeed("run", model, given).stdout


@pytest.mark.parametrize(
    ("dtype", "dim", "plain", "padded"),
    [
        ("int8", 32, 36, 64),
        ("int4", 32, 20, 32),
        ("int2", 30, 12, 16),
        ("fp16", 16, 32, 32),
        ("fp32", 15, 60, 64),
        ("int8", 64, 68, 68),
    ],
)
def test_only_short_rows_are_padded_and_with_zeros(tmp_path, dtype, dim, plain, padded):
    model, copy = export_counting(ebc(table("t", ROWS, dim, "a"))), tmp_path / "padded.rwm"
    succeed("export", model, "--dtype", dtype, "--pad-rows", "-o", copy)
    succeed("export", model, "--dtype", dtype, "-o", model := tmp_path / "plain.rwm")
    assert (strides(model), strides(copy)) == ([plain], [padded])

    rows, padded_rows = (p.read_bytes()[read_manifest(p).blobs[0].offset :] for p in (model, copy))
    expected = (rows[row * plain :][:plain].ljust(padded, b"\0") for row in range(ROWS))
    assert padded_rows.startswith(b"".join(expected))

    given = write_json("batch.json", batch(a=[[0, ROWS - 1], [], [2500]]))
    assert outputs(copy, given) == outputs(model, given)
    succeed("verify", copy)


@pytest.mark.parametrize("kind", KINDS)
def test_a_delta_keeps_the_padding(tmp_path, kind):
    stored, given = STORED / kind / "model.rwm", STORED / kind / "batch.json"
    succeed("export", stored, "--pad-rows", "-o", old := tmp_path / "old.rwm")
    new = retrain(old, "new.rwm")
    succeed("apply", old, make_delta(old, new), "-o", applied := tmp_path / "applied.rwm")

    assert strides(applied) == strides(old)
    assert outputs(applied, given) == outputs(new, given) != outputs(old, given)
    succeed("verify", applied)
