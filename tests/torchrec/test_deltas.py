"""Deltas from live training. With them, a file must become what a new export would be."""

import pytest
import recwire
import torch
from live import Wired, assert_same_outputs, make_batch
from raw_ids import assert_identical, draw_ids, fill, hash_zch, managed, mch, name_values, one_each


def describe(path):
    with pytest.warns(recwire.DeviceWarning):
        return recwire.open(path, "meta").describe()


def checksums(path):
    return {b["name"]: b["checksum"] for b in describe(path)["blobs"]}


def count_rows(delta):
    rows = describe(delta)["delta"]["rows"]
    return {blob["name"]: blob["rows"] for blob in rows}


def step(model, outputs):
    sum(output.square().sum() for output in outputs).backward()
    torch.optim.SGD(model.parameters(), lr=0.01).step()
    model.zero_grad()


@pytest.mark.parametrize("dtype", ["fp32", "int8", "int4"])
def test_batches_say_which_rows_changed(ranker, path, dtype):
    delta, again = path.with_name("delta.rwm"), path.with_name("again.rwm")
    recwire.export(ranker, path, dtype)
    writer, served = recwire.DeltaWriter(path), recwire.open(path, takes_deltas=True)
    for seed in range(3):
        batch = make_batch(size=2, seed=seed)
        step(ranker, ranker(batch).values())
        writer.note(batch)
        writer.write(ranker, delta)
        served.apply_delta(delta)
        recwire.apply(path, delta, path)

    assert count_rows(delta)["sparse.plain.embedding_bags.t_a.weight"] == len(
        batch["a"].values().unique()
    )
    recwire.export(ranker, again, dtype)
    assert checksums(path) == checksums(again)
    assert_same_outputs(served(batch), (ranker if dtype == "fp32" else recwire.open(again))(batch))


@pytest.mark.parametrize("make_map", [mch, hash_zch])
def test_id_maps_move_with_their_rows(path, make_map):
    """More ids arrive than MCH has slots. It resets the rows that it gives to new ones."""
    raw = managed({"t0": make_map(), "t1": make_map()})
    model, delta = Wired(raw=raw), path.with_name("delta.rwm")
    maps = raw._managed_collision_collection._managed_collision_modules
    recwire.export(model, path)
    writer, served = recwire.DeltaWriter(path), recwire.open(path, takes_deltas=True)
    ids = draw_ids(150)
    for turn in ids.chunk(5):
        for name, id_map in maps.items():
            before = id_map.state_dict()[next(iter(id_map.state_dict()))].clone()
            if make_map is mch:
                fill(id_map, turn)
            else:
                changed = (fill(id_map, turn)._hash_zch_identities != before).flatten()
                raw._embedding_module.embedding_bags[name].weight.data[changed] = 0.5
        batch = one_each(turn[::3])
        step(model, name_values(model.eval().raw(batch)).values())
        writer.note(batch)
        writer.write(model, delta)
        served.apply_delta(delta)
        assert_identical(served(one_each(ids)), name_values(raw(one_each(ids)), "raw"))
