"""The libraries export what the installed headers declare, and what they lend each other."""

import re

import pytest
from installations import ROOT

ONNX = "librecwire-onnx.so"


def declared_with(macro, headers):
    declaration = re.compile(rf"^{macro}\s[^;(]*?(\w+)(?: \(|\[|;)", re.MULTILINE)
    return {name for header in headers for name in declaration.findall(header.read_text())}


def exported_by(run, libraries):
    symbols = run(f"nm --dynamic --defined-only {' '.join(map(str, libraries))}")
    return set(re.findall(r"^\w+ [^A] (\w+)", symbols, re.MULTILINE))  # A is a version's name


def test_the_exports_are_what_the_headers_declare(installation, run):
    libraries = [path for path in installation.prefix.rglob("librecwire*.so") if path.name != ONNX]
    exported = exported_by(run, libraries)

    public = declared_with(r"RW_AVAILABLE_IN_\w+", installation.prefix.glob("include/recwire/*.h"))
    private = declared_with("RW_PRIVATE_EXPORT", ROOT.glob("runtime/**/*.h"))
    assert "rw_model_open" in public
    assert exported - private == public


def test_the_operator_exports_one_function_and_loads_unaided(installation, run):
    libraries = list(installation.prefix.rglob(ONNX))
    if not libraries:
        pytest.skip("this build has no librecwire-onnx, for lack of ONNX Runtime's header")
    assert exported_by(run, libraries) == {"RegisterCustomOps"}
    assert not re.search(
        "libonnxruntime|not found", run(f"env -u LD_LIBRARY_PATH ldd {libraries[0]}")
    )
