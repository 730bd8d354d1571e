"""Making deltas, and applying them to files and to open models."""

import pickle

import numpy as np
import pytest
import recwire
from small_model import CONFIG, EXPECTED, ITEMS, USERS, WEIGHTS, batch, pooled

NEGATED = {name: -rows for name, rows in WEIGHTS.items()}


@pytest.fixture
def delta(tmp_path):
    return tmp_path / "delta.rwm"


def test_a_delta_between_files_applies_to_a_model_and_to_a_file(model_file, delta, tmp_path):
    recwire.export(CONFIG, tmp_path / "new.rwm", weights=NEGATED)
    recwire.delta(model_file, tmp_path / "new.rwm", delta)
    model, unchanged = recwire.open(model_file, takes_deltas=True), recwire.open(model_file)
    assert pooled(pickle.loads(pickle.dumps(model))) == EXPECTED

    model.apply_delta(delta)
    recwire.apply(model_file, delta, model_file)
    for each in (model, recwire.open(model_file)):
        assert pooled(each) == (-np.float32(EXPECTED)).tolist()
        assert each.revision == recwire.open(tmp_path / "new.rwm").revision != unchanged.revision
    assert np.from_dlpack(model.read_rows(USERS)).tolist() == NEGATED[USERS].tolist()
    assert pooled(unchanged) == EXPECTED

    with pytest.raises(recwire.InvalidError, match="repeat"):
        model.apply_delta(delta)
    with pytest.raises(TypeError, match="deltas have changed"):
        pickle.dumps(model)


def test_a_delta_applies_to_an_open_model_with_padded_rows(model_file, delta, tmp_path):
    recwire.export(CONFIG, model_file, weights=WEIGHTS, pad_rows=True)
    recwire.export(CONFIG, tmp_path / "new.rwm", weights=NEGATED, pad_rows=True)
    recwire.delta(model_file, tmp_path / "new.rwm", delta)
    model = recwire.open(model_file, takes_deltas=True)
    assert [blob["row_stride"] for blob in model.describe()["blobs"]] == [8, 16]
    assert pooled(model) == EXPECTED

    model.apply_delta(delta)
    assert pooled(model) == (-np.float32(EXPECTED)).tolist()


@pytest.mark.parametrize(
    "ids",
    [
        {"user": [2], "item": np.int32([19, 19]), USERS: []},
        {USERS: np.int64([2]), ITEMS.removesuffix(".weight"): {19}},
        recwire.KeyedJaggedTensor(keys=["item", "x", "user"], values=[19, 5, 2], lengths=[1] * 3),
    ],
)
def test_a_writer_reads_only_the_rows_that_were_noted(model_file, delta, ids):
    model, writer = recwire.open(model_file, takes_deltas=True), recwire.DeltaWriter(model_file)
    writer.note(ids)
    for weights in (NEGATED, WEIGHTS):  # nothing is noted for the second
        writer.write(weights, delta)
        model.apply_delta(delta)
        assert pooled(model) == [[3, 3, 0, 0, 0], [-3, -3, -10, -10, -10]]


def test_a_writer_refuses_what_does_not_fit(model_file, delta):
    writer = recwire.DeltaWriter(model_file)
    with pytest.raises(recwire.NotFoundError, match="'users'"):
        writer.note({"users": [1]})
    with pytest.raises(recwire.BadIdError, match="id 10 "):
        writer.note(batch([10, 0, 0, 0, 0]))
    with pytest.raises(recwire.ShapeError, match=ITEMS):
        writer.write(WEIGHTS | {ITEMS: WEIGHTS[USERS]}, delta)
    with pytest.raises(recwire.InvalidError, match="is an input"):
        writer.write(WEIGHTS, model_file)
    assert not delta.exists()
