"""Each installed header compiles alone."""

import pytest


@pytest.mark.parametrize("compiler", ["cc -x c", "c++ -x c++"])
def test_each_header_stands_alone(installation, run, tmp_path, compiler):
    headers = list((installation.prefix / "include/recwire").iterdir())
    assert headers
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
