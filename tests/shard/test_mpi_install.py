"""The installed librecwire-mpi builds and runs the example, and librecwire itself needs no MPI."""

import json

from test_install import DEMO, ROOT, SANITIZERS, output_of, prefix  # noqa: F401


def test_example_builds_with_pkg_config_and_runs(prefix, tmp_path):  # noqa: F811
    (packages,) = prefix.rglob("pkgconfig")
    flags = output_of("pkg-config", "--cflags", "--libs", "recwire-mpi", PKG_CONFIG_PATH=packages)
    flags = [*flags.split(), f"-Wl,-rpath,{packages.parent}", "-Wall", "-Wextra", "-Werror"]
    if SANITIZERS != "none":
        flags.append(f"-fsanitize={SANITIZERS}")
    program, model = tmp_path / "sharded", tmp_path / "model.rwm"
    output_of("cc", "-std=c11", ROOT / "examples/sharded/sharded.c", "-o", program, *flags)

    inputs = [DEMO / "ebc.json", "--weights", DEMO / "ebc.safetensors"]
    output_of(prefix / "bin/recwire", "export", *inputs, "-o", model)
    lines = sorted(output_of(ROOT / "tools/mpirun-here.sh", "-n", "4", program, model).splitlines())

    # Rank 3 has the demo's first sample, and rank 0 differs in having the user of its third.
    first, _, third = json.loads((DEMO / "expected.json").read_text())["outputs"]["pooled"][
        "values"
    ]
    rows = [[float(value) for value in line.split()[2:]] for line in lines]
    assert (rows[0], rows[3]) == (third[:4] + first[4:], first)


def test_only_the_mpi_parts_need_mpi(prefix):  # noqa: F811
    assert output_of(prefix / "bin/recwire-mpi", "--version").startswith("recwire-mpi ")
    assert "libmpi" in output_of("ldd", prefix / "bin/recwire-mpi")
    assert "libmpi" not in output_of("ldd", prefix / "bin/recwire")
