"""The configs and plans that the manual shows work as it says."""

import re
from pathlib import Path

import pytest
from harness import ROOT, inspect, succeed, write_json


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def blocks(page, language):
    text = (ROOT / "docs" / page).read_text("utf-8")
    found = re.findall(r"^```(\w*)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    return [code for kind, code in found if kind == language]


def test_the_modules_export():
    keys = []
    for config in blocks("modules.md", "json"):
        succeed("export", "-", "--init-seed", 1, "-o", "model.rwm", stdin_text=config)
        keys += [output["keys"] for output in inspect("model.rwm")["outputs"]]
    assert keys == [
        ["item", "history", "tags"],
        ["user.tags"],
        ["history", "tags"],
        ["item", "tags"],
    ]


def test_plan_prints_what_the_page_shows():
    Path("config.json").write_text(blocks("sharding.md", "json")[0])
    command, printed = blocks("sharding.md", "")[0].split("\n", 1)
    assert succeed(*command.removeprefix("$ recwire").split()).stdout == printed


def test_the_edited_plan_fits_a_model_of_its_shapes():
    Path("plan.json").write_text(blocks("sharding.md", "json")[1])
    shapes = {"users": (1000, 64), "items": (500, 64), "tags": (90, 8), "days": (7, 8)}
    tables = [{"name": n, "num_embeddings": r, "embedding_dim": d} for n, (r, d) in shapes.items()]
    succeed("plan", write_json("config.json", {"tables": tables}), "--check", "plan.json")
