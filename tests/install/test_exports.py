"""The libraries export what the installed headers declare, and what they lend each other."""

import re

from installations import ROOT


def declared_with(macro, headers):
    declaration = re.compile(rf"^{macro}\s[^;(]*?(\w+)(?: \(|;)", re.MULTILINE)
    return {name for header in headers for name in declaration.findall(header.read_text())}


def test_the_exports_are_what_the_headers_declare(installation, run):
    libraries = " ".join(map(str, installation.prefix.rglob("librecwire*.so")))
    symbols = run(f"nm --dynamic --defined-only {libraries}")
    exported = set(re.findall(r"^\w+ [^A] (\w+)", symbols, re.MULTILINE))  # A is a version's name

    public = declared_with(r"RW_AVAILABLE_IN_\w+", installation.prefix.glob("include/recwire/*.h"))
    private = declared_with("RW_PRIVATE_EXPORT", ROOT.glob("runtime/**/*.h"))
    assert "rw_model_open" in public
    assert exported - private == public
