"""Exporting through Python's weight source, configs and shapes."""

import json
import os
import signal
import subprocess

import numpy as np
import pytest
import recwire
from small_model import CONFIG, EXPECTED, FIXTURES, ITEMS, USERS, WEIGHTS, command, ebc, pooled

BIG = ebc(("big", 100_000, 16, "f"))
BIG_KEY = "embedding_bags.big.weight"


class Rows:
    """A table that is made as it is read."""

    shape, dtype = (100_000, 16), "float32"

    def __init__(self, on_read=lambda first: None):
        self.on_read, self.slices = on_read, []

    def __getitem__(self, rows):
        self.on_read(rows.start)
        self.slices.append((rows.start, rows.stop))
        column = np.arange(rows.start, rows.stop, dtype=np.float32)[:, None]
        return np.broadcast_to(column, (len(column), 16))


def test_streams_each_row_once(tmp_path):
    rows, calls = Rows(), []
    recwire.export(
        BIG, tmp_path / "m.rwm", weights={BIG_KEY: rows}, progress=lambda *c: calls.append(c)
    )
    starts, ends = zip(*rows.slices, strict=True)
    assert (*starts, 100_000) == (0, *ends)
    assert max(end - start for start, end in rows.slices) * 64 <= 1 << 20
    assert calls == sorted(calls)
    assert calls[-1] == ((tmp_path / "m.rwm").stat().st_size,) * 2
    stored = np.asarray(recwire.open(tmp_path / "m.rwm").read_rows(BIG_KEY))
    assert np.array_equal(stored, rows[0:100_000])


def test_takes_strided_and_half_weights(tmp_path):
    weights = {USERS: np.asfortranarray(WEIGHTS[USERS]), ITEMS: WEIGHTS[ITEMS].astype(np.float16)}
    report = recwire.export(CONFIG, tmp_path / "m.rwm", weights=weights)
    assert [(table.name, table.dtype) for table in report.tables] == [
        (USERS, "fp32"),
        (ITEMS, "fp16"),
    ]
    assert pooled(recwire.open(tmp_path / "m.rwm")) == EXPECTED


def test_reports_the_error_of_quantising(tmp_path, random):
    rows = random.normal(size=(100_000, 16)).astype(np.float32)
    (table,) = recwire.export(BIG, tmp_path / "m.rwm", "int4", weights={BIG_KEY: rows}).tables
    errors = abs(np.asarray(recwire.open(tmp_path / "m.rwm").read_rows(BIG_KEY)) - rows)
    assert (table.dtype, table.n_bytes) == ("int4", 100_000 * 12)
    assert (table.largest_error, table.mean_error) == pytest.approx(
        (errors.max(), errors.mean()), 1e-3
    )


def test_stores_bounds_and_metadata(tmp_path, model):
    limits = {None: 5, "user": 1}
    recwire.export(model, tmp_path / "b.rwm", max_batch=8, max_ids=limits, metadata={"run": "7"})
    description = recwire.open(tmp_path / "b.rwm").describe()
    assert description["bounds"] == {
        "max_batch": 8,
        "max_ids": 5,
        "max_ids_by_feature": {"user": 1},
    }
    assert description["metadata"] == {"run": "7"}


def test_bounds_are_laid_over_the_stored_ones(tmp_path, model):
    recwire.export(model, tmp_path / "b.rwm", max_batch=8, max_ids={None: 5, "user": 1})
    recwire.export(tmp_path / "b.rwm", tmp_path / "c.rwm", max_ids={"item": 2})
    assert recwire.open(tmp_path / "c.rwm").describe(max_batch=9)["bounds"] == {
        "max_batch": 9,
        "max_ids": 5,
        "max_ids_by_feature": {"user": 1, "item": 2},
    }


def test_converts_a_model_file(tmp_path, model_file):
    recwire.export(model_file, tmp_path / "half.rwm", dtype="bf16")
    assert pooled(recwire.open(tmp_path / "half.rwm")) == EXPECTED
    with pytest.raises(recwire.InvalidError, match="is an input"):
        recwire.export(model_file, model_file, dtype="int2")


def test_finds_the_model_below_a_prefix(tmp_path):
    state = {f"model.{key}": value for key, value in WEIGHTS.items()}
    recwire.export(CONFIG, tmp_path / "m.rwm", weights=state)
    assert pooled(recwire.open(tmp_path / "m.rwm")) == EXPECTED

    state |= {f"ema.{key}": 2 * value for key, value in WEIGHTS.items()}
    with pytest.raises(recwire.InvalidError, match="weights_prefix"):
        recwire.export(CONFIG, tmp_path / "m.rwm", weights=state)
    recwire.export(CONFIG, tmp_path / "m.rwm", weights=state, weights_prefix="ema.")
    assert pooled(recwire.open(tmp_path / "m.rwm"))[1][2] == 60


def test_ignores_what_else_a_state_dict_holds(tmp_path):
    recwire.export(CONFIG, tmp_path / "m.rwm", weights={0: "an optimizer's", **WEIGHTS})
    assert pooled(recwire.open(tmp_path / "m.rwm")) == EXPECTED


@pytest.mark.parametrize("packing", ["table-batched", "split", "fused"])
def test_a_config_file_and_quantised_rows_in_each_packing(tmp_path, packing):
    folder = FIXTURES / "quantised/int4"
    weights = folder / f"{packing}.safetensors"
    recwire.export(
        folder / "config.json", tmp_path / "m.rwm", "int4", weights=weights, packing=packing
    )
    bags = recwire.KeyedJaggedTensor(**json.loads((folder / "batch.json").read_bytes()))
    expected = json.loads((folder / "expected.json").read_bytes())["outputs"]["pooled"]["values"]
    np.testing.assert_allclose(
        recwire.open(tmp_path / "m.rwm")(bags)["pooled"], expected, atol=1e-5
    )


@pytest.mark.parametrize(
    ("source", "options", "error", "message"),
    [
        (WEIGHTS, {}, TypeError, "give a state_dict as weights="),
        (7, {}, TypeError, "cannot export a"),
        (CONFIG, {}, ValueError, "holds no weights"),
        (CONFIG, {"weights": 7}, TypeError, "a state_dict or a path"),
        (CONFIG, {"weights_prefix": "model."}, ValueError, "describe weights="),
        (CONFIG, {"packing": "fused"}, ValueError, "describe weights="),
        ("missing.json", {"weights": WEIGHTS}, recwire.NotFoundError, r"missing\.json"),
    ],
)
def test_names_a_misplaced_argument(tmp_path, source, options, error, message):
    with pytest.raises(error, match=message):
        recwire.export(source, tmp_path / "m.rwm", **options)


def fail(*_):
    raise ZeroDivisionError


def interrupt_midway(first_row):
    if first_row > 50_000:
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
        os.kill(os.getpid(), signal.SIGINT)


@pytest.mark.parametrize(
    ("rows", "options", "error", "message"),
    [
        (Rows(fail), {}, ZeroDivisionError, None),
        (Rows(), {"progress": fail}, ZeroDivisionError, None),
        (Rows(interrupt_midway), {}, KeyboardInterrupt, None),
        (None, {}, recwire.NotFoundError, f"the state_dict: there is no tensor '{BIG_KEY}'"),
        ([[1.0]], {}, TypeError, "is a list"),
        (np.zeros((3, 16), np.float32), {}, recwire.ShapeError, r"\[3, 16\]"),
        (np.zeros((100_000, 16)), {}, recwire.ShapeError, BIG_KEY),
        (np.zeros((100_000, 16), bool), {}, TypeError, "bool"),
        (np.full((100_000, 16), np.nan, np.float32), {}, recwire.InvalidError, "NaN"),
        (Rows(), {"dtype": "int3"}, ValueError, "fp32, fp16"),
        (Rows(), {"metadata": {"epoch": 3}}, TypeError, "metadata's .* strings, but one is 3"),
        (Rows(), {"packing": "packed"}, ValueError, "table-batched, split, fused"),
        (Rows(), {"weights_prefix": "model"}, recwire.NotFoundError, "state_dict, below 'model':"),
        (Rows(), {"exclude": [Rows()]}, TypeError, "paths and types, not a Rows object"),
        (Rows(), {"inputs": {"regroup": "ebc"}}, TypeError, "inputs are a list"),
    ],
)
def test_a_failed_export_loses_nothing(model_file, rows, options, error, message):
    before = model_file.read_bytes()
    with pytest.raises(error, match=message):
        recwire.export(BIG, model_file, weights={BIG_KEY: rows}, **options)
    assert list(model_file.parent.iterdir()) == [model_file]
    assert model_file.read_bytes() == before


def test_a_signal_cancels_while_no_python_runs(tmp_path):
    """Copying a model calls no Python code, so only the library's progress hook can see it."""
    source = recwire.deserialize(ebc(("big", 1_000_000, 16, "f")))
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.005)
            recwire.export(source, tmp_path / "m.rwm", dtype="int4")
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
    assert list(tmp_path.iterdir()) == []


def test_refuses_rows_that_change_size(tmp_path):
    class Shrinking(Rows):
        def __getitem__(self, rows):
            return super().__getitem__(rows)[1:]

    with pytest.raises(ValueError, match="changed its shape"):
        recwire.export(BIG, tmp_path / "m.rwm", weights={BIG_KEY: Shrinking()})


def test_verify_finds_an_altered_table(model_file):
    assert recwire.verify(model_file) is None
    model_file.write_bytes(model_file.read_bytes()[:-1] + b"\x01")
    with pytest.raises(recwire.CorruptError, match=ITEMS):
        recwire.verify(model_file)


@pytest.mark.parametrize("protocol", ["binary", "compact", "json", "apache-json"])
@pytest.mark.parametrize("case", ["ebc-init-bounds", "fp-ebc-per-feature", "pea", "regroup"])
def test_configs_survive_each_protocol(case, protocol):
    text = (FIXTURES / "models" / case / "config.json").read_bytes()
    data = recwire.serialize(json.loads(text), protocol)
    assert (data == text) == (protocol == "json")
    assert recwire.parse_config(data) == json.loads(text)
    assert recwire.deserialize(data).serialize(protocol) == data


@pytest.mark.parametrize(
    ("name", "protocol"), [("EBC.JSON", "json"), ("mon modèle.txt", "json"), ("ebc", "compact")]
)
def test_a_config_and_a_model_file_may_have_any_name(tmp_path, name, protocol):
    config, model, again = tmp_path / name, tmp_path / "model.json", tmp_path / "again.rwm"
    config.write_bytes(recwire.serialize(CONFIG, protocol))
    assert recwire.parse_config(config) == recwire.parse_config(CONFIG)

    recwire.export(config, model, weights=WEIGHTS)
    recwire.export(model, again)
    assert again.read_bytes() == model.read_bytes()
    assert recwire.infer_shapes(config, 8) == recwire.infer_shapes(model, 8)


def test_what_is_no_configs_path_is_named(model_file):
    with pytest.raises(TypeError, match="give JSON text as bytes"):
        recwire.parse_config(json.dumps(CONFIG))
    with pytest.raises(ValueError, match="is a model file"):
        recwire.parse_config(model_file)
    with pytest.raises(recwire.LimitError):
        recwire.parse_config("/dev/zero")


def test_deserialize_gives_initial_weights_except_on_meta():
    rows = np.asarray(recwire.deserialize(recwire.serialize(CONFIG)).read_rows(USERS))
    assert 0 < abs(rows).max() <= 10**-0.5
    assert recwire.deserialize(ebc(("huge", 1 << 40, 128, "f")), "meta").device == "meta"
    with pytest.raises(recwire.MalformedError):
        recwire.deserialize(recwire.serialize(CONFIG)[:-3])


def test_infers_bound_shapes(model, model_file):
    shapes = recwire.infer_shapes(CONFIG, max_batch=8, max_ids={"user": 1, "item": 5})
    by_role = {(shape["role"], *shape["dims"]): shape["dim_types"] for shape in shapes}
    assert by_role["output", 8, 5] == ["BATCH", "CONSTANT"]
    assert by_role["input", 40] == ["BATCH_OF_FEATURE_MAX"]
    model_file.with_suffix(".json").write_text(json.dumps(CONFIG))
    for same in (model, model_file, model_file.with_suffix(".json")):
        assert recwire.infer_shapes(same, 8, {"user": 1, "item": 5}) == shapes


@pytest.mark.parametrize("seed", [0, 2**64 - 1])
def test_a_seed_gives_the_weights_that_the_command_draws(model, model_file, tmp_path, seed):
    theirs, ours = tmp_path / "theirs.rwm", tmp_path / "ours.rwm"
    export = command("export", model_file, "--init-seed", str(seed), "-o", theirs)
    subprocess.run(export, check=True)
    for source in (CONFIG, model_file, model):
        recwire.export(source, ours, init_seed=seed)
        assert ours.read_bytes() == theirs.read_bytes() != model_file.read_bytes()


def test_what_does_not_go_with_a_seed(model_file, tmp_path):
    for options in ({"init_seed": -1}, {"init_seed": 2**64}, {"init_seed": 1, "weights": WEIGHTS}):
        with pytest.raises(ValueError, match="init_seed"):
            recwire.export(CONFIG, tmp_path / "new.rwm", **options)
    with pytest.raises(TypeError, match="for a config or a recwire model"):
        recwire.export(object(), tmp_path / "new.rwm", init_seed=1)
    with pytest.raises(recwire.InvalidError, match="is an input"):
        recwire.export(model_file, model_file, init_seed=1)
