"""Tables that are loaded on demand: what is read, and what is never answered from."""

import mmap
import os
import resource
import subprocess
import time

import numpy as np
import pytest
import recwire
from small_model import counting_rows, ebc

ROWS, MOST_FOR_A_ROW = 40_000, 16 * 1024
NAME = "embedding_bags.t.weight"


def export(path, dim):
    """Row i is filled with i."""
    recwire.export(ebc(("t", ROWS, dim, "t")), path, weights={NAME: counting_rows(ROWS, dim) - 1})
    return path


def look_up(model, ids):
    batch = recwire.KeyedJaggedTensor(["t"], np.int64(ids), lengths=np.ones(len(ids), np.int32))
    return np.from_dlpack(model(batch)["pooled"])[:, -1].tolist()


def drop_pages(path):
    with path.open() as file:
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def count_bytes_read():
    return resource.getrusage(resource.RUSAGE_THREAD).ru_inblock * 512


def open_cold(path):
    drop_pages(path)
    model = recwire.open(path, load="on-demand")
    look_up(model, [0])  # any code that it needs is now in memory
    drop_pages(path)
    before = count_bytes_read()
    look_up(model, [ROWS - 1])
    if count_bytes_read() == before or mmap.PAGESIZE != 4096:
        pytest.skip("this takes a disk whose reads are counted, in pages of 4 KiB")
    return model


@pytest.mark.parametrize("dim", [63, 128])  # blocks that straddle pages, and that do not
def test_a_cold_row_costs_at_most_16_kib(tmp_path, dim):
    path = export(tmp_path / "model.rwm", dim)
    model = open_cold(path)
    for row in range(1000, ROWS, 997):
        drop_pages(path)
        before = count_bytes_read()
        assert look_up(model, [row]) == [row]
        assert 0 < count_bytes_read() - before <= MOST_FOR_A_ROW


def test_a_batch_asks_for_its_misses_before_it_touches_any(tmp_path):
    model = open_cold(export(tmp_path / "model.rwm", 128))
    ids = list(range(1000, ROWS - 1000, 100))
    before = resource.getrusage(resource.RUSAGE_THREAD)
    assert look_up(model, ids) == ids
    after = resource.getrusage(resource.RUSAGE_THREAD)
    assert after.ru_inblock - before.ru_inblock >= len(ids)
    assert after.ru_majflt - before.ru_majflt < len(ids) / 10  # a fault that starts a read


def test_a_block_is_checked_again_after_a_second(tmp_path):
    path = export(tmp_path / "model.rwm", 4)
    offset = path.read_bytes().index(np.float32([777] * 4).tobytes())
    with path.open("r+b", buffering=0) as file, mmap.mmap(file.fileno(), 0) as disk:
        disk[offset] ^= 0  # later stores change no time stamp, as a disk's decay does not
        model = recwire.open(path, load="on-demand")
        assert look_up(model, [777]) == [777]
        disk[offset] ^= 1
        time.sleep(1.1)
        with pytest.raises(recwire.CorruptError, match="was altered"):
            look_up(model, [777])
        assert look_up(model, [ROWS - 1]) == [ROWS - 1]


def test_reads_whole_tables(tmp_path):
    model = recwire.open(export(tmp_path / "model.rwm", 32), load="on-demand")
    recwire.export(model, tmp_path / "copy.rwm")
    assert (tmp_path / "copy.rwm").read_bytes() == (tmp_path / "model.rwm").read_bytes()


@pytest.mark.parametrize("has_lease", [True, False])
@pytest.mark.parametrize("is_shorter", [False, True])
def test_a_file_that_is_written_over_is_refused_and_not_copied(tmp_path, has_lease, is_shorter):
    path = export(tmp_path / "model.rwm", 4)
    os.utime(path, (0, 0))
    with path.open("rb" if has_lease else "r+b"):
        model = recwire.open(path, load="on-demand")
    assert look_up(model, [777]) == [777]
    path.write_bytes(bytes(0 if is_shorter else path.stat().st_size))
    with pytest.raises(recwire.CorruptError, match="written over"):
        look_up(model, [777])
    with pytest.raises(recwire.CorruptError, match="written over"):
        recwire.export(model, tmp_path / "copy.rwm")


def test_cp_during_lookups_gives_the_old_rows_or_a_refusal(tmp_path):
    path = export(tmp_path / "model.rwm", 32)
    model, ids = recwire.open(path, load="on-demand"), list(range(ROWS))
    with subprocess.Popen(["cp", __file__, path]), pytest.raises(recwire.CorruptError):
        while True:
            assert look_up(model, ids) == ids
