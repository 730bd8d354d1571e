"""Outputs, batches and models in pickles, in copies and in other processes."""

import copy
import multiprocessing
import operator
import pickle
import shutil
from functools import partial

import numpy as np
import pytest
import recwire
from small_model import CONFIG, EXPECTED, VALUES, WEIGHTS, batch, contents, pooled


def through_pickle(protocol, value):
    pickled = pickle.dumps(value, protocol)
    assert b"recwire._" not in pickled and b"numpy" not in pickled
    return pickle.loads(pickled)


@pytest.fixture(params=[partial(through_pickle, 0), partial(through_pickle, 5), copy.deepcopy])
def clone(request):
    return request.param


@pytest.mark.parametrize("dtype", ["f2", "f4"])
@pytest.mark.parametrize("view", [np.s_[:], np.s_[:0], np.s_[:, 1:3], np.s_[::-2, ::3]])
def test_an_array_becomes_a_compact_one_of_its_own(clone, dtype, view):
    matrix = np.arange(24, dtype=dtype).reshape(4, 6)[view]
    matrix.flags.writeable = False
    copied = np.asarray(clone(recwire._native.as_array(matrix, "matrix")))
    assert copied.dtype == dtype and np.array_equal(copied, matrix)
    assert copied.flags.writeable and not np.shares_memory(copied, matrix)


def test_bfloat16(clone):
    torch = pytest.importorskip("torch", reason="it needs PyTorch: ./dev test-torchrec")
    matrix = torch.arange(6, dtype=torch.bfloat16).reshape(2, 3)
    block = clone(recwire.KeyedTensor(["a", "b"], [1, 2], matrix)["b"])
    assert block.dtype == "bfloat16" and torch.equal(torch.from_dlpack(block), matrix[:, 1:])


@pytest.mark.parametrize(
    ("dtype", "shape"), [("int8", (5,)), ("int8", (-2, -2)), ("int32", (2**62 + 1,)), ("i1", (4,))]
)
def test_a_damaged_pickle_is_refused(dtype, shape):
    restore, _ = batch().values().__reduce__()
    with pytest.raises(ValueError, match="4 bytes are no array"):
        restore(dtype, shape, bytes(4))


def test_pooled_outputs(clone, model):
    for outputs in (model(batch()), model(batch(), out={"pooled": np.empty((2, 5), "f4")})):
        tensor = clone(outputs)["pooled"]
        np.asarray(outputs["pooled"])[:] = 0
        assert (tensor.keys(), tensor.length_per_key()) == (["user", "item"], [2, 3])
        assert np.asarray(tensor).tolist() == EXPECTED


def test_jagged_outputs(clone):
    config = {
        "typename": "torchrec.modules.embedding_modules.EmbeddingCollection",
        "metadata_dict": {"tables": CONFIG["metadata_dict"]["tables"][:1]},
    }
    [jagged] = recwire.deserialize(config, "cpu")(batch()).values()
    padded = np.asarray(jagged.to_padded_dense())
    assert padded.shape == (2, 2, 2) and padded.any()
    assert np.array_equal(clone(jagged).to_padded_dense(), padded)
    assert np.array_equal(clone(jagged.to_padded_dense()), padded)


def test_batches(clone, model):
    values = np.array(VALUES, "u1")
    whole = batch(values, weights=[1, 2, 3, 4, 5])
    for each in (whole, whole["item"], whole.permute([1, 0]), batch([], [0, 0])):
        assert contents(clone(each)) == contents(each)
    copied = clone(whole)
    values[:] = 0
    assert contents(copied)[1] == VALUES

    shared = batch(
        [0, 1, 9],
        None,
        offsets=[0, 1, 2, 3],
        stride_per_key_per_rank=[[2], [1]],
        inverse_indices=(["user", "item"], [[1, 0], [0, 0]]),
    )
    result = np.asarray(model(clone(shared))["pooled"]).tolist()
    assert result == [[2, 2, 10, 10, 10], [1, 1, 10, 10, 10]]


def test_reports_and_errors(clone, tmp_path):
    reports = [
        recwire.export(CONFIG, tmp_path / "m.rwm", weights=WEIGHTS),
        recwire.plan(CONFIG, 2),
        recwire.ReplayReport(batch_size=1, largest_error=0.5, largest_share=0.25),
    ]
    assert clone(reports) == reports
    for kind in (recwire.Error, *recwire.Error.__subclasses__(), recwire.DeviceWarning):
        error = clone(kind("it failed"))
        assert (type(error), str(error)) == (kind, "it failed")


def test_a_model_keeps_its_file_and_its_options(clone, model_file, monkeypatch):
    monkeypatch.chdir(model_file.parent)
    limits = {"item": 1, None: 9}
    model = recwire.open("m.rwm", bad_ids="skip", max_batch=2, max_ids=limits)
    limits.clear()
    monkeypatch.chdir("/")
    pooled(model, [10, 1, 2, 9, 19])
    copied = clone(model)
    model.close()

    assert pooled(copied, [10, 1, 2, 9, 19])[0][:2] == [2, 2]
    assert copied.n_bad_ids == 1
    with pytest.raises(recwire.LimitError, match="'item'"):
        pooled(copied, lengths=[1, 1, 1, 2])
    with pytest.warns(recwire.DeviceWarning):
        assert clone(recwire.open(model_file, "meta")).device == "meta"


def test_a_file_must_still_hold_the_same_model(model, model_file, tmp_path):
    pickled = pickle.dumps(model)
    same = shutil.copy(model_file, tmp_path / "same.rwm")
    recwire.export(CONFIG, model_file, weights={name: -rows for name, rows in WEIGHTS.items()})
    for each in (pickled, pickle.dumps(model)):
        with pytest.raises(recwire.InvalidError, match=r"m\.rwm: it no longer holds the model"):
            pickle.loads(each)
    model_file.unlink()
    with pytest.raises(recwire.NotFoundError, match=r"m\.rwm"):
        pickle.loads(pickled)
    same.replace(model_file)
    assert pooled(pickle.loads(pickled)) == EXPECTED


def test_a_model_without_a_file_says_why_it_does_not_pickle(model):
    with pytest.raises(TypeError, match="has no file: export it"):
        pickle.dumps(recwire.deserialize(CONFIG, "cpu"))
    model.close()
    with pytest.raises(ValueError, match="closed"):
        pickle.dumps(model)


@pytest.mark.parametrize("method", ["spawn", "fork"])
def test_workers_take_a_model_and_batches_and_give_outputs_and_errors(model_file, method):
    model = recwire.open(model_file, threads=2)
    assert pooled(model) == EXPECTED
    with multiprocessing.get_context(method).Pool(2) as pool:
        results = pool.map_async(model, [batch()] * 4).get(60)
        with pytest.raises(recwire.BadIdError, match="'user'"):
            pool.apply_async(operator.call, [model, batch([10, 1, 2, 9, 19])]).get(60)
    assert [np.asarray(each["pooled"]).tolist() for each in results] == [EXPECTED] * 4
