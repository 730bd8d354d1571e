"""embed_fatbin.py OUTPUT.c NVCC ARGUMENT...

Compiles kernels to a fatbin, refuses it if ptxas reports that one uses local memory, and writes it
as a C array.
"""

import re
import subprocess
import sys
from pathlib import Path

ENTRY = re.compile(r"Compiling entry function '(\w+)' for '(\w+)'")
LOCAL_MEMORY = re.compile(
    r"(\d+) bytes stack frame, (\d+) bytes spill stores, (\d+) bytes spill loads"
)
BYTES_PER_LINE = 256


def find_problems(report: str) -> list[str]:
    """What is wrong with ptxas's report. One that cannot be read is wrong too."""
    fields = ENTRY.split(report)[1:]
    if not fields:
        return ["ptxas reported no kernel"]

    problems = []
    for kernel, target, text in zip(fields[::3], fields[1::3], fields[2::3], strict=True):
        usages = list(LOCAL_MEMORY.finditer(text))
        if not usages:
            problems.append(f"ptxas did not report on {kernel} for {target}")
        problems += [
            f"{kernel} uses local memory on {target}: {usage[0]}"
            for usage in usages
            if any(int(n_bytes) for n_bytes in usage.groups())
        ]
    return problems


def format_array(fatbin: bytes) -> str:
    """As strings, which compile far faster than a list of numbers."""
    escapes = [f"\\{byte:o}" for byte in fatbin]
    lines = (
        '"' + "".join(escapes[at : at + BYTES_PER_LINE]) + '"'
        for at in range(0, len(escapes), BYTES_PER_LINE)
    )
    return (
        '#pragma GCC diagnostic ignored "-Woverlength-strings"\n'
        "_Alignas (16) const char rw_cuda_fatbin[] =\n" + "\n".join(lines) + ";\n"
    )


def main() -> int:
    output, nvcc = Path(sys.argv[1]), sys.argv[2:]
    fatbin = output.with_suffix(".fatbin")
    result = subprocess.run(
        [*nvcc, "-fatbin", "-Xptxas", "-v", "-o", str(fatbin)],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    output.with_suffix(".log").write_text(result.stdout, encoding="utf-8")

    problems = [result.stdout] if result.returncode != 0 else find_problems(result.stdout)
    if problems:
        print(*problems, sep="\n", file=sys.stderr)
        return 1
    output.write_text(format_array(fatbin.read_bytes()), encoding="ascii")
    return 0


if __name__ == "__main__":
    sys.exit(main())
