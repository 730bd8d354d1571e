"""Describes the ABI with abidw.

It reads a probe, which has a variable for each thing that the headers offer. The libraries' own
debug information would hold private types, vary with the build's options, and lack what no
signature names, such as the error codes.
"""

import re
import tempfile
import xml.etree.ElementTree as ET
from pathlib import Path

from tools.abi.exports import Export, output_of
from tools.abi.headers import read_interface

#: Programs hold these values. Other macros need only stay defined: a limit may rise.
FIXED_MACROS = ["RW_DEVICE_ANY_ID", "RW_GENERATED_CODE_OLDEST_VERSION", "RW_VERSION_MAJOR"]
DEPENDENCIES = ["thrift_c_glib", "mpi-c"]
ABIDW_OPTIONS = [
    "--no-architecture",
    "--no-comp-dir-path",
    "--no-corpus-path",
    "--no-elf-needed",
    "--no-show-locs",
    "--no-write-default-sizes",
    "--type-id-style",
    "hash",
]


def to_identifier(text: str) -> str:
    return re.sub(r"\W", "_", text)


def write_probe(headers: Path, exports: dict[str, Export]) -> str:
    interface = read_interface(headers)
    lines = []
    for header in sorted(headers.glob("*.h")):
        lines += [f"#include <recwire/{header.name}>", f"int header_{to_identifier(header.name)};"]
    for name in sorted(interface.symbols):
        soname, version = exports[name]
        lines.append(f"__typeof__ ({name}) *{name}__{to_identifier(f'{soname}_{version}')};")
    lines += [f"__typeof__ ({name}) *inline_{name};" for name in sorted(interface.inline_functions)]
    lines += [f"{name} *type_{name};" for name in sorted(set(interface.types))]
    lines += [f"int macro_{name};" for name in sorted(set(interface.macros))]
    lines += [f"int {to_identifier(f'{a}_includes_{b}')};" for a, b in interface.gathered]
    values = ", ".join(f"value_of_{name} = {name}" for name in FIXED_MACROS)
    return "\n".join([*lines, f"enum RwFixedMacros {{ {values} }} fixed_macros;\n"])


def hide_foreign_types(corpus: ET.Element) -> None:
    """The insides of GLib's, DLPack's and Thrift's types are not ours to promise."""
    for struct in corpus.iter("class-decl"):
        name = struct.attrib["name"]
        if not name.startswith(("Rw", "_Rw", "__anonymous")):
            attributes = {"name": name, "is-struct": "yes", "id": struct.attrib["id"]}
            struct.clear()
            struct.attrib.update(attributes, **{"is-declaration-only": "yes"})


def spell_out_flags(corpus: ET.Element) -> None:
    """Makes `has.device` a member, since abidw lets structs share the type of their `has`."""
    structs = {struct.attrib["id"]: struct for struct in corpus.iter("class-decl")}
    for struct in structs.values():
        for has in struct.findall("data-member/var-decl[@name='has']/.."):
            struct.remove(has)
            for flag in structs[has[0].attrib["type-id"]]:
                offset = sum(int(m.attrib["layout-offset-in-bits"]) for m in (has, flag))
                member = ET.SubElement(struct, flag.tag, {"layout-offset-in-bits": str(offset)})
                ET.SubElement(member, "var-decl", flag[0].attrib, name=f"has.{flag[0].get('name')}")


def drop_unused_types(unit: ET.Element) -> None:
    unused = {element.attrib["id"]: element for element in unit if "id" in element.attrib}
    pending = [element for element in unit if "id" not in element.attrib]
    while pending:
        used = {user.get("type-id", "") for user in pending.pop().iter()}
        pending += [unused.pop(type_id) for type_id in used & unused.keys()]
    for element in unused.values():
        unit.remove(element)


def describe(headers: Path, exports: dict[str, Export]) -> ET.Element:
    """`headers` is a folder called recwire, which holds all that are installed."""
    flags = output_of("pkg-config", "--cflags", *DEPENDENCIES).split()
    with tempfile.TemporaryDirectory() as folder:
        source, probe = Path(folder, "probe.c"), Path(folder, "probe.so")
        source.write_text(write_probe(headers, exports))
        flags += ["-std=c11", "-g", "-shared", "-fPIC", f"-I{headers.parent}"]
        output_of("gcc", source, "-o", probe, *flags)
        corpus = ET.fromstring(output_of("abidw", *ABIDW_OPTIONS, probe))

    (unit,) = corpus.findall("abi-instr")
    unit.set("path", source.name)
    hide_foreign_types(corpus)
    spell_out_flags(corpus)
    drop_unused_types(unit)
    for element in corpus.iter():
        for default in ("access", "mangled-name", "visibility"):
            element.attrib.pop(default, None)
    return corpus
