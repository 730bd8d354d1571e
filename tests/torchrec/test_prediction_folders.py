"""What recwire.onnx refuses, what it keeps, and how a predictor takes its arguments."""

import dataclasses
import logging
import pickle
import shutil
import subprocess
import sys
from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import numpy as np
import onnxruntime
import pytest
import recwire.onnx
import torch
from live import ROWS, Wired, changed, ebc, ec, make_batch, randomise
from predictions import assert_close, assert_predicts, export_and_open
from torch import nn
from torchrec import KeyedJaggedTensor

pytestmark = pytest.mark.usefixtures("operator")


class Scorer(nn.Module):
    def __init__(self):
        super().__init__()
        self.tables, self.head = ebc("a", "b"), nn.Linear(16 + 3, 1)

    def forward(self, dense, batch, temperature=2.0):
        return self.head(torch.cat([dense, self.tables(batch).values()], 1)) / temperature


def make_arguments(size=4, seed=0):
    dense = torch.randn(size, 3, generator=torch.Generator().manual_seed(seed))
    return dense, make_batch("ab", size, seed)


@pytest.fixture(scope="module")
def scorer():
    return randomise(Scorer())


@pytest.fixture(scope="module")
def exported(scorer, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported") / "out"
    recwire.onnx.export(scorer, folder, make_arguments(size=1))
    return folder


@pytest.fixture
def folder(exported, tmp_path):
    return shutil.copytree(exported, tmp_path / "a copy é")


@pytest.fixture(scope="module")
def predict(exported):
    return recwire.onnx.open(exported)


def read_all(folder):
    return {str(path): path.read_bytes() for path in folder.parent.rglob("*") if path.is_file()}


def test_a_sample_of_one_gives_a_graph_for_any_batch(scorer, predict):
    assert scorer.training
    assert_predicts(predict, scorer, [make_arguments(size, size) for size in (1, 2, 3, 300)])
    empty = recwire.KeyedJaggedTensor(["a", "b"], [], lengths=[])
    assert predict(np.zeros((0, 3)), empty).shape == (0, 1)


def test_arguments_come_as_users_hold_them(predict):
    dense, batch = make_arguments()
    expected = predict(dense, batch)
    bags = {key: [ids.tolist() for ids in batch[key].to_dense()] for key in "ba"}
    narrow = KeyedJaggedTensor(["a", "b"], batch.values().int(), offsets=batch.offsets().int())
    others = [bags, bags | {"extra": [[1]] * 4}, narrow, batch.permute([1, 0])]
    for other in others:
        assert np.array_equal(predict(dense.double().numpy(), other), expected)
    assert np.array_equal(predict(batch=batch, dense=dense.tolist()), expected)
    assert np.array_equal(predict(np.asfortranarray(dense.numpy()), batch), expected)


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        (lambda d, b: (d, changed(b, values=b.values() + ROWS)), recwire.BadIdError, "'a'"),
        (lambda d, b: (d, changed(b, keys=["a", "c"])), recwire.NotFoundError, "'b'"),
        (lambda d, b: (d, changed(b, weights=b.values() * 1.0)), recwire.InvalidError, "weights"),
        (lambda d, b: (d, changed(b, values=b.values()[1:])), recwire.Error, "lengths"),
        (lambda d, b: (d[:, :2], b), recwire.ShapeError, "dense"),
        (lambda d, b: (d[:3], b), recwire.ShapeError, "'dense' has 3 .* has 4"),
        (lambda d, b: ([["1"] * 3] * 4, b), recwire.ShapeError, "numbers"),
        (lambda d, b: (d,), TypeError, "needs 'batch'"),
        (lambda d, b: (d, b, 1.0), TypeError, "got 3"),
    ],
)
def test_bad_arguments_are_named(predict, capfd, change, error, message):
    with pytest.raises(error, match=message):
        predict(*change(*make_arguments()))
    assert capfd.readouterr().err == ""


def test_a_batch_is_checked_again_before_the_graph_reads_it(predict):
    dense, batch = make_arguments()
    lengths = batch.lengths().numpy()
    kept = recwire.KeyedJaggedTensor(batch.keys(), batch.values().numpy(), lengths=lengths)
    lengths[0] += 1
    with mock.patch.object(predict.session, "run") as run, pytest.raises(recwire.Error, match="up"):
        predict(dense, kept)
    run.assert_not_called()


def test_bad_ids_may_be_skipped(exported, predict):
    dense, lenient = np.ones((1, 3)), recwire.onnx.open(exported, 2, bad_ids="skip")
    skipped = lenient(dense, {"a": [[1, ROWS]], "b": [[2]]})
    assert np.array_equal(skipped, predict(dense, {"a": [[1]], "b": [[2]]}))


def test_threads_share_a_predictor(predict):
    calls = [make_arguments(size, size) for size in range(1, 40)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda call: predict(*call), calls))
    assert all(np.array_equal(r, predict(*call)) for r, call in zip(results, calls, strict=True))


def test_predicting_needs_no_pytorch(folder, predict):
    script = (
        "import sys, recwire; sys.modules['torch'] = sys.modules['onnx'] = None;"
        "print(recwire.onnx.open(sys.argv[1])([[1, 2, 3]], {'a': [[4]], 'b': [[]]}).item())"
    )
    printed = subprocess.check_output([sys.executable, "-c", script, folder], cwd="/")
    assert float(printed) == predict([[1, 2, 3]], {"a": [[4]], "b": [[]]}).item()


def test_any_host_runs_the_graph_by_its_inputs(folder, predict):
    options = onnxruntime.SessionOptions()
    options.register_custom_ops_library(recwire.onnx.get_library_path())
    dense, batch = make_arguments()
    feeds = {
        "dense": dense,
        "batch.values": batch.values(),
        "batch.lengths": batch.lengths().view(2, 4),
    }
    session = onnxruntime.InferenceSession(folder / "model.onnx", options)
    (scores,) = session.run(["output"], {name: t.numpy() for name, t in feeds.items()})
    assert np.array_equal(scores, predict(dense, batch))


def test_the_graph_holds_no_table_and_no_source(scorer, folder):
    graph = (folder / "model.onnx").read_bytes()
    assert scorer.head.weight.detach().numpy().tobytes() in graph
    assert scorer.tables.embedding_bags["t_a"].weight[1].detach().numpy().tobytes() not in graph
    assert b".py" not in graph


def test_a_mismatched_pair_is_refused(folder):
    recwire.export(Wired(tables=randomise(ebc("a", "b"), 1)).tables, folder / "sparse.rwm")
    with pytest.raises(recwire.InvalidError, match="exported together"):
        recwire.onnx.open(folder)


def test_a_damaged_folder_is_refused(folder):
    (folder / "sparse.rwm").unlink()
    with pytest.raises(recwire.NotFoundError, match=r"sparse\.rwm"):
        recwire.onnx.open(folder)
    (folder / "sparse.rwm").touch()
    (folder / "model.onnx").write_bytes(b"version https")
    with pytest.raises(recwire.MalformedError):
        recwire.onnx.open(folder)


def test_an_export_replaces_an_earlier_one_whole(folder, predict):
    (folder / "sparse.rwm").chmod(0o600)
    earlier, arguments = recwire.onnx.open(folder), make_arguments()
    pickled, newer = pickle.dumps(earlier), randomise(Scorer(), 1)
    assert np.array_equal(pickle.loads(pickled)(*arguments), predict(*arguments))

    assert_predicts(export_and_open(newer, folder, arguments), newer, [arguments])
    assert list(folder.parent.iterdir()) == [folder]
    assert (folder / "sparse.rwm").stat().st_mode & 0o777 == 0o600
    assert np.array_equal(earlier(*arguments), predict(*arguments))
    with pytest.raises(recwire.InvalidError, match="pickled"):
        pickle.loads(pickled)


@pytest.mark.parametrize("removed", [None, "sparse.rwm"])
def test_a_folder_that_holds_something_else_is_kept(scorer, folder, removed):
    (folder / removed).unlink() if removed else (folder / "notes.txt").write_text("mine")
    before = read_all(folder)
    for path in (folder, folder / "model.onnx"):
        with pytest.raises(recwire.FileError):
            recwire.onnx.export(scorer, path, make_arguments())
    assert read_all(folder) == before


def test_the_working_directory_is_not_replaced(scorer, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(recwire.FileError, match="working directory"):
        recwire.onnx.export(scorer, ".", make_arguments())


def test_a_wrapper_keeps_the_names_of_its_models_arguments(scorer, tmp_path):
    wrapped, (dense, batch) = torch.compile(nn.DataParallel(scorer)), make_arguments()
    (tmp_path / "link").symlink_to(tmp_path / "out")
    predict = export_and_open(wrapped, tmp_path / "link", (dense, batch))
    assert_close(predict(batch=batch, dense=dense), scorer(dense, batch).detach())
    assert (tmp_path / "out/model.onnx").exists()


@pytest.mark.parametrize("package", ["onnx", "onnxruntime", "onnxscript"])
def test_a_missing_package_is_named(scorer, tmp_path, monkeypatch, package):
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(recwire.UnsupportedError, match=rf"{package}: install recwire\[export"):
        recwire.onnx.export(scorer, tmp_path, make_arguments())


def test_an_interrupted_trace_changes_nothing(folder):
    def forward(model, batch):
        if torch.compiler.is_exporting():
            raise KeyboardInterrupt
        return model.tables(batch)

    def look():
        patched = (len, torch._check, nn.GRU.forward, sys.stderr, logging.root.manager.disable)
        return read_all(folder), type(model.tables), model.training, patched

    model = Wired(forward, tables=ebc("a"))
    before = look()
    with pytest.raises(KeyboardInterrupt):
        recwire.onnx.export(model, folder, make_batch())
    assert look() == before


def test_export_prints_nothing(tmp_path, capfd, caplog):
    def forward(model, batch):
        logging.warning("as TorchRec does") if torch.compiler.is_exporting() else None
        return model.tables(batch) if batch.values().sum() > 0 else None

    with pytest.raises(recwire.UnsupportedError):
        recwire.onnx.export(Wired(forward, tables=ebc("a")), tmp_path, make_batch())
    assert (*capfd.readouterr(), caplog.text) == ("", "", "")


def pool(model, batch):
    return model.tables(batch).values()


REFUSED = {
    "values": (
        lambda m, b: pool(m, b) * (2 if b.values().sum() > 9 else 1),
        "values at .*folders.py",
    ),
    "many": (lambda m, b: pool(m, b) * (2 if b.stride() > 500 else 1), "size of .*folders.py"),
    "loop": (lambda m, b: torch.stack([row * 2 for row in pool(m, b)]), "size of"),
    "one": (lambda m, b: pool(m, b) * (2 if b.stride() == 1 else 1), "a batch of 1, .* off by"),
    "even": (lambda m, b: pool(m, b) * (2 if b.stride() % 50 else 1), "size of"),
    "full": (lambda m, b: pool(m, b) * (2 if len(b.values()) > 9 * b.stride() else 1), "size of"),
    "none": (lambda m, b: pool(m, b) + (1 if b.values().numel() else 0), "no ids"),
    "chance": (lambda m, b: pool(m, b) + torch.rand(8), "the sample, .* off by"),
    "numpy": (lambda m, b: torch.tensor(pool(m, b).numpy()), "cannot trace .*folders.py"),
    "number": (lambda m, b: (pool(m, b), b.stride()), "Python value"),
    "operator": (lambda m, b: torch.special.i0e(pool(m, b)), "no ONNX form.*i0e"),
    "idle": (lambda m, b: b.values(), "no sparse module"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_forward_that_no_graph_equals_is_refused(folder, name):
    forward, message = REFUSED[name]
    model, before = randomise(Wired(forward, tables=ebc("a"))), read_all(folder)
    with pytest.raises(recwire.Error, match=message):
        recwire.onnx.export(model, folder, make_batch("a"))
    assert read_all(folder) == before
    assert list(folder.parent.iterdir()) == [folder]


def test_quantising_hides_no_fault_of_the_graph(tmp_path):
    model = Wired(lambda m, b: pool(m, b) + (0.01 if b.stride() == 1 else 0), tables=ebc("a"))
    with pytest.raises(recwire.InvalidError, match=r"off by 0\.01"):
        recwire.onnx.export(randomise(model), tmp_path, make_batch(), "int2")


def test_a_model_that_takes_none_of_exports_batches_needs_a_second_sample(tmp_path):
    def forward(model, batch, sizes):
        return pool(model, batch).view(sizes.item(), 8)

    model = randomise(Wired(forward, tables=ebc("a")))
    calls = [(make_batch("a", size), torch.tensor(size)) for size in (4, 7, 9)]
    with pytest.raises(recwire.InvalidError, match="check="):
        recwire.onnx.export(model, tmp_path, calls[0])
    assert recwire.onnx.export(model, tmp_path, calls[0], check=[calls[1]]).n_batches >= 2
    assert_predicts(recwire.onnx.open(tmp_path), model, calls)


Result = namedtuple("Result", "rows pooled")


@dataclasses.dataclass(frozen=True)
class Example:
    batch: KeyedJaggedTensor
    extras: dict
    labels: torch.Tensor


class Structured(nn.Module):
    def __init__(self):
        super().__init__()
        self.rows, self.tables, self.unreached = ec("a"), ebc("b"), ebc("c")
        self.positions = nn.Embedding(6, 8)

    def forward(self, example, *, factor=1):
        rows = self.rows(example.batch)
        longest = int(example.batch.lengths().max())
        positions = self.positions(torch.arange(example.extras["ids"][0].shape[1]))
        return {
            "both": Result(rows, self.tables(example.batch)),
            "padded": rows["a"]
            .to_padded_dense(longest)
            .view(len(example.batch["a"].lengths()), -1),
            "others": [positions.sum() * factor + example.extras["ids"][0], None, "text"],
        }


@torch.no_grad()
def test_structures_pass_both_ways(tmp_path):
    def make_example(size):
        ids = torch.ones(size, 3, dtype=torch.int32)
        return Example(make_batch("ab", size, size), {"ids": [ids]}, torch.zeros(size))

    model, example = randomise(Structured()), make_example(7)
    sample = {"example": make_example(3), "factor": 5}
    predict = export_and_open(model, tmp_path, sample, exclude=["positions"])
    assert set(recwire.open(tmp_path / "sparse.rwm").config["modules"]) == {"rows", "tables"}

    ours = predict({"batch": example.batch, "extras": {"ids": [np.ones((7, 3))]}})
    theirs = model(example, factor=5)
    assert ours["others"][1:] == [None, "text"]
    for result in (ours, pickle.loads(pickle.dumps(ours))):
        assert_close([result["padded"], *result["both"]], [theirs["padded"], *theirs["both"]])
        assert_close(result["others"][0], theirs["others"][0])
        assert result["both"].pooled.keys() == ["b"]
    with pytest.raises(recwire.InvalidError, match="'factor' was 5"):
        predict(example, factor=6)
    with pytest.raises(recwire.ShapeError, match="int32 cannot hold"):
        predict(dataclasses.replace(example, extras={"ids": [np.full((7, 3), 2**40)]}))


def test_large_dense_weights_go_beside_the_graph(tmp_path, monkeypatch):
    monkeypatch.setattr("recwire.onnx._graph._MOST_INLINE_BYTES", 0)
    model = Wired(lambda m, b: m.head(pool(m, b)), tables=ebc("a"), head=nn.Linear(8, 999))
    assert_predicts(export_and_open(model, tmp_path, make_batch()), model, [(make_batch(size=9),)])
    assert (tmp_path / "model.onnx.data").stat().st_size >= 8 * 999 * 4
