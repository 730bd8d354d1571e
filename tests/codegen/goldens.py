"""What the goldens should hold. `./dev refresh-goldens` runs this file to rewrite them."""

import tempfile
from pathlib import Path

from generator import HERE, PROJECT_IDL, PROTOCOLS, SCHEMAS, generate, run, succeed, write_files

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


def main():
    # A refresh accepts breaking changes, so it names them.
    for schema in PROJECT_IDL:
        if (SNAPSHOT / schema.name).exists():
            print(run("check", SNAPSHOT / schema.name, schema).stdout.decode(), end="")

    replace_folder(GOLDEN, make_goldens())
    replace_folder(SNAPSHOT, {schema.name: schema.read_bytes() for schema in PROJECT_IDL})


if __name__ == "__main__":
    main()
