"""What the goldens should hold. `./dev refresh-goldens` runs this file to rewrite them."""

import sys
import tempfile
from pathlib import Path

from generator import (
    HERE,
    PROJECT_IDL,
    PROTOCOLS,
    SCHEMAS,
    SOURCE,
    generate,
    run,
    succeed,
    write_files,
)

GOLDEN = HERE / "golden"
SNAPSHOT = HERE / "snapshot"
SAMPLE_TYPES = {"everything": "Everything", "extras": "Annotated"}


def make_goldens():
    with tempfile.TemporaryDirectory() as folder:
        files = generate(SCHEMAS, Path(folder))
    for name, type_name in SAMPLE_TYPES.items():
        sample = (HERE / "samples" / f"{name}.json").read_bytes()
        for protocol in PROTOCOLS:
            options = ["--type", type_name, "--protocol", protocol]
            schema = HERE / f"{name}.thrift"
            files[f"{name}.{protocol}"] = succeed("encode", schema, *options, stdin=sample)
    return files


def replace_folder(folder, files):
    for stale in folder.glob("*"):
        stale.unlink()
    write_files(folder, files)


def find_breaks(released, current):
    """How the IDL in the folder `current` breaks what was stored or sent under `released`."""
    results = [
        run("check", "--fail-on=json", schema, current / schema.name)
        for schema in sorted(released.glob("*.thrift"))
    ]
    return "".join(r.stdout.decode() + r.stderr for r in results if r.returncode != 0)


def main():
    if breaks := find_breaks(SNAPSHOT, SOURCE / "idl"):
        sys.exit(f"{breaks}The snapshot may only grow, so nothing was refreshed.")

    replace_folder(GOLDEN, make_goldens())
    replace_folder(SNAPSHOT, {schema.name: schema.read_bytes() for schema in PROJECT_IDL})


if __name__ == "__main__":
    main()
