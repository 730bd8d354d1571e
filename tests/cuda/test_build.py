"""What nvcc made of the kernels, and the check that the build runs on it."""

import os
import struct
import subprocess
import sys

import pytest
from harness import PROGRAM, ROOT

BUILD = PROGRAM.parents[1]
FATBIN_KINDS = {1: "compute", 2: "sm"}

# Each thread keeps more values alive than its 32 registers hold.
SPILLING = """
extern "C" __global__ void __launch_bounds__ (1024, 2) greedy (volatile float *data)
{
  float values[COUNT];
#pragma unroll
  for (int i = 0; i < COUNT; i++) values[i] = data[i];
#pragma unroll
  for (int i = 0; i < COUNT; i++) data[i] = values[COUNT - 1 - i];
}
"""


def embed(folder, *compiler):
    script = ROOT / "kernels/cuda/embed_fatbin.py"
    command = [sys.executable, script, folder / "out.c", *compiler]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_the_library_embeds_every_target():
    fatbin = (BUILD / "kernels/cuda/rw-fatbin.fatbin").read_bytes()
    targets, at = [], 16
    while at < len(fatbin):
        kind, _, header_size, size = struct.unpack_from("<HHIQ", fatbin, at)
        targets.append(f"{FATBIN_KINDS[kind]}_{struct.unpack_from('<I', fatbin, at + 28)[0]}")
        at += header_size + size

    assert set(targets) == {"sm_75", "sm_80", "sm_86", "sm_89", "sm_90", "sm_100", "compute_75"}
    assert fatbin in (BUILD / "runtime/librecwire.so").read_bytes()


@pytest.mark.parametrize(("count", "is_refused"), [(4, False), (100, True)])
def test_a_kernel_that_spills_fails_the_build(tmp_path, count, is_refused):
    (tmp_path / "greedy.cu").write_text(SPILLING)
    nvcc = [os.environ["RECWIRE_NVCC"], tmp_path / "greedy.cu", "-arch=sm_90", f"-DCOUNT={count}"]
    result = embed(tmp_path, *nvcc)
    assert result.returncode == is_refused
    assert ("greedy uses local memory on sm_90" in result.stderr) == is_refused
    assert (tmp_path / "out.c").exists() != is_refused


def test_a_report_that_names_no_kernel_fails_the_build(tmp_path):
    result = embed(tmp_path, "true")
    assert (result.returncode, result.stderr) == (1, "ptxas reported no kernel\n")


def test_nothing_links_the_driver_and_the_double_is_not_installed():
    for binary in (PROGRAM, BUILD / "runtime/librecwire.so"):
        needs = subprocess.check_output(["readelf", "--dynamic", binary], text=True)
        assert "libglib" in needs and "libcud" not in needs
    installed = (BUILD / "meson-info/intro-installed.json").read_text()
    assert "librecwire.so" in installed and "libcuda" not in installed
