"""What nvcc made of the kernels, and the registers that they take."""

import os
import re
import struct
import subprocess
import sys

import pytest
from harness import PROGRAM, ROOT

BUILD = PROGRAM.parents[1]
TARGETS = {f"sm_{target}" for target in os.environ["RECWIRE_CUDA_TARGETS"].split()}
REPORT = re.compile(
    r"entry function '(\w+)' for '(\w+)'.*?(\d+) bytes stack frame.*?Used (\d+) registers",
    re.DOTALL,
)
FATBIN_KINDS = {1: "compute", 2: "sm"}

# Each thread keeps COUNT values alive. With 1,024 threads it has only 32 registers for them.
SPILLING = """
extern "C" __global__ void __launch_bounds__ (THREADS, 2) greedy (volatile float *data)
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


def find_excesses(log):
    """Spills go to the stack frame. With 64 registers, a multiprocessor holds 32 warps."""
    return [
        f"{kernel} on {target}"
        for kernel, target, stack, registers in REPORT.findall(log.read_text())
        if int(stack) > 0 or int(registers) > (64 if target == "sm_90" else 72)
    ]


def test_the_library_embeds_every_target():
    fatbin = (BUILD / "kernels/cuda/rw-fatbin.fatbin").read_bytes()
    targets, at = [], 16
    while at < len(fatbin):
        kind, _, header_size, size = struct.unpack_from("<HHIQ", fatbin, at)
        targets.append(f"{FATBIN_KINDS[kind]}_{struct.unpack_from('<I', fatbin, at + 28)[0]}")
        at += header_size + size

    assert set(targets) == TARGETS | {"compute_75"}
    assert fatbin in (BUILD / "runtime/librecwire.so").read_bytes()


def test_no_kernel_spills_or_passes_its_register_budget():
    log = BUILD / "kernels/cuda/rw-fatbin.log"
    kernels = re.findall(r"X \((rw_cuda_\w+),", (ROOT / "kernels/cuda/rw-cuda.h").read_text())
    reported = {(kernel, target) for kernel, target, *_ in REPORT.findall(log.read_text())}
    assert reported == {(kernel, target) for kernel in kernels for target in TARGETS} != set()
    assert find_excesses(log) == []


@pytest.mark.parametrize(
    ("count", "threads", "is_found"), [(4, 1024, False), (100, 1024, True), (100, 32, True)]
)
def test_a_spill_or_a_greedy_kernel_is_found(tmp_path, count, threads, is_found):
    (tmp_path / "greedy.cu").write_text(SPILLING)
    options = ["-arch=sm_90", f"-DCOUNT={count}", f"-DTHREADS={threads}"]
    assert (
        embed(tmp_path, os.environ["RECWIRE_NVCC"], tmp_path / "greedy.cu", *options).returncode
        == 0
    )
    assert find_excesses(tmp_path / "out.log") == ["greedy on sm_90"] * is_found


def test_a_compiler_that_fails_fails_the_build(tmp_path):
    assert embed(tmp_path, "false").returncode == 1
    assert not (tmp_path / "out.c").exists()


def test_nothing_links_the_driver_and_the_double_is_not_installed():
    for binary in (PROGRAM, BUILD / "runtime/librecwire.so"):
        needs = subprocess.check_output(["readelf", "--dynamic", binary], text=True)
        assert "libglib" in needs and "libcud" not in needs
    installed = (BUILD / "meson-info/intro-installed.json").read_text()
    assert "librecwire.so" in installed and "libcuda" not in installed
