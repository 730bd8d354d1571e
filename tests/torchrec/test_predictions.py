"""A folder from recwire.onnx.export predicts what its live model does."""

import pytest
import recwire.onnx
import torch
from live import ROWS, Ranker, Wired, changed, ebc, ec, id_map, make_batch, randomise
from predictions import assert_predicts, export_and_open
from test_public_models import DIM, MODELS
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence
from torchrec import KeyedJaggedTensor, KeyedTensor
from torchrec.inference.modules import quantize_inference_model
from torchrec.modules.feature_processor import PositionWeightedProcessor
from torchrec.modules.mc_embedding_modules import ManagedCollisionEmbeddingBagCollection

pytestmark = pytest.mark.usefixtures("operator")

SHAPES = [(1, 1), (5, 2), (33, 3)]  # a batch size, and a seed


def batches(keys="abcde", **options):
    return [(make_batch(keys, size, seed, **options),) for size, seed in SHAPES]


def randomise_tables(model):
    for module in model.modules():
        if isinstance(module, nn.Embedding | nn.EmbeddingBag):
            randomise(module)
    return model


@pytest.mark.parametrize("kind", MODELS, ids=lambda kind: f"{kind.__module__}.{kind.__name__}")
def test_a_public_model_needs_no_glue(tmp_path, kind):
    make, make_arguments = MODELS[kind]
    torch.manual_seed(0)
    model = randomise_tables(make(kind))
    predict = export_and_open(model, tmp_path, make_arguments(0))
    assert_predicts(predict, model, [make_arguments(1), make_arguments(2)])


class Attention(nn.Module):
    """A candidate from a plain table attends to a history of any length."""

    def __init__(self):
        super().__init__()
        self.history, self.items = ec("a", dim=DIM), nn.Embedding(ROWS, DIM, padding_idx=0)
        self.attention = nn.MultiheadAttention(DIM, 2, batch_first=True)

    def forward(self, batch, candidates):
        seen = self.history(batch)["a"]
        padded = seen.to_padded_dense()
        is_padding = torch.arange(padded.shape[1]) >= seen.lengths()[:, None]
        query = self.items(candidates)
        attended, _ = self.attention(query, padded, padded, key_padding_mask=is_padding)
        return (attended * query).sum(2)


def test_attention_over_a_history_beside_a_plain_table(tmp_path):
    model = randomise(Attention())
    calls = [
        (make_batch("ab", size, seed), torch.arange(size * n).view(size, n) % ROWS)
        for (size, seed), n in zip(SHAPES, (4, 2, 7), strict=True)
    ]
    assert_predicts(export_and_open(model, tmp_path, calls[0]), model, calls)


def test_recurrences_take_sequences_of_any_length(tmp_path):
    def forward(m, ids, lengths):
        rows = m.items(ids)
        packed = pack_padded_sequence(rows, lengths, batch_first=True, enforce_sorted=False)
        steps, last = m.lstm(packed, (rows[:, 0].repeat(4, 1, 1),) * 2)
        whole, _ = pad_packed_sequence(steps, True, -1.0, total_length=ids.shape[1])
        return m.gru(rows), pad_packed_sequence(steps), whole, last

    model = Wired(
        forward,
        items=nn.Embedding(ROWS, 4),
        gru=nn.GRU(4, 3, bias=False, batch_first=True),
        lstm=nn.LSTM(4, 4, num_layers=2, bidirectional=True),
    )
    calls = [
        (torch.arange(size * n).view(size, n) % ROWS, torch.arange(size) % (n - 1) + 1)
        for size, n in [(3, 4), (1, 2), (9, 7)]
    ]
    predict = export_and_open(randomise(model), tmp_path, calls[0])
    assert_predicts(predict, model, calls)
    with pytest.raises(recwire.InvalidError, match="packed length"):
        predict([[1, 2]], [3])


def test_a_model_that_torchrec_quantised(tmp_path):
    model = randomise(Wired(lambda m, batch: m.tables(batch), tables=ebc("a", "b", dim=16)))
    model = quantize_inference_model(model)
    assert_predicts(export_and_open(model, tmp_path, make_batch()), model, batches())


def test_raw_ids_are_mapped(tmp_path):
    tables = ebc("a")
    managed = ManagedCollisionEmbeddingBagCollection(tables, id_map(tables.embedding_bag_configs()))
    model = Wired(
        lambda m, batch: m.head(m.managed(batch)[0].values()), managed=managed, head=nn.Linear(8, 1)
    )
    calls = [(changed(b, values=(b.values() - 5) * 10**17),) for (b,) in batches("a")]
    for _ in range(3):
        model(*calls[1])  # training fills the map
    randomise_tables(model)
    assert_predicts(export_and_open(model, tmp_path, calls[1]), model, calls)


def test_position_weights_and_a_regroup(tmp_path):
    model = randomise(Ranker())
    assert_predicts(export_and_open(model, tmp_path, make_batch()), model, batches())


def truncated(batch, most=2):
    jagged = batch["a"]
    lengths = jagged.lengths().clamp(max=most)
    padded = jagged.to_padded_dense(most)
    return KeyedJaggedTensor(["a"], padded[torch.arange(most) < lengths[:, None]], lengths=lengths)


def unpadded(batch):
    lengths = batch["a"].lengths().clamp(max=2)
    offsets = torch.ops.fbgemm.asynchronous_complete_cumsum(lengths)
    values, _ = torch.ops.fbgemm.dense_to_jagged(
        batch["a"].to_padded_dense(2)[..., None], [offsets]
    )
    return KeyedJaggedTensor(["a"], values[:, 0], offsets=offsets)


CHANGES = {
    "hashed": lambda b: changed(b, values=(b.values() * -7919 + 13) % ROWS),
    "clamped": lambda b: changed(b, values=b.values().clamp(3, 9)),
    "renamed": lambda b: changed(b, keys=list("badce")),
    "permuted": lambda b: changed(b.permute([4, 1, 1]), keys=["x", "y", "a"]),
    "split": lambda b: changed(b.split([2, 1, 2])[1], keys=["a"]),
    "rebuilt": lambda b: KeyedJaggedTensor.from_jt_dict({"a": b.to_dict()["c"]}),
    "truncated": truncated,
    "unpadded": unpadded,
}


@pytest.mark.parametrize("change", CHANGES)
def test_what_forward_does_to_ids_lands_in_the_graph(tmp_path, change):
    model = randomise(Wired(lambda m, batch: m.tables(CHANGES[change](batch)), tables=ebc("a")))
    assert_predicts(export_and_open(model, tmp_path, make_batch()), model, batches())


def test_lengths_are_not_baked_in(tmp_path):
    def forward(m, batch):
        counts = batch["b"].lengths()[:, None] + batch.length_per_key()[0]
        return m.tables(batch).values() / counts, batch.stride() * batch.offsets()

    model = randomise(Wired(forward, tables=ebc("a")))
    assert_predicts(export_and_open(model, tmp_path, make_batch()), model, batches())


class HashedTable(nn.Embedding):
    def forward(self, ids):
        return 3 * super().forward(ids % self.num_embeddings)


def test_hooks_and_subclasses_land_in_the_graph(tmp_path):
    model = Wired(
        lambda m, batch: (m.tables(batch), m.hashed(batch.values() * 1000003)),
        tables=ebc("a"),
        hashed=HashedTable(7, 4),
    )
    model.tables.register_forward_pre_hook(lambda _, args: CHANGES["hashed"](*args))
    assert_predicts(export_and_open(randomise(model), tmp_path, make_batch()), model, batches())
    assert type(model.hashed) is HashedTable
    assert set(recwire.open(tmp_path / "sparse.rwm").config["modules"]) == {"tables", "hashed"}


def test_a_processor_weights_its_batch_in_the_graph(tmp_path):
    def forward(m, batch):
        return KeyedTensor.regroup([m.tables(m.positions(batch))], [["b"], ["a"]])

    positions = PositionWeightedProcessor({"a": 3, "b": 4})
    model = randomise(Wired(forward, tables=ebc("a", "b", is_weighted=True), positions=positions))
    assert_predicts(export_and_open(model, tmp_path, make_batch("ab")), model, batches("ab"))


def test_two_batches_of_which_one_is_weighted(tmp_path):
    model = Wired(
        lambda m, plain, weighted: m.plain(plain).values() * m.weighted(weighted).values(),
        plain=ebc("a"),
        weighted=ebc("a", is_weighted=True),
    )
    calls = [(make_batch("a", n, s), make_batch("ab", n, s + 9, weighted=True)) for n, s in SHAPES]
    assert_predicts(export_and_open(randomise(model), tmp_path, calls[1]), model, calls)


@pytest.mark.parametrize("include_last_offset", [False, True])
def test_plain_bags_take_offsets_matrices_and_weights(tmp_path, include_last_offset):
    def forward(m, ids, offsets, weights, matrix):
        return (
            m.sums(ids, offsets, weights) + m.sums(matrix) + m.means(matrix) + m.most(ids, offsets)
        )

    bags = {
        name: nn.EmbeddingBag(
            ROWS, 4, mode=mode, padding_idx=2, include_last_offset=include_last_offset
        )
        for name, mode in {"sums": "sum", "means": "mean", "most": "max"}.items()
    }
    calls = [
        (
            b.values(),
            b.offsets()[: None if include_last_offset else -1],
            b.weights(),
            b.values()[: b.stride(), None] // torch.arange(1, 4),
        )
        for (b,) in batches("a", weighted=True)
    ]
    model = randomise(Wired(forward, **bags))
    assert_predicts(export_and_open(model, tmp_path, calls[1]), model, calls)


def test_a_table_that_also_scores_its_items(tmp_path):
    model = Wired(
        lambda m, ids: m.items(ids).mean(1) @ m.items.weight.T, items=nn.Embedding(ROWS, 4)
    )
    calls = [(torch.arange(size * n).view(size, n) % ROWS,) for size, n in SHAPES]
    assert_predicts(export_and_open(randomise(model), tmp_path, calls[1]), model, calls)


def test_quantised_tables_report_the_error_in_the_predictions(tmp_path):
    model = randomise(
        Wired(lambda m, b: m.head(m.tables(b).values()), tables=ebc("a"), head=nn.Linear(8, 2))
    )
    report = recwire.onnx.export(model, tmp_path, make_batch(), "int4")
    errors = (
        torch.from_numpy(recwire.onnx.open(tmp_path)(make_batch())) - model(make_batch())
    ).abs()
    (output,) = report.outputs
    assert [table.dtype for table in report.tables] == ["int4"]
    assert output.largest_error == pytest.approx(errors.max().item(), abs=1e-5)
    assert output.mean_error == pytest.approx(errors.mean().item(), abs=1e-5)
    assert 0.01 < output.largest_error < 2
