"""examples/parquet, against the live model."""

import runpy
import signal
import sys

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import recwire.onnx
import torch
from live import ROOT
from torchrec import EmbeddingBagCollection, EmbeddingBagConfig, KeyedJaggedTensor
from torchrec.models.dlrm import DLRM

pytestmark = pytest.mark.usefixtures("operator")

N_ROWS = 20_000  # more than a batch
COLUMNS = ["--dense", "age", "price", "--sparse", "seen", "user"]


def make_rows(n_rows):
    random = np.random.default_rng(1)
    lengths = random.integers(4, size=n_rows)
    offsets, is_null = np.append(0, lengths.cumsum()), pa.array(lengths == 0)
    seen = pa.ListArray.from_arrays(offsets, random.integers(50, size=offsets[-1]), mask=is_null)
    return pa.table(
        {
            "request": [f"r{row}" for row in range(n_rows)],
            "price": random.random(n_rows),
            "age": random.integers(5, size=n_rows),
            "user": random.integers(50, size=n_rows).astype("u2"),
            "seen": seen,
        }
    )


def to_torch(rows):
    bags = [[user] for user in rows["user"].to_pylist()]
    bags += [bag or [] for bag in rows["seen"].to_pylist()]
    values, lengths = [id_ for bag in bags for id_ in bag], [len(bag) for bag in bags]
    batch = KeyedJaggedTensor(["user", "seen"], torch.tensor(values), None, torch.tensor(lengths))
    return torch.tensor(np.column_stack([rows["age"], rows["price"]])).float(), batch


@pytest.fixture(scope="module")
def dlrm():
    torch.manual_seed(0)
    tables = [EmbeddingBagConfig(50, 8, name=key, feature_names=[key]) for key in ("user", "seen")]
    return DLRM(EmbeddingBagCollection(tables), 2, [16, 8], [16, 1]).eval()


@pytest.fixture(scope="module")
def folder(dlrm, tmp_path_factory):
    path = tmp_path_factory.mktemp("parquet") / "model"
    recwire.onnx.export(dlrm, path, sample=to_torch(make_rows(8)))
    return path


@pytest.fixture
def score(folder, tmp_path, monkeypatch):
    def run(rows, *options, output="out.parquet"):
        pq.write_table(rows, "in.parquet", row_group_size=7000)
        command = ["score.py", str(folder), "in.parquet", output, *COLUMNS, *options]
        monkeypatch.setattr(sys, "argv", command)
        runpy.run_path(str(ROOT / "examples/parquet/score.py"), run_name="__main__")
        return pq.read_table(output)

    monkeypatch.chdir(tmp_path)
    handler = signal.getsignal(signal.SIGTERM)
    yield run
    signal.signal(signal.SIGTERM, handler)


def test_the_scores_are_the_live_models(score, dlrm, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    rows = make_rows(N_ROWS)
    scored = score(rows, "--keep", "request", "user")
    assert scored.drop_columns("score") == rows.select(["request", "user"])
    np.testing.assert_allclose(scored["score"], dlrm(*to_torch(rows)).detach().ravel(), atol=1e-6)
    assert f"{N_ROWS}/{N_ROWS}" in capsys.readouterr().err


def test_only_scores_are_written_by_default(score):
    assert score(make_rows(3)).to_pydict().keys() == {"score"}


def test_no_rows_give_no_scores(score):
    assert score(make_rows(3)[:0], "--keep", "user").to_pydict() == {"user": [], "score": []}


@pytest.mark.parametrize(
    ("column", "last", "message"),
    [("user", 50, "row 16384: .*'user'"), ("price", None, "row 16384: .*'price' has a null")],
)
def test_a_late_fault_leaves_no_output(score, tmp_path, column, last, message):
    rows = make_rows(N_ROWS).to_pydict()
    rows[column][-1] = last
    with pytest.raises(SystemExit, match=message):
        score(pa.table(rows))
    assert [path.name for path in tmp_path.iterdir()] == ["in.parquet"]


def test_a_signal_leaves_no_output(score, tmp_path, monkeypatch):
    monkeypatch.setattr("tqdm.tqdm.update", lambda *_: signal.raise_signal(signal.SIGTERM))
    with pytest.raises(SystemExit, match="143"):
        score(make_rows(3))
    assert [path.name for path in tmp_path.iterdir()] == ["in.parquet"]


@pytest.mark.parametrize(
    ("options", "output", "message"),
    [
        ([], "in.parquet", r"in\.parquet exists"),
        (["--keep", "absent"], "out.parquet", "no columns named 'absent'"),
        (["--dense", "age", "request"], "out.parquet", "'request' does not hold numbers"),
        (["--sparse", "seen"], "out.parquet", "lacks the feature 'user'"),
    ],
)
def test_wrong_arguments_change_nothing(score, tmp_path, options, output, message):
    with pytest.raises(SystemExit, match=message):
        score(make_rows(3), *options, output=output)
    assert [path.name for path in tmp_path.iterdir()] == ["in.parquet"]
    assert pq.read_table("in.parquet") == make_rows(3)
