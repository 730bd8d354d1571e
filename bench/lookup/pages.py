"""Giving every contender huge pages."""

import ctypes
import gc
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path

import torch

# The best that glibc can do for the peers: huge pages, and outputs that need no new page faults.
HUGE_PAGE_TUNABLES = ":".join(
    f"glibc.malloc.{tunable}"
    for tunable in ("hugetlb=1", f"mmap_threshold={128 << 20}", f"trim_threshold={1 << 30}")
)

MADV_COLLAPSE = 25  # from Linux 6.1


def restart_on_huge_pages() -> None:
    """glibc reads its tunables only when a process starts."""
    if os.environ.get("GLIBC_TUNABLES") != HUGE_PAGE_TUNABLES:
        os.execve(
            sys.executable, sys.orig_argv, os.environ | {"GLIBC_TUNABLES": HUGE_PAGE_TUNABLES}
        )


def release_memory() -> None:
    """Under those tunables, tables of up to 128 MiB would otherwise stay in the heap for good."""
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)


def find_mappings(tables: Sequence[torch.Tensor]) -> list[tuple[int, int, int, int]]:
    """Of those that hold `tables`: the start, the end, and the kB resident and on huge pages."""
    spans = [(table.data_ptr(), table.data_ptr() + table.nbytes) for table in tables]
    pattern = r"^([0-9a-f]+)-([0-9a-f]+) .*?^Rss: +(\d+).*?^AnonHugePages: +(\d+)"
    found = re.findall(pattern, Path("/proc/self/smaps").read_text(), re.MULTILINE | re.DOTALL)
    mappings = (
        (int(a, 16), int(b, 16), int(resident), int(huge)) for a, b, resident, huge in found
    )
    return [m for m in mappings if any(first < m[1] and m[0] < end for first, end in spans)]


def put_on_huge_pages(tables: Sequence[torch.Tensor]) -> float:
    """Mends what glibc's advice missed, and gives the share of their mappings that is then huge."""
    madvise = ctypes.CDLL(None).madvise
    for start, end, _, _ in find_mappings(tables):
        madvise(ctypes.c_void_p(start), ctypes.c_size_t(end - start), MADV_COLLAPSE)
    _, _, resident, huge = zip(*find_mappings(tables), strict=True)
    return float(sum(huge) / sum(resident))


def count_huge_pages() -> str:
    """Asking for them is only advice, so this shows who got any."""
    text = Path("/proc/self/smaps_rollup").read_text()
    sizes = {name: int(size) / 1024 for name, size in re.findall(r"(\w+): +(\d+) kB", text)}
    mapped, own = sizes.get("FilePmdMapped", 0), sizes.get("AnonHugePages", 0)
    return f"on huge pages: {mapped:.0f} MiB of files, {own:.0f} MiB of other memory"
