"""compare.py RESULT EXPECTED: checks what `recwire run` printed against TorchRec's output."""

import json
import sys
from pathlib import Path

TOLERANCE = 1e-6


def read_values(path: str) -> list[float]:
    outputs = json.loads(Path(path).read_text(encoding="utf-8"))["outputs"]
    return [value for output in outputs.values() for row in output["values"] for value in row]


def main() -> None:
    ours, torchrecs = read_values(sys.argv[1]), read_values(sys.argv[2])
    differences = [abs(a - b) for a, b in zip(ours, torchrecs, strict=True)]
    print(f"Largest difference from TorchRec over {len(ours)} values: {max(differences):.1g}")
    if not all(difference <= TOLERANCE for difference in differences):
        sys.exit(f"That is more than {TOLERANCE}.")


if __name__ == "__main__":
    main()
