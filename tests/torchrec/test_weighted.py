"""Exporting a fused EBC, a PositionWeightedProcessor, and a model that takes two batches."""

import pytest
import recwire
import torch
from live import ROWS, Wired, assert_same_outputs, changed, ebc, make_batch, randomise, scaled
from torchrec import DataType, EmbeddingBagConfig, PoolingType
from torchrec.modules.feature_processor import PositionWeightedProcessor
from torchrec.modules.fused_embedding_modules import FusedEmbeddingBagCollection
from torchrec.modules.regroup import KTRegroupAsDict

SUM, MEAN = PoolingType.SUM, PoolingType.MEAN


def fused(modes=(SUM, SUM, MEAN), is_weighted=False, device="cpu", **options):
    tables = [
        EmbeddingBagConfig(ROWS, 4 + 4 * i, f"t{i}", feature_names=[*keys], pooling=mode, **options)
        for i, (keys, mode) in enumerate(zip(["ab", "b", "c"], modes, strict=True))
    ]
    optimiser = (torch.optim.Adagrad, {"lr": 0.1})
    return FusedEmbeddingBagCollection(tables, *optimiser, is_weighted, torch.device(device))


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("data_type", [DataType.FP32, DataType.FP16])
@pytest.mark.parametrize("route", ["alone", "sample", "meta"])
def test_a_fused_ebc_equals_torchrecs(path, is_weighted, data_type, route):
    options = {"is_weighted": is_weighted, "data_type": data_type}
    model, batch = randomise(fused(**options)), make_batch(weighted=True)
    if route == "meta":
        recwire.export(fused(device="meta", **options), path, weights=model.state_dict())
    else:
        recwire.export(model, path, sample=batch if route == "sample" else None)
    assert [kernel._emb_module.step for kernel in model._emb_modules] == [0, 0]

    outputs = recwire.open(path)(batch)
    assert outputs["pooled"].keys() == model(batch).keys()
    assert_same_outputs(outputs, {"pooled": model(batch)})


def test_a_fused_ebc_whose_keys_miss_their_columns_is_refused(path):
    with pytest.raises(recwire.UnsupportedError, match="'t2' is apart from others of its pooling"):
        recwire.export(fused([SUM, MEAN, SUM]), path)


def processed(forward=None, device=None):
    def run(model, batch):
        pooled = [model.plain(batch), model.seen(model.processor(batch))]
        return model.regroup(pooled) | {"liked": model.liked(model.processor(batch))}

    return Wired(
        forward or run,
        plain=ebc("a", "c", device=device),
        seen=ebc("b", is_weighted=True, device=device),
        liked=ebc("c", is_weighted=True, device=device),
        processor=PositionWeightedProcessor({"b": 3, "c": 5, "d": 4}, device),
        regroup=KTRegroupAsDict([["b", "a"]], ["user"]),
    )


INPUTS = {"seen": ["processor"], "liked": ["processor"]}


@pytest.mark.parametrize("route", ["sample", "inputs", "meta"])
def test_a_processor_weighs_the_modules_that_it_feeds(path, route):
    model = randomise(processed())
    if route == "meta":
        recwire.export(processed(device="meta"), path, inputs=INPUTS, weights=model.state_dict())
    else:
        recwire.export(model, path, **{route: INPUTS if route == "inputs" else make_batch()})

    ours = recwire.open(path)
    assert ours.output_names == ["liked", "user"]
    assert_same_outputs(ours(make_batch(seed=1)), model(make_batch(seed=1)))
    with pytest.raises(recwire.InvalidError, match="would read as positions"):
        ours(make_batch(weighted=True))


def test_a_processors_wiring_is_never_guessed(path):
    model = processed()
    with pytest.raises(recwire.InvalidError, match=r"'processor'.*sample=.*inputs="):
        recwire.export(model, path)
    with pytest.raises(recwire.UnsupportedError, match="'processor' changes a batch"):
        recwire.export(model, path, exclude=["processor"])
    with pytest.raises(recwire.UnsupportedError, match="'seen' gets other weights"):
        recwire.export(model, path, exclude=["processor"], sample=make_batch())
    with pytest.raises(recwire.NotFoundError, match="does not list the feature 'a'"):
        recwire.export(model, path, inputs={"plain": ["processor"]})
    with pytest.raises(recwire.InvalidError, match="no inputs but one processor"):
        recwire.export(model, path, inputs=INPUTS | {"plain": ["seen"]})
    with pytest.raises(recwire.InvalidError, match="which it reads as positions"):
        recwire.export(model, path, sample=make_batch(weighted=True))
    with pytest.raises(recwire.InvalidError, match=r"has no forward.*inputs="):
        recwire.export(torch.nn.ModuleDict(model.named_children()), path, sample=make_batch())


@pytest.mark.parametrize("wiring", [{"inputs": INPUTS}, {"sample": make_batch()}])
def test_a_processor_that_is_changed_is_refused(path, wiring):
    model = randomise(processed())
    model.processor.register_forward_hook(lambda _m, _a, b: changed(b, weights=b.weights() * 2))
    with pytest.raises(recwire.InvalidError, match="'seen' does not do what its config says"):
        recwire.export(model, path, **wiring)


def two_batches(forward):
    modules = {"plain": ebc("a", "b"), "scored": ebc("c", "d", is_weighted=True)}
    return randomise(Wired(forward, regroup=KTRegroupAsDict([["c", "a", "b"]], ["all"]), **modules))


def pool_both(model, _dense, ids, scores):
    return model.regroup([model.plain(ids), model.scored(scores)])


BOTH = (make_batch("ab"), make_batch("cd", seed=1, weighted=True))


@pytest.mark.parametrize("has_forward", [True, False])
def test_a_model_may_take_two_batches(path, has_forward):
    model = two_batches(pool_both)
    if has_forward:
        recwire.export(model, path, sample=(torch.zeros(4, 2), *BOTH))
    else:
        recwire.export(torch.nn.ModuleDict(dict(model.named_children())), path, sample=BOTH)
    others = (make_batch("ba", seed=2), make_batch("dc", seed=3, weighted=True))
    assert_same_outputs(recwire.open(path)(*others), model(None, *others))


@pytest.mark.parametrize(
    ("forward", "why"),
    [
        (lambda m, a, b: pool_both(m, 0, a, changed(b, weights=b.weights() + 1)), "other weights"),
        (lambda m, a, b: pool_both(m, 0, changed(b, keys=["a", "b"]), b), "'plain' gets other"),
        (lambda m, a, b: m.regroup([m.plain(a), scaled(m.scored(b))]), "changed on its way"),
    ],
)
def test_a_change_to_either_batch_is_refused(path, forward, why):
    with pytest.raises(recwire.UnsupportedError, match=why):
        recwire.export(two_batches(forward), path, sample=BOTH)
