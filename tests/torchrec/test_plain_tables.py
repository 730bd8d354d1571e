"""Exporting nn.Embedding and nn.EmbeddingBag, whose feature is named by the module's path."""

import pytest
import recwire
import torch
from live import ROWS, Wired, assert_same_outputs, ebc, ec, make_batch
from torch import nn
from torchrec import KeyedJaggedTensor

IDS = torch.tensor([3, 0, 7, 7, ROWS - 1, 5, 7])
OFFSETS = torch.tensor([0, 2, 2, 4, 7])
WEIGHTS = torch.linspace(-1, 2, len(IDS))
MATRIX = torch.tensor([[3, 0, 9], [7, 7, 12]])


@pytest.fixture(autouse=True)
def _seed():
    torch.manual_seed(0)


def as_batch(feature, weights=None):
    return KeyedJaggedTensor([feature], IDS, weights, offsets=OFFSETS)


@pytest.mark.parametrize("mode", ["sum", "mean", "max"])
@pytest.mark.parametrize("padding_idx", [None, 0, 7, -1])
@pytest.mark.parametrize("route", ["alone", "sample", "meta"])
def test_a_bag_equals_pytorchs(path, mode, padding_idx, route):
    def make(device=None):
        options = {"mode": mode, "padding_idx": padding_idx, "device": device}
        return Wired(lambda m, *args: m.tags(*args), tags=nn.EmbeddingBag(1000, 6, **options))

    model = make()
    nn.init.normal_(model.tags.weight)  # the padding row too
    if route == "meta":
        recwire.export(make("meta"), path, weights=model.state_dict())
    else:
        recwire.export(model, path, sample=(IDS, OFFSETS[:-1]) if route == "sample" else None)
    assert_same_outputs(recwire.open(path)(as_batch("tags")), {"tags": model(IDS, OFFSETS[:-1])})


@pytest.mark.parametrize(
    ("include_last_offset", "sample"),
    [
        (False, (IDS, OFFSETS[:-1], WEIGHTS)),
        (True, {"input": IDS.int(), "per_sample_weights": WEIGHTS, "offsets": OFFSETS.int()}),
        (False, (MATRIX, None, MATRIX / 4)),
        (False, as_batch("input", WEIGHTS)),
    ],
)
def test_a_sample_shows_per_sample_weights(path, include_last_offset, sample):
    bag = nn.EmbeddingBag(ROWS, 4, mode="sum", include_last_offset=include_last_offset)
    recwire.export(bag, path, sample=sample)
    expected = bag(IDS, OFFSETS if include_last_offset else OFFSETS[:-1], WEIGHTS)
    assert_same_outputs(recwire.open(path)(as_batch("input", WEIGHTS)), {"pooled": expected})


def test_weights_are_dropped_only_if_a_sample_shows_that(path):
    bag = nn.EmbeddingBag(ROWS, 4, mode="sum")
    recwire.export(Wired(tags=bag, scored=ebc("a", is_weighted=True)), path)
    with pytest.raises(recwire.InvalidError, match="whether the feature 'tags' is weighted"):
        recwire.open(path)(as_batch("tags", WEIGHTS), outputs=["tags"])

    recwire.export(bag, path, sample=MATRIX)
    outputs = recwire.open(path)(as_batch("input", WEIGHTS))
    assert_same_outputs(outputs, {"pooled": bag(IDS, OFFSETS[:-1])})


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
@pytest.mark.parametrize(
    "sample", [None, IDS, MATRIX, torch.nested.nested_tensor_from_jagged(IDS, OFFSETS)]
)
def test_an_embedding_gives_a_row_for_each_id(path, dtype, sample):
    model = Wired(lambda m, ids: m.words(ids), words=nn.Embedding(ROWS, 5, 7, dtype=dtype))
    nn.init.normal_(model.words.weight)
    recwire.export(model, path, sample=sample)
    output = recwire.open(path)(as_batch("words"))["words"]
    assert torch.equal(torch.from_dlpack(output.values()), model(IDS).float())
    assert torch.equal(torch.from_dlpack(output.lengths()), OFFSETS.diff())


def test_tables_may_take_columns_a_batchs_feature_or_several_calls(path):
    def forward(model, pairs, history, batch):
        users, items = model.users(pairs[:, 0]), model.items(pairs[:, 1])
        return users, items, model.items(history), model.words(batch["a"].values())

    tables = {name: nn.Embedding(ROWS, 4) for name in ("users", "items", "words")}
    recwire.export(Wired(forward, **tables), path, sample=(MATRIX, IDS, make_batch()))
    for name, table in tables.items():
        outputs = recwire.open(path)(as_batch(name), outputs=[name])
        assert_same_outputs(outputs, {name: table(IDS)})


@pytest.mark.parametrize("exclude", ["positions", nn.Embedding])
def test_a_table_of_positions_is_left_to_the_dense_layers(path, exclude):
    def forward(model, batch):
        rows = model.ec(batch)["a"].to_padded_dense(6)
        return rows + model.positions(torch.arange(6))

    model = Wired(forward, ec=ec("a"), positions=nn.Embedding(6, 8))
    with pytest.raises(recwire.UnsupportedError, match=r"dense.*exclude=\['positions'\]"):
        recwire.export(model, path, sample=make_batch())
    recwire.export(model, path, sample=make_batch(), exclude=exclude)
    assert recwire.open(path).output_names == ["ec.a"]


@pytest.mark.parametrize(
    ("arguments", "part"),
    [
        (lambda ids, starts, weights: ((ids + 1) % ROWS, starts, weights), "ids"),
        (lambda ids, starts, weights: (ids, starts // 2, weights), "lengths"),
        (lambda ids, starts, weights: (ids, starts, weights.exp()), "weights"),
    ],
)
def test_a_forward_that_changes_the_arguments_is_refused(path, arguments, part):
    model = Wired(lambda m, *a: m.tags(*arguments(*a)), tags=nn.EmbeddingBag(ROWS, 4, mode="sum"))
    with pytest.raises(recwire.UnsupportedError, match=f"'tags' gets other {part}"):
        recwire.export(model, path, sample=(IDS, OFFSETS[:-1], WEIGHTS))


class Scaled(nn.Embedding):
    def forward(self, ids):
        return super().forward(ids) * self.embedding_dim**0.5


class Masked(nn.Embedding):
    def forward(self, ids):
        return super().forward(ids) * (ids != self.padding_idx)[..., None]


@pytest.mark.parametrize("kind", [Scaled, Masked])
def test_a_subclass_that_changes_rows_is_refused(path, kind):
    table = kind(100_000, 4, padding_idx=4321)
    nn.init.normal_(table.weight)
    with pytest.raises(recwire.InvalidError, match="does not do what its config says"):
        recwire.export(table, path)


@pytest.mark.parametrize("kind", [nn.Embedding, nn.EmbeddingBag])
def test_max_norm_is_refused_unless_it_changes_nothing(path, kind):
    table = kind(1000, 16, max_norm=1.0)
    before = table.weight.clone()
    with pytest.raises(recwire.UnsupportedError, match=r"max_norm=1\.0 and longer rows"):
        recwire.export(table, path)
    assert torch.equal(table.weight, before)

    table(torch.arange(1000)[:, None])
    recwire.export(table, path)
    assert table.max_norm == 1.0
    (output,) = recwire.open(path)(as_batch("input")).values()
    expected = table(IDS) if kind is nn.Embedding else table(IDS, OFFSETS[:-1])
    torch.testing.assert_close(torch.from_dlpack(output.values()), expected)

    with pytest.raises(recwire.UnsupportedError, match="only in its own weights"):
        recwire.export(table, path, weights={"weight": before})


@pytest.mark.parametrize("pick", [lambda ids: ids, lambda ids: ids[:, 1]])
def test_a_change_that_spares_the_samples_ids_is_refused(path, pick):
    model = Wired(lambda m, x: m.words(pick(x["ids"]).clamp(max=15)), words=nn.Embedding(ROWS, 4))
    with pytest.raises(recwire.UnsupportedError, match="probe batch, 'words' gets other ids"):
        recwire.export(model, path, sample=({"ids": MATRIX},))


def test_ids_that_equal_their_offsets_are_no_change(path):
    bag = nn.EmbeddingBag(ROWS, 4)
    recwire.export(bag, path, sample=(torch.arange(3), torch.arange(3)))
    assert_same_outputs(recwire.open(path)(as_batch("input")), {"pooled": bag(IDS, OFFSETS[:-1])})


@pytest.mark.parametrize(
    ("sample", "pick"),
    [
        (torch.tensor(3), lambda one: one),
        (torch.arange(12).view(2, 3, 2), lambda events: events[:, :, 1]),
        (IDS.numpy(), torch.as_tensor),
    ],
)
def test_ids_may_be_a_scalar_a_field_of_events_or_an_array(path, sample, pick):
    model = Wired(lambda m, given: m.words(pick(given)), words=nn.Embedding(ROWS, 4))
    recwire.export(model, path, sample=sample)
    assert_same_outputs(recwire.open(path)(as_batch("words")), {"words": model.words(IDS)})

    model.run = lambda m, given: m.words(pick(given) + 1)
    with pytest.raises(recwire.UnsupportedError, match="other ids"):
        recwire.export(model, path, sample=sample)
