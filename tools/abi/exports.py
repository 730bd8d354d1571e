"""What the libraries export, which must be what the headers declare."""

import re
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from tools.abi.headers import Interface


class Export(NamedTuple):
    soname: str
    version: str


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def read_exports(libraries: Iterable[Path]) -> dict[str, Export]:
    exports = {}
    for library in libraries:
        (soname,) = re.findall(r"SONAME\s+(\S+)", output_of("objdump", "-p", library))
        for line in output_of("nm", "--dynamic", "--defined-only", library).splitlines():
            _, kind, symbol = line.split()
            name, _, version = symbol.partition("@@")
            if kind != "A":  # the name of a version
                exports[name] = Export(soname, version)
    return exports


def compare_exports(interface: Interface, exports: dict[str, Export]) -> list[str]:
    faults = [
        f"{export.soname} exports {name}, which no installed header declares"
        for name, export in exports.items()
        if name not in interface.symbols and not export.version.startswith("RECWIRE_PRIVATE_")
    ]
    for name, version in interface.symbols.items():
        if version is None:
            faults.append(f"{name} has no RW_AVAILABLE_IN_* macro")
        elif name not in exports:
            faults.append(f"{name} is declared, but no library exports it")
        elif exports[name].version != version:
            faults.append(f"{name} has the symbol version '{exports[name].version}', not {version}")
    return faults
