"""No files include each other in a circle. A source and its header count as one."""

import re
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FOLDERS = ("cli", "codegen", "kernels", "python", "runtime")


def test_no_circle():
    uses = {}
    for path in (path for folder in FOLDERS for path in (ROOT / folder).rglob("*.[ch]")):
        names = re.findall(r'^#include "(.+)"', path.read_text(encoding="utf-8"), re.MULTILINE)
        found = [base / name for name in names for base in (ROOT, path.parent)]
        uses.setdefault(unit_of(path), set()).update(unit_of(p) for p in found if p.is_file())
    assert any(uses.values())
    TopologicalSorter({unit: others - {unit} for unit, others in uses.items()}).prepare()


def unit_of(path):
    return str(path.relative_to(ROOT).with_suffix("")).removesuffix("-private")
