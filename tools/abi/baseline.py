"""Compares an ABI with the baseline.

abidiff's own idea of a harmless change takes in a renamed member, and a suppression hides every
change to a struct. So the growth that docs/compatibility.md allows is taken out here, and then any
difference is a break.
"""

import copy
import subprocess
import tempfile
import xml.etree.ElementTree as ET
from pathlib import Path

#: Only the library makes these, and never in an array.
MADE_BY_THE_LIBRARY = {"RwGpuInfo", "RwTableReport"}
SPARES = {"spare", "has.spare"}

Members = dict[str, ET.Element]


def save(corpus: ET.Element, path: Path) -> None:
    ET.indent(corpus, space="")
    path.write_text(ET.tostring(corpus, encoding="unicode") + "\n")


def get_members(struct: ET.Element) -> Members:
    return {member[0].attrib["name"]: member for member in struct}


def get_offset(member: ET.Element) -> int:
    return int(member.attrib["layout-offset-in-bits"])


def pair_up(old: ET.Element, new: ET.Element, tag: str) -> list[tuple[ET.Element, ET.Element]]:
    by_name = {element.get("name"): element for element in new.iter(tag)}
    return [(e, by_name[e.get("name")]) for e in old.iter(tag) if e.get("name") in by_name]


def allow_new_members(old: ET.Element, new: ET.Element, pointer_types: set[str]) -> None:
    was, now = get_members(old), get_members(new)
    added = {name: member for name, member in now.items() if name not in was}
    allowed = set()
    if "has.spare" in was:
        # To an older program, whose spare words are zero, the field must be unset.
        allowed = {
            name
            for name, member in added.items()
            if name.startswith("has.")
            or f"has.{name}" in added
            or member[0].get("type-id") in pointer_types
        }
    elif "spare" in was:
        allowed = {name for name in added if get_offset(now[name]) >= get_offset(was["spare"])}
    elif next(iter(was), "") == "size" or old.get("name") in MADE_BY_THE_LIBRARY:
        # Not in the padding at the old end, where an older program may leave anything.
        old_size = old.attrib["size-in-bits"]
        allowed = {name for name in added if get_offset(now[name]) >= int(old_size)}
        if allowed:
            new.set("size-in-bits", old_size)

    for struct, members, names in ((old, was, SPARES), (new, now, SPARES | allowed)):
        for name in names & members.keys():
            struct.remove(members[name])


def allow_growth(old: ET.Element, new: ET.Element) -> None:
    pointer_types = {pointer.attrib["id"] for pointer in new.iter("pointer-type-def")}
    for old_struct, new_struct in pair_up(old, new, "class-decl"):
        allow_new_members(old_struct, new_struct, pointer_types)
    for old_enum, new_enum in pair_up(old, new, "enum-decl"):
        known = {value.get("name") for value in old_enum}
        new_enum[:] = [value for value in new_enum if value.get("name") in known]


def find_breaks(baseline: ET.Element, corpus: ET.Element) -> str:
    """Returns abidiff's report, or "" if `corpus` keeps all that `baseline` promised."""
    old, new = copy.deepcopy(baseline), copy.deepcopy(corpus)
    allow_growth(old, new)
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, "old.xml"), Path(folder, "new.xml")]
        save(old, paths[0])
        save(new, paths[1])
        options = ["--harmless", "--no-added-syms", "--no-default-suppression"]
        result = subprocess.run(["abidiff", *options, *paths], capture_output=True, text=True)
    if result.returncode == 0:
        return ""
    return f"abidiff exits with {result.returncode}:\n{result.stdout}{result.stderr}"
