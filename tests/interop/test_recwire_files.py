"""The recwire command's own files, to and from other languages."""

import json
import re
import sys

import pytest
from conftest import APACHE, BUILD, SOURCE, protocols_of, run

RECWIRE = BUILD / "cli/recwire"
DEMO = SOURCE / "examples/demo"


@pytest.mark.parametrize(("peer", "protocol"), [(a, p) for a in APACHE for p in protocols_of(a)])
@pytest.mark.parametrize("case", ["ebc-envelope", "pea-envelope"])
def test_a_peers_config_survives_conversion_to_json_and_back(peers, peer, protocol, case, tmp_path):
    theirs, text, back = tmp_path / "theirs", tmp_path / "config.json", tmp_path / "back"
    theirs.write_bytes(peers.written_by(peer)[case, protocol])
    run(RECWIRE, "convert", theirs, "--to", "json", "-o", text)
    run(RECWIRE, "convert", text, "--to", protocol, "-o", back)
    assert json.loads(text.read_bytes())["metadata_dict"]["tables"][0]["name"] == "users"
    alike = "recwire" if protocol == "apache-json" else peer  # which has many spellings
    assert back.read_bytes() == peers.written_by(alike)[case, protocol]


def run_example(index, argument, env):
    page = (SOURCE / "docs/interop.md").read_text(encoding="utf-8")
    example = re.findall(r"```python\n(.*?)```", page, re.DOTALL)[index]
    return run(sys.executable, "-c", example, argument, env=env).decode().splitlines()


def test_the_manuals_example_reads_a_config(apache_python, tmp_path):
    run(RECWIRE, "convert", DEMO / "ebc.json", "--to", "compact", "-o", tmp_path / "ebc.bin")
    tables = json.loads((DEMO / "ebc.json").read_bytes())["metadata_dict"]["tables"]
    assert run_example(0, tmp_path / "ebc.bin", apache_python) == [
        f"{table['name']} {table['num_embeddings']} {table['embedding_dim']}" for table in tables
    ]


def test_the_manuals_example_reads_a_manifest(apache_python, tmp_path):
    model = tmp_path / "ebc.rwm"
    run(RECWIRE, "export", DEMO / "ebc.json", "--weights", DEMO / "ebc.safetensors", "-o", model)
    blobs = json.loads(run(RECWIRE, "inspect", model, "--json"))["blobs"]
    assert blobs
    assert run_example(1, model, apache_python) == [
        f"{blob['name']} {blob['offset']} {blob['bytes']}" for blob in blobs
    ]
