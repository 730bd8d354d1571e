"""A config, a batch and an index mean the same however an editor or another tool has saved them."""

import json
import re
import shutil
from pathlib import Path

import pytest
from harness import MODELS, export, refuse, run

CASE = MODELS / "ebc-sharded-weights"
FILES = ["config.json", "weights.safetensors.index.json", "batch.json"]


def rewritten(text, **options):
    return json.dumps(json.loads(text), **options)


HARMLESS = {
    "Windows line ends and tabs": lambda text: rewritten(text, indent="\t").replace("\n", "\r\n"),
    "blank lines around": lambda text: f"\n  \n{text}\n\n",
    "minified with sorted keys": lambda text: rewritten(text, separators=",:", sort_keys=True),
    "whole numbers with a point": lambda text: re.sub(r"(?<=[ \[])(\d+)(?=[,\]\n])", r"\1.0", text),
}
REFUSED = {
    "trailing comma": (lambda text: text.rstrip()[:-1] + ",}", "comma"),
    "comment": (lambda text: f"// mine\n{text}", "comment"),
}


@pytest.fixture(autouse=True)
def with_the_case(in_empty_folder):
    shutil.copytree(CASE, ".", dirs_exist_ok=True)


def export_and_run():
    model = export(*FILES[:2])
    return model.read_bytes(), run(model, Path(FILES[2]))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("variant", HARMLESS)
def test_harmless_variants_give_the_same_model_and_outputs(variant, encoding):
    expected = export_and_run()
    for path in map(Path, FILES):
        original = path.read_text()
        changed = HARMLESS[variant](original)
        assert changed != original
        path.write_bytes(changed.encode(encoding))
    assert export_and_run() == expected


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("variant", REFUSED)
def test_what_json_forbids_is_refused_by_name(variant, name):
    model = export(*FILES[:2])
    change, cause = REFUSED[variant]
    Path(name).write_text(change(Path(name).read_text()))
    if name == "batch.json":
        refuse("run", model, name, naming=[name, cause])
    else:
        refuse("export", FILES[0], "--weights", FILES[1], "-o", model, naming=[name, cause])
