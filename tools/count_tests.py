"""Adds up the cases in Meson's test log, which itself counts only whole programs."""

import json
import re
import sys
from collections import Counter
from pathlib import Path

CUNIT_SUMMARY = re.compile(r"^ +tests +\d+ +\d+ +(\d+) +(\d+)", re.MULTILINE)
PYTEST_SUMMARY = re.compile(r"^\d+ (?:passed|failed|skipped).* in [\d.]+s.*$", re.MULTILINE)
SKIP_REASON = re.compile(r"^SKIPPED .*$", re.MULTILINE)


def count_cases(result: str, output: str) -> Counter[str]:
    """The cases of one test program; a program with no summary counts as one case."""
    counts: Counter[str] = Counter()
    if cunit := CUNIT_SUMMARY.search(output):
        counts.update(passed=int(cunit[1]), failed=int(cunit[2]))
    elif pytest := PYTEST_SUMMARY.search(output):
        counts.update({word: int(n) for n, word in re.findall(r"(\d+) (\w+)", pytest[0])})
    elif result in ("OK", "SKIP"):
        counts["passed" if result == "OK" else "skipped"] = 1

    # A crash or a leak fails the program after its cases have passed.
    if result not in ("OK", "SKIP") and counts["failed"] == 0:
        counts["failed"] = 1
    return counts


def main() -> None:
    total: Counter[str] = Counter()
    for line in Path(sys.argv[1]).read_text(encoding="utf-8").splitlines():
        program = json.loads(line)
        output = program.get("stdout") or ""
        total += count_cases(program["result"], output)
        for reason in SKIP_REASON.findall(output):
            print(reason)
    print(f"{total['passed']} passed, {total['failed']} failed, {total['skipped']} skipped")


if __name__ == "__main__":
    main()
