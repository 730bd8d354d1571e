"""Opening and running models, from one thread and from many."""

import json
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import recwire
from small_model import CONFIG, EXPECTED, FIXTURES, USERS, WEIGHTS, batch, pooled

MODELS = sorted(p for p in (FIXTURES / "models").iterdir() if "16" not in p.name)
DRIVER_DOUBLE = Path(os.environ["RECWIRE_BUILD_DIR"], "tests/cuda/double/libcuda.so.1")


@pytest.mark.parametrize("folder", MODELS, ids=lambda folder: folder.name)
def test_gives_what_torchrec_recorded(folder, tmp_path):
    weights = next(folder.glob("*.index.json"), folder / "weights.safetensors")
    recwire.export((folder / "config.json").read_bytes(), tmp_path / "m.rwm", weights=weights)
    bags = recwire.KeyedJaggedTensor(**json.loads((folder / "batch.json").read_bytes()))
    outputs = recwire.open(tmp_path / "m.rwm", threads=2)(bags)

    expected = json.loads((folder / "expected.json").read_bytes())["outputs"]
    assert outputs.keys() == expected.keys()
    for name, output in outputs.items():
        assert output.keys() == expected[name]["keys"]
        assert output.length_per_key() == expected[name]["length_per_key"]
        np.testing.assert_allclose(output, expected[name]["values"], atol=1e-5)


def test_needs_no_other_package(model_file):
    script = """
import sys, recwire
batch = recwire.KeyedJaggedTensor(keys=["user", "item"], values=[4], lengths=[1, 0])
print(memoryview(recwire.open(sys.argv[1])(batch)["pooled"]["user"]).tolist())
print({"numpy", "torch", "torchrec"} & set(sys.modules))
"""
    printed = subprocess.check_output([sys.executable, "-c", script, model_file], text=True)
    assert printed.splitlines() == ["[[5.0, 5.0]]", "set()"]


def test_errors_carry_the_librarys_message(model, tmp_path):
    with pytest.raises(recwire.BadIdError, match=r"'item'.*\b20\b"):
        pooled(model, [0, 1, 2, 9, 20])
    with pytest.raises(recwire.NotFoundError, match=r"^the batch lacks the feature 'item'"):
        model(batch().permute([0]))
    with pytest.raises(recwire.NotFoundError, match=r"missing\.rwm"):
        recwire.open(tmp_path / "missing.rwm")
    with pytest.raises(recwire.MalformedError, match="not a model file"):
        recwire.open(__file__)
    with pytest.raises(TypeError, match="not a dict"):
        model({})
    assert pooled(model) == EXPECTED


def test_opens_a_name_that_is_not_utf8(model_file):
    renamed = model_file.rename(model_file.with_name(os.fsdecode(b"\xff.rwm")))
    assert pooled(recwire.open(renamed)) == EXPECTED
    with pytest.raises(recwire.NotFoundError):
        recwire.open(renamed.with_suffix(".none"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"threads": 0}, "at least 1"),
        ({"threads": 1000}, "limit of 256"),
        ({"bad_ids": "ignore"}, "error, skip, row0"),
        ({"load": "eager"}, "prefault, huge-pages, map, on-demand"),
        ({"device": "tpu"}, "tpu"),
        ({"max_ids": 3}, "needs a max_batch"),
        ({"max_batch": 0}, "max_batch is 0"),
    ],
)
def test_refuses_a_bad_option(model_file, options, message):
    with pytest.raises((ValueError, recwire.Error), match=message):
        recwire.open(model_file, **options)


def test_a_model_on_huge_pages_no_longer_needs_its_file(model_file, tmp_path):
    copy = tmp_path / "copy.rwm"
    copy.write_bytes(model_file.read_bytes())
    model = recwire.open(copy, load="huge-pages")
    with copy.open("r+b") as file:
        file.write(bytes(copy.stat().st_size))
    assert pooled(model, [0, 1, 2, 9, 3]) == pooled(recwire.open(model_file), [0, 1, 2, 9, 3])


@pytest.mark.parametrize(("policy", "value"), [("skip", 10), ("row0", 11)])
def test_counts_bad_ids(model_file, policy, value):
    model = recwire.open(model_file, bad_ids=policy)
    for _ in range(2):
        assert pooled(model, [0, 1, 2, 9, 20])[1][2] == value
    assert (model.n_bad_ids, model.n_truncated_bags) == (2, 0)


def test_bounds_are_enforced(model_file):
    with pytest.raises(recwire.LimitError, match="max_batch of 1"):
        pooled(recwire.open(model_file, max_batch=1))


def test_another_device_warns_at_the_callers_line(tmp_path):
    recwire.export(CONFIG, tmp_path / "m.rwm", weights=WEIGHTS, device="cuda:1")
    with pytest.warns(recwire.DeviceWarning, match="cuda") as caught:
        model = recwire.open(tmp_path / "m.rwm", device="cpu")
    assert caught[0].filename == __file__
    assert (model.device, model.describe()["device"], pooled(model)) == ("cpu", "cuda:1", EXPECTED)


@pytest.mark.filterwarnings("ignore::recwire.DeviceWarning")
def test_meta_can_be_described_but_not_run(model_file):
    model = recwire.open(model_file, device="meta")
    assert model.output_names == ["pooled"]
    for use in (lambda: model(batch()), lambda: model.read_rows(USERS)):
        with pytest.raises(recwire.DeviceError, match="meta"):
            use()


def test_reads_rows(model):
    assert np.array_equal(model.read_rows(USERS), WEIGHTS[USERS])
    assert np.array_equal(model.read_rows(USERS, 8, 1), WEIGHTS[USERS][8:9])
    for first, count in [(-1, 1), (9, 2), (11, None)]:
        with pytest.raises(IndexError, match="has 10 rows"):
            model.read_rows(USERS, first, count)
    with pytest.raises(recwire.NotFoundError, match="no weight 'x'"):
        model.read_rows("x")


def test_outputs_outlive_a_closed_model(model):
    output = model(batch())["pooled"]
    model.close()
    model.close()
    assert np.asarray(output).tolist() == EXPECTED
    for use in (lambda: model(batch()), model.describe, lambda: model.read_rows(USERS)):
        with pytest.raises(ValueError, match="closed"):
            use()


def long_batch(row, n_ids=200_000):
    return batch(np.full(2 * n_ids, row), np.full(2 * n_ids // 100, 100))


def test_threads_share_a_model(model_file):
    model = recwire.open(model_file, threads=2)

    def run(row):
        bags = long_batch(row, 20_000)
        return {v for _ in range(20) for v in np.unique(np.asarray(model(bags)["pooled"]))}

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(run, range(8))) == [{100.0 * (row + 1)} for row in range(8)]


def test_close_during_forward(model):
    """This thread runs only when the other lets go of the GIL, which it does only in forward."""
    bags, results = long_batch(1), []

    def run():
        try:
            for _ in range(10_000):
                results.append(memoryview(model(bags)["pooled"].values())[-1, -1])
        except ValueError as error:
            results.append(str(error))

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        thread = threading.Thread(target=run)
        thread.start()
        model.close()
        thread.join()
    finally:
        sys.setswitchinterval(interval)
    assert set(results[:-1]) == {200}
    assert results[-1] == "the model is closed"


def test_runs_after_a_fork(model_file):
    model = recwire.open(model_file, threads=2)
    model(long_batch(1))
    if (child := os.fork()) == 0:
        try:
            os._exit(0 if np.all(np.asarray(model(long_batch(1))["pooled"]) == 200) else 1)
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0


@pytest.mark.skipif(not DRIVER_DOUBLE.exists(), reason="this build has no CUDA toolkit")
def test_a_model_on_a_gpu_takes_and_gives_host_arrays(tmp_path):
    recwire.export(CONFIG, tmp_path / "m.rwm", weights=WEIGHTS, device="cuda")
    script = """
import sys, numpy, recwire, small_model
model, out = recwire.open(sys.argv[1]), numpy.zeros((2, 5), "float32")
model(small_model.batch(), out={"pooled": out})
assert model.device == "cuda:0"
assert small_model.pooled(model) == out.tolist() == small_model.EXPECTED
assert memoryview(model.read_rows(small_model.USERS, 9)).tolist() == [[10, 10]]
"""
    env = os.environ | {"LD_LIBRARY_PATH": str(DRIVER_DOUBLE.parent)}
    env["PYTHONPATH"] = os.pathsep.join(sys.path)
    subprocess.run([sys.executable, "-c", script, tmp_path / "m.rwm"], env=env, check=True)


def test_errors_hold_names_as_text(tmp_path):
    with pytest.raises(recwire.Error, match=r"é\\u001b\[2J\\u000a") as raised:
        recwire.open(tmp_path / "é\x1b[2J\n.rwm")
    assert raised.value.args[0].isprintable()
    assert str(recwire.NotFoundError("é\x1b\u202e")) == "é\\u001b\\u202e"
