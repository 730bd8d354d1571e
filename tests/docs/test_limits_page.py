"""docs/limits.md names a test for each limit and promise, and those tests exist."""

import re
from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parents[1]
PAGE = (TESTS.parent / "docs" / "limits.md").read_text(encoding="utf-8")
REFERENCE = r"`([\w/.-]+)::(\w+)`"


@pytest.mark.parametrize(("file", "case"), sorted(set(re.findall(REFERENCE, PAGE))))
def test_the_named_test_exists(file, case):
    source = (TESTS / file).read_text(encoding="utf-8")
    assert re.search(rf"^(def {case}\(|{case} \()", source, re.MULTILINE)


def test_every_row_names_a_test():
    tables = re.findall(r"\| Test \|\n\|[-|]+\n((?:\|.*\n)+)", PAGE)
    assert tables
    assert not [row for row in "".join(tables).splitlines() if not re.search(REFERENCE, row)]
