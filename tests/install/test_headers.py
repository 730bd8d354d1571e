"""Each installed header compiles alone, and explains what it declares."""

import re

import pytest


@pytest.mark.parametrize("compiler", ["cc -x c", "c++ -x c++"])
def test_each_header_stands_alone(installation, run, tmp_path, compiler):
    headers = list((installation.prefix / "include/recwire").iterdir())
    assert headers
    if "c++" in compiler:  # only generated sources, which are C, include these two
        headers = [header for header in headers if header.name not in ("rw-put.h", "rw-writer.h")]
    for header in headers:
        (tmp_path / f"{header.name}.unit").write_text(
            f"#include <recwire/{header.name}>\nextern int not_empty;\n"
        )

    # Other libraries' warnings are not ours to mend.
    ours = f"-I{installation.prefix}/include"
    flags = run(f"pkg-config --cflags {' '.join(installation.packages)}").split()
    flags = [flag if flag == ours else flag.replace("-I", "-isystem", 1) for flag in flags]
    assert ours in flags
    run(f"{compiler} -fsyntax-only {' '.join(flags)} *.unit")


def test_each_function_has_a_comment(installation):
    """A comment covers the declarations from it to the next blank line."""
    for header in (installation.prefix / "include/recwire").glob("rw-*.h"):
        for paragraph in header.read_text().split("\n\n"):
            uncovered = re.findall(r"^RW_AVAILABLE[^;(]*?(\w+) \(", paragraph.split("/*")[0], re.M)
            assert [name for name in uncovered if not name.endswith(("_ref", "_unref"))] == []


def test_each_opaque_type_says_which_threads_may_use_it(installation):
    opaque_type = r"(/\*(?:(?!\*/).)*\*/\n)?^typedef struct _\w+ (\w+);"
    for header in (installation.prefix / "include/recwire").glob("rw-*.h"):
        for comment, name in re.findall(opaque_type, header.read_text(), re.S | re.M):
            assert "thread" in comment.lower(), name
