import pytest
import recwire
from graphs import lookup, write_graph
from small_model import CONFIG, WEIGHTS


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "out"
    folder.mkdir()
    recwire.export(CONFIG, folder / "sparse.rwm", weights=WEIGHTS)
    return write_graph(folder, lookup(folder, ["user", "item"], ["pooled"]))
