"""embed_fatbin.py OUTPUT.c NVCC ARGUMENT...

Compiles kernels to a fatbin, and writes it as a C array. What ptxas says of each kernel goes to
OUTPUT.log.
"""

import subprocess
import sys
from pathlib import Path

BYTES_PER_LINE = 256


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

    if result.returncode != 0:
        print(result.stdout, file=sys.stderr)
        return 1
    output.write_text(format_array(fatbin.read_bytes()), encoding="ascii")
    return 0


if __name__ == "__main__":
    sys.exit(main())
