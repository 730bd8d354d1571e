"""Raw ids to rows. Row i of each table holds i + 1."""

import numpy as np
import pytest
from configs import batch, counting_rows, ebc, export_with, table
from harness import inspect, pooled, refuse, succeed, write_json
from kinds import EMPTY_SLOT, MAPS, hash_zch, managed, mch, mch_tensors, murmur, probe
from manifests import read_manifest
from tensor_files import save
from test_checksums import flip_bit

MAP = f"mc.{MAPS}.t"
TABLE = "mc._embedding_module.embedding_bags.t.weight"
LARGE = 10_000  # slots, which take several blocks


def config_of(id_map):
    size = id_map["metadata_dict"]["zch_size"]
    return {"modules": managed("mc", ebc(table("t", size, 1, "a")), t=id_map)}


def export_map(id_map, tensors):
    rows = counting_rows(id_map["metadata_dict"]["zch_size"], 1)
    tensors = tensors | {TABLE: rows}
    return export_with(config_of(id_map), tensors)


def export_hashed(slots, buckets, **fields):
    tensors = {f"{MAP}._hash_zch_identities": np.int64(slots)[:, None]}
    return export_map(hash_zch(len(slots), buckets, **fields), tensors)


def rows_of(model, raw_ids, *options):
    return [int(row[0]) - 1 for row in pooled(model, batch(a=[[i] for i in raw_ids]), *options)]


def draw_ids(count):
    return [int(i) for i in np.random.default_rng(count).integers(-(2**63), 2**63 - 1, count)]


def test_the_hash_is_fbgemms():
    assert [murmur(0), murmur(1)] == [0xFFD8B21EB0D00460, 0xD6290C3E64A73F15]


@pytest.mark.parametrize("size", [1, 2, 3, 64, 65, LARGE])
def test_mch_finds_each_id_and_gives_a_miss_the_last_row(size):
    ids = draw_ids(2 * size)
    rows = dict(zip(ids, map(int, np.random.default_rng(0).permutation(size - 1)), strict=False))
    model = export_map(mch(size), mch_tensors(MAP, rows, size))
    ids += [-(2**63), EMPTY_SLOT, 0]
    expected = [rows.get(i, size - 1) for i in ids]
    assert rows_of(model, ids, "--threads", 2) == expected
    assert rows_of(model, ids, "--threads", 2, "--load", "on-demand") == expected


SHARDED = {
    f"{MAP}._mch_sorted_raw_ids": np.int64([7, 40, EMPTY_SLOT, -1, 50, 60, EMPTY_SLOT]),
    f"{MAP}._mch_remapped_ids_mapping": np.int64([1, 0, 2, 3, 5, 4, 6]),
}


def test_each_segment_of_a_sharded_mch_has_its_own_ids_and_miss():
    model = export_map(mch(7, input_hash_size=100, output_segments=[0, 3, 7]), SHARDED)
    assert rows_of(model, [7, 40, 49, 50, 60, 99, -1, 100, 101]) == [1, 0, 2, 5, 4, 6, 3, 2, 6]


def test_a_sharded_mch_needs_its_segments():
    export_map(mch(7, output_segments=[0, 3, 7]), SHARDED)
    command = ["export", write_json("whole.json", config_of(mch(7))), "-o", "new.rwm"]
    refuse(*command, "--weights", "weights.safetensors", naming=["order", "output_segments"])


def with_record(*segments):
    record = np.int64([*segments, *[-1] * (1025 - len(segments))])
    return SHARDED | {f"{MAP}._output_segments_tensor": record, f"{MAP}._mch_counts": np.arange(7)}


@pytest.mark.parametrize("given", [[], [0, 3, 7]])
def test_a_checkpoint_gives_its_segments(given):
    model = export_map(mch(7, input_hash_size=100, output_segments=given), with_record(0, 3, 7))
    assert rows_of(model, [7, 49, 50, 99]) == [1, 2, 5, 6]


@pytest.mark.parametrize(
    ("id_map", "tensors", "words"),
    [
        (mch(7, output_segments=[0, 3, 5, 7]), with_record(0, 3, 7), ["0, 3, 7", "0, 3, 5, 7"]),
        (mch(7, output_segments=[0, 3, 7]), with_record(0, 7), ["output_segments 0, 7"]),
        (mch(7), with_record(0, 3, 8), ["output_segments", "zch_size"]),
        (mch(7), SHARDED | {f"{MAP}._output_segments_tensor": np.float32([0, 7])}, ["int64"]),
        (
            hash_zch(7, 1),
            {
                f"{MAP}._hash_zch_identities": np.full((7, 1), -1),
                f"{MAP}._hash_zch_bucket": np.int64([[7]]),
            },
            ["total_num_buckets 7"],
        ),
    ],
)
def test_a_config_must_agree_with_its_checkpoint(id_map, tensors, words):
    weights = save("weights.safetensors", tensors | {TABLE: counting_rows(7, 1)})
    config = write_json("config.json", config_of(id_map))
    refuse("export", config, "--weights", weights, "-o", "m.rwm", naming=[MAP, *words])


@pytest.mark.parametrize(
    ("size", "buckets", "max_probe"), [(8, 1, 128), (64, 4, 2), (LARGE, 10, 16)]
)
def test_hash_zch_probes_past_empty_slots(size, buckets, max_probe):
    ids, slots = draw_ids(2 * size), [-1] * size
    for raw in ids[:size]:
        probe(slots, raw, buckets, max_probe, insert=True)
    slots[::5] = [-1] * len(slots[::5])
    model = export_hashed(slots, buckets, max_probe=max_probe)
    ids += [-1, 0]
    expected = [probe(slots, raw, buckets, max_probe) for raw in ids]
    assert rows_of(model, ids) == rows_of(model, ids, "--load", "on-demand") == expected


def test_an_id_outside_the_input_hash_size_is_bad():
    model = export_hashed([-1] * 8, 2, input_hash_size=4)
    assert [row // 4 for row in rows_of(model, [0, 1, 2, 3])] == [0, 0, 1, 1]
    for raw in (-5, 4, 100):
        refuse("run", model, write_json("batch.json", batch(a=[[raw]])), naming=["'a'", "outside"])


@pytest.mark.parametrize("kind", ["sorted ids", "sorted rows", "hashed"])
@pytest.mark.parametrize("load", ["map", "on-demand"])
def test_no_row_comes_from_a_damaged_map(kind, load):
    ids = sorted(draw_ids(LARGE - 1))
    if kind == "hashed":
        model, slot = export_hashed([-1] * LARGE, 1), murmur(ids[5]) % LARGE
    else:
        rows = {raw: row for row, raw in enumerate(ids)}
        model, slot = export_map(mch(LARGE), mch_tensors(MAP, rows, LARGE)), 5
    blob = read_manifest(model).blobs[kind == "sorted rows"]
    flip_bit(model, blob.offset + 8 * slot)
    path = write_json("batch.json", batch(a=[[ids[5]]]))
    refuse("run", model, path, "--load", load, naming=[blob.name, "altered"])


def test_a_new_map_is_empty_and_takes_any_id():
    succeed("export", write_json("config.json", config_of(mch(9))), "--init-seed", 0, "-o", "m.rwm")
    first, second = pooled("m.rwm", batch(a=[[-4], [2**62]]))
    assert first == second
    described = inspect("m.rwm")
    assert described["features"][0]["rows"] is None
    assert [blob["bytes"] for blob in described["blobs"] if blob["kind"] == "id_map"] == [72, 72]


@pytest.mark.parametrize(
    ("id_map", "word"),
    [
        (mch(9, output_segments=[0, 5, 8]), "output_segments"),
        (mch(9, output_segments=[0, 9, 9]), "output_segments"),
        (mch(9, output_segments=[0]), "output_segments"),
        (mch(9, input_hash_size=-1), "input_hash_size"),
        (hash_zch(9, 2), "total_num_buckets"),
        (hash_zch(9, 0), "total_num_buckets"),
        (hash_zch(9, 3, reserved_slots_per_bucket=3), "reserved"),
        (hash_zch(9, 3, max_probe=-1), "max_probe"),
    ],
)
def test_a_map_that_cannot_be_is_refused(id_map, word):
    refuse("inspect", write_json("config.json", config_of(id_map)), naming=[MAP, word])
