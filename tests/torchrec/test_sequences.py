"""Exporting an EmbeddingCollection, float or quantised."""

import copy

import pytest
import recwire
import torch
from live import ROWS, Wired, changed, ebc, ec, make_batch, randomise
from recording.quantised import quantise
from torchrec import DataType, EmbeddingCollection, EmbeddingConfig, JaggedTensor, KeyedJaggedTensor


def assert_same_rows(path, expected, batch, prefix="", atol=1e-6):
    outputs = recwire.open(path)(batch)
    for key, jagged in expected.items():
        rows = torch.from_dlpack(outputs[prefix + key].values())
        torch.testing.assert_close(rows, jagged.values().float(), atol=atol, rtol=0)


def with_shared_feature(device=None, **options):
    tables = [
        EmbeddingConfig(ROWS, 8, "goods", feature_names=["a", "b"], **options),
        EmbeddingConfig(ROWS + 5, 8, "shops", feature_names=["b", "c"], **options),
    ]
    return EmbeddingCollection(tables, device and torch.device(device), need_indices=True)


@pytest.mark.parametrize("data_type", [DataType.FP32, DataType.FP16])
@pytest.mark.parametrize("sample", [None, make_batch(weighted=True)])
def test_each_feature_has_an_output_with_torchrecs_name(path, data_type, sample):
    model = Wired(lambda m, batch: (m.ec(batch), m.ebc(batch)), ebc=ebc("a"))
    model.ec = with_shared_feature(data_type=data_type)
    recwire.export(randomise(model), path, sample=sample)
    assert recwire.open(path).output_names == ["ebc", "ec.a", "ec.b@goods", "ec.b@shops", "ec.c"]
    assert_same_rows(path, model.ec(make_batch(seed=1)), make_batch(seed=1), "ec.", atol=0)


@pytest.mark.parametrize("name", ["INT8", "INT4", "INT2", "FP16"])
@pytest.mark.parametrize("route", ["live", "split", "weights", "converted"])
def test_a_quantised_collection_equals_torchrecs(path, name, route):
    model = randomise(with_shared_feature())
    twin = quantise(copy.deepcopy(model), [DataType[name]] * 2, split=route == "split")
    if route == "converted":
        recwire.export(model, path, name.lower())
    else:
        recwire.export(twin, path, weights=twin.state_dict() if route == "weights" else None)
    assert {blob["layout"] for blob in recwire.open(path).describe()["blobs"]} == {name}
    assert_same_rows(path, twin(make_batch()), make_batch())


def test_a_collection_on_meta_takes_weights(path):
    model = randomise(with_shared_feature())
    recwire.export(with_shared_feature("meta"), path, weights=model.state_dict())
    assert_same_rows(path, model(make_batch()), make_batch(), atol=0)


def test_a_sample_may_have_variable_strides_and_very_long_histories(path):
    model = EmbeddingCollection([EmbeddingConfig(ROWS, 512, "t", feature_names=["a", "b"])])
    batch = KeyedJaggedTensor(
        ["a", "b"],
        torch.arange(20_003) % ROWS,
        lengths=torch.tensor([20_000, 1, 2]),
        stride_per_key_per_rank=[[1], [2]],
        inverse_indices=(["a", "b"], torch.tensor([[0, 0, 0], [1, 0, 1]])),
    )
    recwire.export(model, path, sample=batch)
    assert_same_rows(path, model(batch), batch, atol=0)


@pytest.mark.parametrize("device", [None, "meta"])
@pytest.mark.parametrize(
    ("change", "why"),
    [
        (lambda j: JaggedTensor(j.values() * 2, lengths=j.lengths()), "feature 'a'"),
        (lambda j: JaggedTensor(j.values().flip(0), lengths=j.lengths()), "feature 'a'"),
        (lambda j: JaggedTensor(j.values(), lengths=j.lengths().flip(0)), "other lengths"),
        (lambda j: JaggedTensor(j.values()[:, :4], lengths=j.lengths()), "the shape"),
        (lambda j: j.values(), "a dict of JaggedTensors"),
    ],
)
def test_a_changed_output_is_refused(path, change, why, device):
    model = ec("a", device=device)
    model.register_forward_hook(lambda _module, _args, output: {"a": change(output["a"])})
    with pytest.raises(recwire.InvalidError, match=why):
        recwire.export(model, path, weights=device and ec("a").state_dict())


def test_a_forward_that_shifts_the_ids_is_refused(path):
    model = Wired(lambda m, b: m.ec(changed(b, values=(b.values() + 1) % ROWS)), ec=ec("a"))
    with pytest.raises(recwire.UnsupportedError, match="'ec' gets other ids for the feature 'a'"):
        recwire.export(model, path, sample=make_batch())
