"""Checks that a build's headers and libraries keep what docs/compatibility.md promises."""

import argparse
import json
import shutil
import sys
import tempfile
import xml.etree.ElementTree as ET
from pathlib import Path

from tools.abi.baseline import find_breaks, save
from tools.abi.exports import Export, compare_exports, read_exports
from tools.abi.headers import find_undocumented, read_interface
from tools.abi.probe import describe

BASELINE = Path(__file__).with_name("baseline.xml")


def gather(build: Path, headers: Path) -> dict[str, Export]:
    """Copies the headers that `build` installs to `headers`, and reads its libraries' exports."""
    installed = json.loads((build / "meson-info/intro-installed.json").read_text())
    libraries = []
    headers.mkdir()
    for source, target in ((Path(source), Path(target)) for source, target in installed.items()):
        if source.is_dir() and target.name == "recwire":
            shutil.copytree(source, headers, dirs_exist_ok=True)
        elif source.suffix == ".h":
            shutil.copy(source, headers)
        elif source.is_absolute() and source.match("librecwire*.so.*.*.*"):
            libraries.append(source)
    return read_exports(libraries)


def check_headers(headers: Path, exports: dict[str, Export]) -> list[str]:
    faults = compare_exports(read_interface(headers), exports)
    for header in sorted(headers.glob("rw-*.h")):
        faults += [f"{header.name}: {fault}" for fault in find_undocumented(header.read_text())]
    return faults


def main() -> None:
    parser = argparse.ArgumentParser("./dev abi", description=__doc__)
    parser.add_argument("--build", type=Path, default="build", help="a build of all four libraries")
    parser.add_argument("--refresh", action="store_true", help="make this build the baseline")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        headers = Path(folder, "recwire")
        exports = gather(arguments.build, headers)
        if faults := check_headers(headers, exports):
            sys.exit("\n".join(faults))
        corpus = describe(headers, exports)

    # A refresh accepts breaks, so it names them.
    breaks = find_breaks(ET.parse(BASELINE).getroot(), corpus)
    if arguments.refresh:
        save(corpus, BASELINE)
        print(f"{breaks}Wrote {BASELINE.name}.")
    elif breaks:
        sys.exit(f"{breaks}This breaks programs that use the baseline's release.")
    else:
        print(f"abi: the {len(exports)} exported symbols agree with the headers and the baseline")


if __name__ == "__main__":
    main()
