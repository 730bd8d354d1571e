"""Giving every contender huge pages."""

import os
import re
import sys
from pathlib import Path

# The best that glibc can do for the peers: huge pages, and outputs that need no new page faults.
HUGE_PAGE_TUNABLES = ":".join(
    f"glibc.malloc.{tunable}"
    for tunable in ("hugetlb=1", f"mmap_threshold={128 << 20}", f"trim_threshold={1 << 30}")
)


def restart_on_huge_pages() -> None:
    """glibc reads its tunables only when a process starts."""
    if os.environ.get("GLIBC_TUNABLES") != HUGE_PAGE_TUNABLES:
        os.execve(
            sys.executable, sys.orig_argv, os.environ | {"GLIBC_TUNABLES": HUGE_PAGE_TUNABLES}
        )


def count_huge_pages() -> str:
    """Asking for them is only advice, so this shows who got any."""
    text = Path("/proc/self/smaps_rollup").read_text()
    sizes = {name: int(size) / 1024 for name, size in re.findall(r"(\w+): +(\d+) kB", text)}
    mapped, own = sizes.get("FilePmdMapped", 0), sizes.get("AnonHugePages", 0)
    return f"on huge pages: {mapped:.0f} MiB of files, {own:.0f} MiB of other memory"
