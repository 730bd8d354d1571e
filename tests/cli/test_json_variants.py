"""Configs, batches, indexes and plans mean the same however an editor or a tool has saved them."""

import json
import re
import shutil
from pathlib import Path

import pytest
from configs import ebc, table
from harness import MODELS, export, refuse, run, succeed

CASE = MODELS / "ebc-sharded-weights"
FILES = ["config.json", "weights.safetensors.index.json", "batch.json", "plan.json"]
EXPORT = ["export", FILES[0], "--weights", FILES[1], "-o", "model.rwm"]
READERS = {
    FILES[0]: EXPORT,
    FILES[1]: EXPORT,
    FILES[2]: ["run", "model.rwm", FILES[2]],
    FILES[3]: ["plan", "model.rwm", "--check", FILES[3]],
}


def rewritten(text, **options):
    return json.dumps(json.loads(text), **options)


HARMLESS = {
    "Windows line ends and tabs": lambda text: rewritten(text, indent="\t").replace("\n", "\r\n"),
    "blank lines around": lambda text: f"\n  \n{text}\n\n",
    "minified with sorted keys": lambda text: rewritten(text, separators=",:", sort_keys=True),
    "enum names in another case": lambda text: f" {text}".replace('"SUM"', '"sum"').replace(
        '"table"', '"TABLE"'
    ),
    "whole numbers with a point": lambda text: re.sub(r"(?<=[ \[])(\d+)(?=[,\]\n])", r"\1.0", text),
}
REFUSED = {
    "trailing comma": (lambda text: text.rstrip()[:-1] + ",}", "comma"),
    "comment": (lambda text: f"// mine\n{text}", "comment"),
    "Markdown fence": (lambda text: f"```json\n{text}\n```", "Markdown fence"),
    "curly quotes": (lambda text: text.replace('"', "“"), "straight double quotes"),
    "no-break spaces": (lambda text: text.replace(" ", "\xa0"), "invisible character"),
    "JSON Lines": (lambda text: f"{rewritten(text)}\n" * 2, "one array"),
    "Latin-1": (lambda text: text.replace('"', '"é', 1).encode("latin-1"), "save it as UTF-8"),
    "UTF-16": (lambda text: text.encode("utf-16"), "not UTF-8 text (at byte offset 0)"),
}


@pytest.fixture(autouse=True)
def with_the_case(in_empty_folder):
    shutil.copytree(CASE, ".", dirs_exist_ok=True)
    succeed("plan", "config.json", "--ranks", 2, "-o", "plan.json")


def export_and_run():
    model = export(*FILES[:2])
    return model.read_bytes(), run(model, Path(FILES[2])), succeed(*READERS["plan.json"]).stdout


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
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
    export(*FILES[:2])
    change, cause = REFUSED[variant]
    changed = change(Path(name).read_text())
    Path(name).write_bytes(changed if isinstance(changed, bytes) else changed.encode())
    refuse(*READERS[name], naming=[name, cause])


def position_of(word, text):
    lines = text[: text.rindex(word)].split("\n")
    return f"line {len(lines)}, column {len(lines[-1]) + 1}: "


def test_an_index_may_have_other_keys_but_needs_its_map():
    index = Path(FILES[1])
    index.write_text(index.read_text().replace('"metadata"', '"notes"'))
    export(*FILES[:2])
    index.write_text(index.read_text().replace('"weight_map"', '"weights_map"'))
    refuse(*READERS[index.name], naming=["weight_map", "missing"])


@pytest.mark.parametrize("name", [name for name in FILES if "index" not in name])
def test_each_misspelt_key_gets_its_place_and_a_suggestion(name):
    export(*FILES[:2])
    text = rewritten(Path(name).read_text(), indent=2)
    keys = set(re.findall(r'"(\w+)":', text))
    assert keys
    for key in sorted(keys):
        before, _, after = text.rpartition(f'"{key}":')
        misspelt = f'"{key}{key[-1]}"'
        changed = f"{before}{misspelt}:{after}"
        Path(name).write_text(changed)
        refuse(*READERS[name], naming=[position_of(misspelt, changed), f"did you mean '{key}'?"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_fault_in_a_set_of_modules_gets_its_place_in_the_file(encoding):
    modules = {"é": ebc(table("é", 1, 1, "a")), "b": ebc(table("é", 1, 1, "b", pooling="MAX"))}
    text = json.dumps({"modules": modules}, ensure_ascii=False).replace('"b": {', '\n"b": {')
    text = text.replace('"name"', '\n"name"')
    Path("set.json").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    place = position_of('"pooling"', text)
    refuse("inspect", "set.json", naming=[f"module 'b': {place}tables[0].pooling: 'MAX'"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"moduls": {}}', "did you mean 'modules'?"),
        ('{"type_name": "", "metadata": {}}', "did you mean 'typename'?"),
        ('{"tables": [{"dim": 4}]}', "did you mean 'embedding_dim'?"),
        ('[{"tables": []}]', "expected an object, found an array"),
    ],
)
def test_a_config_of_no_known_form_is_explained(text, cause):
    Path("config.json").write_text(text)
    refuse("inspect", "config.json", naming=[cause])


def test_other_bytes_are_not_taken_for_weights_or_a_model():
    for name in ["weights.safetensors", "model.rwm"]:
        Path(name).write_text("a few words, and no tensor")
    refuse("run", "model.rwm", "batch.json", naming=["model.rwm: not a model file"])
    refuse(*EXPORT[:3], "weights.safetensors", "-o", "new.rwm", naming=["not a safetensors file"])


def test_a_set_may_list_its_modules_as_pairs():
    modules = {"a": ebc(table("t", 1, 1, "a")), "b": ebc(table("u", 2, 3, "b"))}
    Path("object.json").write_text(json.dumps({"modules": modules}))
    Path("pairs.json").write_text(json.dumps({"modules": list(modules.items())}))
    options = ["--to", "json", "-o", "-"]
    expected = succeed("convert", "object.json", *options).stdout
    assert succeed("convert", "pairs.json", *options).stdout == expected


@pytest.mark.parametrize("name", ["batch.json", "plan.json"])
def test_a_model_file_in_place_of_json_is_named(name):
    export(*FILES[:2], to="other.rwm")
    shutil.copy("other.rwm", "model.rwm")
    refuse(*READERS[name][:-1], "other.rwm", naming=["other.rwm", "found a model file"])


def test_an_index_under_another_name_is_explained():
    shutil.copy(FILES[1], "index.txt")
    refuse(*EXPORT[:3], "index.txt", "-o", "new.rwm", naming=["index.txt", "must end in .json"])


def test_paths_may_have_spaces_and_accents_in_any_locale(monkeypatch):
    expected = export_and_run()
    folder = shutil.copytree(CASE, Path("mes données (2)"))
    monkeypatch.setenv("LC_ALL", "C")
    model = export(folder / FILES[0], folder / FILES[1], to=folder / "modèle 1.rwm")
    assert (model.read_bytes(), run(model, folder / FILES[2])) == expected[:2]
