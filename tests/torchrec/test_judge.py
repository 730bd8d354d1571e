"""An export equals its live model, or is refused: the probe, and following a sample."""

import copy
from dataclasses import dataclass
from types import MethodType

import pytest
import recwire
import torch
from live import (
    ROWS,
    Ranker,
    Wired,
    assert_file_matches,
    assert_same_outputs,
    changed,
    cut,
    ebc,
    id_map,
    make_batch,
    randomise,
    scaled,
    shift,
    to_program,
)
from recording.quantised import quantise
from recwire.torchrec import encapsulate_ir_modules
from safetensors.torch import save_file
from tensordict import TensorDict
from torch import nn
from torch.nn.utils import parametrizations, prune
from torchrec import (
    DataType,
    EmbeddingBagCollection,
    EmbeddingBagConfig,
    KeyedJaggedTensor,
    KeyedTensor,
    PoolingType,
)
from torchrec.modules.feature_processor_ import PositionWeightedModuleCollection
from torchrec.modules.mc_embedding_modules import ManagedCollisionEmbeddingBagCollection
from torchrec.modules.regroup import KTRegroupAsDict
from torchrec.quant.embedding_modules import MODULE_ATTR_CACHE_FEATURES_ORDER


def before(change):
    return lambda m: m.register_forward_pre_hook(lambda _, args: (change(args[0]),))


def after(change):
    return lambda m: m.register_forward_hook(lambda _, args, output: change(output))


def on_values(change):
    return after(lambda t: KeyedTensor(t.keys(), t.length_per_key(), change(t.values())))


def overriding(method, change):
    def override(self, batch):
        return change(getattr(super(type(self), self), method)(batch))

    return lambda m: setattr(m, "__class__", type("Own", (type(m),), {method: override}))


def replace_forward(module):
    module.forward = MethodType(lambda m, batch: scaled(type(m).forward(m, batch)), module)


CHANGES = {
    "scaled a little": after(lambda t: scaled(t, 1.001)),
    "rounded": on_values(lambda v: v.bfloat16()),
    "clamped": on_values(lambda v: v.clamp(-30, 30)),
    "keys renamed": after(lambda t: KeyedTensor(["b", "a"], t.length_per_key(), t.values())),
    "no KeyedTensor": after(lambda t: t.values()),
    "ids shifted": before(shift),
    "last row dropped": before(lambda b: changed(b, values=b.values().clamp(max=ROWS - 2))),
    "bags cut": before(cut),
    "one table": lambda m: after(nn.functional.normalize)(m.embedding_bags["t_b"]),
    "forward of a subclass": overriding("forward", scaled),
    "call of a subclass": overriding("__call__", scaled),
    "forward replaced": replace_forward,
}


@pytest.mark.parametrize("route", ["float", "int2", "meta"])
@pytest.mark.parametrize("change", CHANGES)
def test_a_module_that_changes_its_lookup_is_refused(path, change, route):
    model = randomise(Wired(part=ebc("a", "b")))
    options = {"dtype": "int2"} if route == "int2" else {}
    if route == "meta":
        options, model = {"weights": model.state_dict()}, Wired(part=ebc("a", "b", device="meta"))
    CHANGES[change](model.part)
    with pytest.raises(recwire.InvalidError, match="'part' does not do what its config says"):
        recwire.export(model, path, **options)
    assert not path.exists()


@pytest.mark.parametrize("device", [None, "meta"])
@pytest.mark.parametrize(
    ("inner", "change", "named"),
    [
        ("by_feature._embedding_bag_collection", after(scaled), "by_feature"),
        ("sparse.by_collection._feature_processors", after(shift), "sparse.by_collection"),
        ("regroup", after(lambda d: d | {"item": -d["item"]}), "regroup"),
    ],
)
def test_a_change_inside_any_kind_is_refused(path, ranker, inner, change, named, device):
    model = Ranker(device)
    change(model.get_submodule(inner))
    with pytest.raises(recwire.InvalidError, match=f"'{named}' does not do"):
        recwire.export(model, path, weights=device and ranker.state_dict())
    with pytest.raises(recwire.InvalidError, match=f"'{named}': .* does not do"):
        encapsulate_ir_modules(model)


def test_a_change_to_weights_is_refused(path):
    module = ebc("a", is_weighted=True)
    before(lambda b: changed(b, weights=b.weights().abs()))(module)
    with pytest.raises(recwire.InvalidError, match="feature 'a'"):
        recwire.export(module, path)


@pytest.mark.parametrize("with_weights", [False, True])
def test_a_quantised_module_is_judged(path, with_weights):
    module = quantise(randomise(ebc("a", "b")), [DataType.INT8, DataType.INT4])
    before(shift)(module)
    with pytest.raises(recwire.InvalidError, match="feature 'a'"):
        recwire.export(module, path, weights=module.state_dict() if with_weights else None)


@pytest.mark.parametrize(
    "change",
    [
        after(lambda _: None),
        overriding("forward", lambda output: output),
        lambda m: parametrizations.weight_norm(m.embedding_bags["t_a"]),
        lambda m: prune.l1_unstructured(m.embedding_bags["t_a"], "weight", 0.5),
        lambda m: m.register_state_dict_post_hook(lambda _, state, *__: state.clear()),
        on_values(lambda v: v),
    ],
)
def test_a_module_that_still_looks_rows_up_is_exported(path, change):
    module = ebc("a", "b", data_type=DataType.FP16).float()
    change(module)
    with torch.no_grad():
        for parameter in module.parameters():
            parameter.normal_()
    recwire.export(module, path)
    assert_same_outputs(recwire.open(path)(make_batch()), {"pooled": module(make_batch())})


def test_an_encapsulated_model_is_exported(path, ranker):
    model, _ = encapsulate_ir_modules(randomise(Ranker()))
    recwire.export(model, path)
    assert_file_matches(path, ranker)
    assert model(make_batch())["user"].isnan().all()


def test_a_table_on_meta_is_judged_whatever_its_size(path):
    module = EmbeddingBagCollection([EmbeddingBagConfig(1 << 32, 64, "t")], device="meta")
    before(lambda b: changed(b, values=b.values() % (1 << 31)))(module)
    with pytest.raises(recwire.InvalidError, match="feature 't'"):
        recwire.export(module, path, weights={})


@pytest.mark.parametrize("form", ["state_dict", "safetensors"])
def test_a_model_on_meta_stores_what_it_gives_with_the_real_weights(path, ranker, form):
    recwire.export(ranker, direct := path.with_name("direct.rwm"), "int4")
    weights = ranker.state_dict()
    if form == "safetensors":
        save_file(weights, weights := path.with_suffix(".safetensors"))
    report = recwire.export(Ranker("meta"), path, "int4", weights=weights)
    assert report.replay == recwire.verify(path)
    assert report.replay.largest_error == pytest.approx(recwire.verify(direct).largest_error, 1e-4)


def test_a_change_that_only_the_real_weights_meet_is_refused(path):
    module = ebc("a", device="meta")
    on_values(lambda v: v.clamp(max=1e6))(module)
    weights = {"embedding_bags.t_a.weight": torch.full((ROWS, 8), 1e7)}
    with pytest.raises(recwire.InvalidError, match="feature 'a'"):
        recwire.export(module, path, weights=weights)


def test_a_nan_is_refused_by_its_own_row(path):
    module = EmbeddingBagCollection([EmbeddingBagConfig(5000, 4, "t")])
    module.embedding_bags["t"].weight.data[-1, 0] = torch.nan
    with pytest.raises(recwire.InvalidError, match="row 4999 holds NaN"):
        recwire.export(module, path)


def test_export_leaves_the_model_as_it_was(path):
    def count(module, *_):
        module.calls += 1
        torch.rand(1)

    def forward(model, batch):
        model.words(batch.values())
        return model.regroup([model.right(batch), model.left(batch)])

    model = Wired(
        forward,
        left=quantise(randomise(ebc("a", "b")), [DataType.INT8] * 2),
        right=ebc("c"),
        regroup=KTRegroupAsDict([["c", "b", "a"]], ["all"]),
        words=nn.Embedding(ROWS, 4, max_norm=0.1),
    )
    setattr(model.left, MODULE_ATTR_CACHE_FEATURES_ORDER, True)
    model.right.register_buffer("calls", torch.zeros(1))
    model.right.register_forward_hook(count)
    rows, random = model.words.weight.clone(), torch.get_rng_state()
    with torch.autocast("cpu"):
        recwire.export(model, path, sample=make_batch(), exclude=["words"])

    assert torch.equal(random, torch.get_rng_state())
    assert torch.equal(rows, model.words.weight)
    assert (model.right.calls, model.words.max_norm, model.right.training) == (0, 0.1, True)
    batch = make_batch("cba")
    assert_same_outputs(recwire.open(path)(batch), model(batch))


def test_a_quantised_module_keeps_its_column_order(path):
    modes = {"a": PoolingType.SUM, "b": PoolingType.MEAN, "c": PoolingType.SUM}
    tables = [EmbeddingBagConfig(ROWS, 8, name, pooling=mode) for name, mode in modes.items()]
    module = quantise(randomise(EmbeddingBagCollection(tables)), [DataType.INT8] * 3)
    recwire.export(module, path)
    outputs = recwire.open(path)(make_batch())
    assert outputs["pooled"].keys() == ["a", "c", "b"]
    assert_same_outputs(outputs, {"pooled": module(make_batch())})


def test_the_file_stores_the_probe_and_never_the_sample(path, ranker):
    recwire.export(ranker, path)
    assert recwire.open(path).describe()["sample"] == {"bags": 20, "ids": 45}

    module = ebc("a")
    recwire.export(module, path)
    plain = path.read_bytes()
    recwire.export(module, path, sample=make_batch())
    assert path.read_bytes() == plain


@pytest.mark.parametrize("route", ["sample", "probe", "meta"])
@pytest.mark.parametrize("n_arguments", [1, 2])
@pytest.mark.parametrize(
    ("change", "part"),
    [
        (shift, "ids"),
        (lambda b: (b.values().copy_(b.values() // 2), b)[1], "ids"),
        (lambda b: changed(b, values=b.values().clamp(max=ROWS - 2)), "ids"),
        (lambda b: changed(b, keys=b.keys()[::-1]), "(lengths|ids)"),
        (lambda b: changed(b, weights=2 * b.weights()), "weights"),
        (lambda b: changed(b, weights=b.weights().clamp(-100, 100)), "weights"),
        (lambda b: cut(b, 1), "lengths"),
        (cut, "lengths"),  # no bag of the sample is that long
    ],
)
def test_a_forward_that_changes_the_batch_is_refused(path, change, part, n_arguments, route):
    class WithDense(Wired):
        def forward(self, dense, batch):
            return self.dense(dense), self.part(change(batch))

    kind = WithDense if n_arguments == 2 else Wired
    parts = {"part": ebc("a", "b", is_weighted=True), "dense": nn.Linear(3, 1)}
    model = kind(lambda m, batch: m.part(change(batch)), **parts)
    options = {"sample": make_batch(weighted=True)} if route == "sample" else {}
    if route == "meta":
        options["weights"] = model.state_dict()
        model.to("meta")
    with pytest.raises(recwire.UnsupportedError, match=f"'part' gets other {part} .* 'a'.* alone"):
        recwire.export(model, path, **options)


@pytest.mark.parametrize("sample", [None, make_batch()])
def test_a_call_to_forward_itself_is_followed(path, sample):
    model = Wired(lambda m, batch: m.part.forward(batch), part=ebc("a"))
    recwire.export(model, path, sample=sample)
    assert "forward" not in vars(model.part)
    model.run = lambda m, batch: m.part.forward(shift(batch))
    with pytest.raises(recwire.UnsupportedError, match="other ids"):
        recwire.export(model, path, sample=sample)


def test_the_parts_of_a_model_that_takes_no_batch_are_followed(path):
    inner = Wired(lambda m, batch: m.part(shift(batch)), part=ebc("a"))
    with pytest.raises(recwire.UnsupportedError, match=r"'inner\.part' gets other ids"):
        recwire.export(Wired(lambda m, example: m.inner(example.sparse), inner=inner), path)


def test_the_probe_leaves_a_lazy_module_lazy(path):
    parts = {"part": ebc("a"), "dense": nn.LazyLinear(1)}
    recwire.export(Wired(lambda m, batch: m.dense(m.part(batch).values()), **parts), path)
    assert parts["dense"].has_uninitialized_params()


def test_the_probe_waits_for_no_other_rank(path):
    torch.distributed.init_process_group(
        "gloo", store=torch.distributed.HashStore(), rank=0, world_size=1
    )
    try:
        model = nn.parallel.DistributedDataParallel(
            Wired(lambda m, batch: m.part(shift(batch)), part=ebc("a"))
        )
        model._pre_forward = lambda *_: pytest.fail("DDP's forward ran")
        with pytest.raises(recwire.UnsupportedError, match="other ids"):
            recwire.export(model, path)
    finally:
        torch.distributed.destroy_process_group()


def test_a_renamed_feature_is_refused(path):
    model = Wired(lambda m, batch: m.part(changed(batch, keys=["a"])), part=ebc("a"))
    with pytest.raises(recwire.UnsupportedError, match="other keys for the feature 'a'"):
        recwire.export(model, path, sample=make_batch("z"))


def test_a_module_that_is_called_on_two_batches_is_refused(path):
    model = Wired(lambda m, one, two: (m.part(one), m.part(two)), part=ebc("a"))
    with pytest.raises(recwire.UnsupportedError, match="other bags of the feature 'a'"):
        recwire.export(model, path, sample=(make_batch(), make_batch(seed=1)))
    recwire.export(model, path, sample=(make_batch(), make_batch()))


def test_a_forward_that_cannot_run_on_a_batch_alone_asks_for_its_arguments(path):
    class Named(Wired):
        def forward(self, name, batch):
            return self.get_submodule(name)(batch)

    with pytest.raises(recwire.InvalidError, match="tuple of all its arguments"):
        recwire.export(Named(part=ebc("a")), path, sample=make_batch())


@dataclass
class Example:
    sparse: KeyedJaggedTensor


def test_a_sample_may_hold_its_ids_in_any_form(path):
    def build(ids, lengths):
        return KeyedJaggedTensor(["a", "b"], ids, lengths=lengths)

    batch, ones = make_batch("ab"), torch.ones(8, dtype=torch.int64)
    nested = {
        k: torch.nested.nested_tensor_from_jagged(j.values(), j.offsets())
        for k, j in batch.to_dict().items()
    }
    for sample, read in [
        (Example(batch), lambda example: example.sparse.permute([1, 0])),
        (TensorDict(nested, [4]), lambda given: given),
        ((batch.values(), batch.lengths()), build),
        (torch.arange(8).view(4, 2), lambda ids: build(ids.T.flatten(), ones)),
    ]:
        model = Wired(lambda m, *args, read=read: m.part(read(*args)), part=ebc("a", "b"))
        recwire.export(model, path, sample=sample)
        assert_same_outputs(recwire.open(path)(batch), {"part": model.part(batch)})

    model.run = lambda m, ids, lengths: m.part(build(ids * 7 % ROWS, lengths))
    with pytest.raises(recwire.UnsupportedError, match="other ids"):
        recwire.export(model, path, sample=(batch.values(), batch.lengths()))


@pytest.mark.parametrize("sample", [None, make_batch()])
def test_an_output_that_is_changed_in_place_before_a_regroup_is_refused(path, sample):
    def forward(model, batch):
        pooled = model.part(batch)
        pooled.values().mul_(2)
        return model.regroup([pooled])

    model = Wired(forward, part=ebc("a"), regroup=KTRegroupAsDict([["a"]], ["all"]))
    with pytest.raises(recwire.UnsupportedError, match=r"takes 'a'.*exclude=\['regroup'\]"):
        recwire.export(model, path, sample=sample)


def test_excluding_a_module_does_not_settle_what_feeds_a_regroup(path):
    parts = {"left": ebc("a"), "right": ebc("a"), "regroup": KTRegroupAsDict([["a"]], ["all"])}
    model = Wired(lambda m, batch: (m.regroup([m.left(batch)]), m.right(batch).values()), **parts)
    for source in (copy.deepcopy(model), to_program(model, path, is_saved=False)):
        with pytest.raises(recwire.InvalidError, match="inputs="):
            recwire.export(source, path, exclude=["left"])


@pytest.mark.parametrize("is_program", [False, True])
@pytest.mark.parametrize(
    "make_step", [id_map, lambda _: PositionWeightedModuleCollection({"a": 3})]
)
def test_a_step_before_a_module_cannot_be_excluded(path, make_step, is_program):
    part = ebc("a", is_weighted=True)
    model = Wired(lambda m, batch: m.part(batch).values(), part=part)
    model.step = make_step(part.embedding_bag_configs())
    source = to_program(model, path, is_saved=False) if is_program else model
    for exclude in ([], ["step"]):
        with pytest.raises(recwire.UnsupportedError, match="'step' changes") as refusal:
            recwire.export(source, path, exclude=exclude)
        assert "exclude" not in str(refusal.value)


def test_a_sample_shows_whether_an_excluded_step_feeds_a_module(path):
    step = PositionWeightedModuleCollection({"a": 3})
    model = Wired(lambda m, b: m.part(m.step(b)), part=ebc("a", is_weighted=True), step=step)
    options = {"exclude": ["step"], "sample": make_batch("a", weighted=True)}
    with pytest.raises(recwire.UnsupportedError, match="other weights"):
        recwire.export(model, path, **options)
    model.run = lambda m, batch: m.part(batch)
    recwire.export(model, path, **options)


def test_a_program_can_exclude_an_id_map_with_its_tables(path):
    inner = ebc("b")
    mapped = ManagedCollisionEmbeddingBagCollection(inner, id_map(inner.embedding_bag_configs()))
    model = Wired(lambda m, batch: m.part(batch).values(), part=ebc("a"), mapped=mapped)
    program = to_program(model, path, is_saved=False)
    recwire.export(program, path, exclude=["mapped"])
    assert recwire.open(path).output_names == ["part"]


@pytest.mark.parametrize(
    ("option", "value"), [("padding_idx", 1), ("max_norm", 9), ("mode", "max")]
)
def test_a_tables_settings_are_not_lost_in_a_program(option, value):
    module = ebc("a")
    setattr(module.embedding_bags["t_a"], option, value)
    with pytest.raises(recwire.UnsupportedError, match=option):
        encapsulate_ir_modules(module)
