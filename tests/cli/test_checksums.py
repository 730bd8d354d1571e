"""No command answers from a damaged row, and none reads more than the blocks that it needs."""

import pytest
from configs import batch, ebc, export_counting, table
from harness import pooled, refuse, split, succeed, write_json
from manifests import PREAMBLE, checksum, read_file, read_manifest, write_file

ROWS, BLOCK_ROWS, DIM = 1000, 128, 16
ALTERED = ["embedding_bags.t.weight", "was altered"]


@pytest.fixture
def model():
    return export_counting(ebc(table("t", ROWS, DIM, "a")))


def flip_bit(path, offset):
    contents = bytearray(path.read_bytes())
    contents[offset] ^= 1
    path.write_bytes(contents)


def damage_row(path, row):
    blob = read_manifest(path).blobs[0]
    flip_bit(path, blob.offset + row * blob.row_stride)


def version_of(path):
    return PREAMBLE.unpack_from(path.read_bytes())[1]


def refuse_id(path, row, *options):
    refuse("run", path, write_json("batch.json", batch(a=[[row]])), *options, naming=ALTERED)


def test_the_checksums_are_as_the_format_says(model):
    (blob,) = read_manifest(model).blobs
    rows = model.read_bytes()[blob.offset :][: blob.bytes]
    size = BLOCK_ROWS * blob.row_stride
    hashes = [checksum(rows[start:][:size]) ^ checksum(rows) for start in range(0, len(rows), size)]
    assert (version_of(model), blob.block_rows, blob.checksum) == (2, BLOCK_ROWS, checksum(rows))
    stored = model.read_bytes()[blob.offset + blob.bytes :]
    assert stored == b"".join(value.to_bytes(8, "little", signed=True) for value in hashes)


def test_a_file_with_no_blocks_keeps_format_1(model):
    compute, remote = split(model)
    assert (version_of(compute), version_of(remote)) == (1, 2)
    succeed("verify", remote)
    assert version_of(export_counting(ebc(table("t", BLOCK_ROWS, DIM, "a")))) == 1


@pytest.mark.parametrize("load", ["map", "on-demand", "prefault", "huge-pages"])
@pytest.mark.parametrize("row", [0, BLOCK_ROWS - 1, BLOCK_ROWS, ROWS - 1])
def test_only_the_damaged_block_is_refused(model, row, load):
    damage_row(model, row)
    refuse_id(model, row, "--load", load)
    others = [i for i in range(ROWS) if i // BLOCK_ROWS != row // BLOCK_ROWS]
    values = pooled(model, batch(a=[[i] for i in others]), "--load", load)
    assert [value[0] for value in values] == [i + 1 for i in others]


def test_a_bad_id_that_reads_row_0_checks_it(model):
    damage_row(model, 0)
    refuse_id(model, ROWS, "--bad-ids", "row0")


def test_every_thread_checks_its_own_ids(model):
    damage_row(model, ROWS - 1)
    path = write_json("batch.json", batch(a=[[0] * 50] * 1000 + [[ROWS - 1]]))
    refuse("run", model, path, "--threads", 2, naming=ALTERED)


def test_a_damaged_checksum_is_refused(model):
    flip_bit(model, -1)
    refuse_id(model, ROWS - 1)
    refuse("verify", model, naming=ALTERED)


@pytest.mark.parametrize("load", ["map", "on-demand"])
def test_a_table_of_format_1_is_one_block(model, load):
    manifest, blobs = read_file(model)
    manifest.blobs[0].block_rows = None
    write_file(model, manifest, blobs)
    assert pooled(model, batch(a=[[0], [ROWS - 1]]), "--load", load) == [[1] * DIM, [ROWS] * DIM]
    damage_row(model, ROWS - 1)
    refuse_id(model, 0, "--load", load)


@pytest.mark.parametrize(
    "command",
    [
        "verify model.rwm",
        "export model.rwm -o new.rwm",
        "weights model.rwm -o new.safetensors",
        "split model.rwm --compute c.rwm --remote r.rwm",
        "serve model.rwm --listen 127.0.0.1:0",
    ],
)
def test_what_reads_every_row_refuses(model, command):
    damage_row(model, ROWS // 2)
    refuse(*command.split(), naming=ALTERED)


@pytest.mark.parametrize("block_rows", [0, -2, 3, 1])
def test_blocks_that_cannot_be_are_refused(model, block_rows):
    manifest, blobs = read_file(model)
    manifest.blobs[0].block_rows = block_rows
    refuse("inspect", write_file(model, manifest, blobs), naming=["manifest", ALTERED[0]])
