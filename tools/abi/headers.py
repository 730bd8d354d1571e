"""What the installed headers declare. They are formatted strictly enough for patterns to read."""

import re
from dataclasses import dataclass
from pathlib import Path

COMMENT = r"/\*.*?\*/"
AVAILABLE = r"RW_AVAILABLE_IN_(\d+)_(\d+)"
COUNTING = ("_ref", "_unref")  # docs/c-api.md says all there is to say of these
UMBRELLAS = ("recwire.h", "thrift.h", "wire.h")


@dataclass
class Interface:
    #: The symbol version of each function and object, or None if it has no availability macro.
    symbols: dict[str, str | None]
    types: list[str]
    macros: list[str]
    #: With those that g_autoptr() calls.
    inline_functions: list[str]
    #: Each umbrella's name, with that of each header that it includes.
    gathered: list[tuple[str, str]]


def list_statements(text: str) -> list[str]:
    """The declarations at file scope, without comments, directives, bodies or inline functions."""
    text = re.sub(COMMENT, "", text, flags=re.S).replace("\\\n", "")
    text = re.sub(r"^(#|G_BEGIN_DECLS|G_END_DECLS|G_DEFINE_).*", "", text, flags=re.M)
    text = re.sub(r"^static inline.*?^}|^{.*?^}", "", text, flags=re.S | re.M)
    return [statement.strip() for statement in text.split(";")[:-1]]


def get_declared_name(statement: str) -> str:
    declarator = re.sub(r"\(\*", "", statement)
    return str(re.findall(r"\w+", re.split(r"[()\[]", declarator)[0])[-1])


def read_interface(folder: Path) -> Interface:
    interface = Interface({}, [], [], [], [])
    for header in sorted(folder.glob("*.h")):
        text = header.read_text()
        interface.macros += re.findall(r"^#define (RW_(?!DEFINED_)\w+)", text, flags=re.M)
        interface.inline_functions += re.findall(r"^static inline .*\n(\w+) \(", text, flags=re.M)
        interface.inline_functions += [
            f"glib_autoptr_cleanup_{name}"
            for name in re.findall(r"^G_DEFINE_AUTOPTR_CLEANUP_FUNC \((\w+)", text, flags=re.M)
        ]
        if header.name in UMBRELLAS:
            included = re.findall(r'^#include "(.+)"', text, flags=re.M)
            interface.gathered += [(header.name, name) for name in included]
        for statement in list_statements(text):
            name = get_declared_name(statement)
            if statement.startswith("typedef "):
                interface.types.append(name)
            elif release := re.match(AVAILABLE, statement):
                interface.symbols[name] = release.expand(r"RECWIRE_\1.\2")
            elif not re.fullmatch(r"struct \w+", statement):
                interface.symbols[name] = None
    return interface


def find_undocumented(text: str) -> list[str]:
    """A comment covers the declarations from it to the next blank line."""
    faults = []
    for paragraph in text.split("\n\n"):
        uncovered = paragraph.split("/*")[0]
        names = [get_declared_name(s) for s in re.findall(r"^RW_AVAIL[^;]*", uncovered, flags=re.M)]
        faults += [f"{name} has no comment" for name in names if not name.endswith(COUNTING)]

    for comment, name in re.findall(
        r"(/\*(?:(?!\*/).)*\*/\n)?^typedef struct _\w+ (\w+);", text, flags=re.S | re.M
    ):
        if "thread" not in comment.lower():
            faults.append(f"the comment on {name} does not say which threads may use it")
    return faults
