"""A server of tables that it cannot hold."""

import os
import struct
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import configs
import pytest
from harness import pooled, refuse, succeed, write_json
from manifests import ROOM_FOR_THE_HEAD, checksum, encode_head, read_manifest
from serving import export_scaled, first_value, request_for, wait_until
from test_checksums import damage_row

DIM, BLOCK_ROWS = 128, 16
N_BLOCKS = 2 * os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE") // (4 * DIM * BLOCK_ROWS)


def write_sparse_model(path):
    """Twice the size of memory. Its last block holds sevens, and the rest is a damaged hole."""
    config = configs.ebc(configs.table("t", N_BLOCKS * BLOCK_ROWS, DIM, "a"))
    succeed("export", write_json("config.json", config), "--no-weights", "-o", path)
    manifest = read_manifest(path)
    (blob,) = manifest.blobs
    blob.offset, blob.checksum, blob.block_rows = ROOM_FOR_THE_HEAD, 0, BLOCK_ROWS
    manifest.has_weights, manifest.file_bytes = True, blob.offset + blob.bytes + 8 * N_BLOCKS

    block = struct.pack("<f", 7) * DIM * BLOCK_ROWS
    with path.open("wb") as file:
        file.write(encode_head(manifest, blob.offset))
        file.seek(blob.offset + blob.bytes - len(block))
        file.write(block)
        file.seek(manifest.file_bytes - 8)
        file.write(struct.pack("<q", checksum(block)))
    return path


def test_by_default_it_reads_no_table_to_start_and_answers_from_no_damaged_row(serve, idl):
    server = serve(write_sparse_model(Path("model.rwm")))
    assert "on demand" in server.greeting

    client = server.client()
    with pytest.raises(idl.Refusal, match="was altered") as refusal:
        client.lookup(request_for(idl, [0]))
    assert refusal.value.kind == idl.RefusalKind.CORRUPT
    assert first_value(idl, client.lookup(request_for(idl, [N_BLOCKS * BLOCK_ROWS - 1]))) == 7


def test_a_client_takes_a_damaged_row_from_another_replica(serve):
    sound, damaged = (export_scaled(rows=10_000, to=name) for name in ("sound.rwm", "damaged.rwm"))
    damage_row(damaged, 9999)
    bad, good = (serve(model, "--load", "on-demand").address for model in (damaged, sound))
    path = write_json("batch.json", configs.batch(a=[[9999]]))
    refuse("run", sound, path, "--remote", bad, naming=["was altered"])
    for replicas in 3 * [f"{bad},{good}", f"{good},{bad}"]:
        assert pooled(sound, path, "--remote", replicas) == [[10_000] * 2]


@pytest.mark.parametrize("threads", [1, 2])
def test_with_no_lease_cp_under_lookups_gives_refusals_and_no_sigbus(serve, idl, threads):
    model = export_scaled(rows=4, dim=16384)
    request = request_for(idl, *[[0] * 2000] * 4)  # the server spends nearly all its time pooling

    def look_up_until_refused(client):
        with pytest.raises(idl.Refusal, match="written over"):
            while True:
                assert first_value(idl, client.lookup(request)) == 2000

    with model.open("r+b") as writer:  # Linux grants no lease on a file that has one
        server = serve(model, "--load", "on-demand", "--threads", threads)
        with ThreadPoolExecutor() as pool:
            clients = [pool.submit(look_up_until_refused, server.client()) for _ in range(2)]
            wait_until(lambda: server.counters().lookups >= 3)
            writer.truncate(0)
    for client in clients:
        client.result()
