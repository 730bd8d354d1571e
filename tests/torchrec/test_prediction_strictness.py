"""A graph equals its model on batches unlike the sample, and fails where the model does."""

import pytest
import recwire.onnx
import torch
from live import ROWS, Wired, ebc, make_batch, randomise
from predictions import assert_close, assert_predicts, export_and_open
from torch import nn
from torch.nn import functional
from torchrec import JaggedTensor, KeyedTensor

pytestmark = pytest.mark.usefixtures("operator")

IDS = torch.tensor([3, 1, 4, 7])


def wire(forward, **modules):
    return randomise(Wired(forward, rows=nn.Embedding(ROWS, 4), **modules))


def test_integers_are_exact(tmp_path):
    def forward(m, ids):
        others, primes = ids.roll(1), torch.tensor([6364136223846793005, 1000003])
        return [
            m.rows((ids * primes[0] ^ ids >> 33 ^ ids << 13) % ROWS),
            ids >> others % 64,
            ids // -7,
            ids + (len(ids) - 200) // 7,
            torch.div(ids, 7, rounding_mode="floor"),
            ids.clone().div_(others % 5 - 9, rounding_mode="trunc"),
            (ids[:, None] * primes).sum(1),
        ]

    model = wire(forward)
    ids = torch.randint(-(2**63), 2**63 - 1, (99,), generator=torch.Generator().manual_seed(0))
    predict = export_and_open(model, tmp_path, IDS)
    for some in (ids, ids >> 30):
        torch.testing.assert_close(list(map(torch.tensor, predict(some))), model(some))


def assert_positive(_, ids):
    torch._assert_async((ids >= 0).all(), "no id is negative")
    return ids


def check_positive(_, ids):
    torch._check(ids.min().item() >= 0)
    return ids


FAILING = {
    r"outside 'kept\.weight'": lambda m, ids: m.kept(ids),
    "outside a table": lambda m, ids: functional.embedding(ids, 2 * m.kept.weight),
    "index_select": lambda m, ids: m.kept.weight.index_select(0, ids),
    "scatter_": lambda _, ids: torch.zeros(ROWS).scatter_(0, index=ids, value=1.0),
    "index_add": lambda _, ids: torch.zeros(ROWS).index_add(0, ids, ids.float()),
    "one_hot": lambda _, ids: functional.one_hot(ids, ROWS),
    "failed: no id is negative$": assert_positive,
    "failed$": check_positive,
}


def test_what_the_model_refuses_is_an_error(tmp_path):
    def forward(m, *all_ids):
        steps = zip(FAILING.values(), all_ids, strict=True)
        return m.rows(all_ids[0].abs()), *(step(m, ids) for step, ids in steps)

    model = wire(forward, kept=nn.Embedding(ROWS, 4))
    predict = export_and_open(model, tmp_path, (IDS,) * len(FAILING), exclude=["kept"])
    for message in FAILING:
        arguments = [-IDS if other == message else IDS for other in FAILING]
        with pytest.raises((IndexError, RuntimeError)):
            model(*arguments)
        with pytest.raises(recwire.Error, match=message):
            predict(*arguments)


def test_a_product_that_would_be_rounded_is_an_error(tmp_path):
    model = wire(lambda m, x, y, z: m.rows((x.prod() + 3**y + z**5) % ROWS))
    predict = export_and_open(model, tmp_path, (IDS,) * 3)
    for place, large in enumerate([[3**20, 3**19], [39, 1], [3**7, 1]]):
        with pytest.raises(recwire.InvalidError, match="product or a power"):
            predict(*(large if other == place else [1, 1] for other in range(3)))


@torch.no_grad()
def test_indices_may_repeat(tmp_path):
    def forward(m, ids):
        rows, places, zeros = m.rows(ids).round(), ids[:, None].expand(-1, 4), torch.zeros(ROWS, 4)
        return [
            zeros.index_add(0, ids, rows, alpha=2),
            zeros.index_put((ids,), rows, accumulate=True),
            (zeros + 1).scatter_reduce(0, places, rows, "mean"),
            (zeros + 1).scatter_reduce_(0, places, rows, "mean", include_self=False),
        ]

    model, ids = wire(forward), torch.arange(200_000) % 2
    recwire.onnx.export(model, tmp_path, IDS)
    assert_close(recwire.onnx.open(tmp_path, threads=4)(ids), model(ids))
    assert b"ScatterND" not in (tmp_path / "model.onnx").read_bytes()  # its race is rare


def test_a_query_may_have_every_key_masked(tmp_path):
    def forward(m, ids):
        rows, causal = m.rows(ids), nn.Transformer.generate_square_subsequent_mask(ids.shape[1])
        padding = torch.zeros(ids.shape).masked_fill(ids == 0, -torch.inf)
        return [
            functional.scaled_dot_product_attention(*[rows[:, None]] * 3, (ids > 0)[:, None, None]),
            m.encoder(rows, causal, padding),
        ]

    layer = nn.TransformerEncoderLayer(4, 1, 4, batch_first=True)
    model = wire(forward, encoder=nn.TransformerEncoder(layer, 1, enable_nested_tensor=False))
    ids = torch.tensor([[0, 0, 0], [0, 5, 6]])
    assert_close(export_and_open(model, tmp_path, IDS.view(2, 2))(ids), model.eval()(ids))


def test_ties_may_be_ranked_either_way(tmp_path):
    model = wire(lambda m, ids: (m.rows(ids) @ m.rows.weight.T).relu().topk(15))
    scores, items = export_and_open(model, tmp_path, IDS)(IDS)
    every = (model.rows(IDS) @ model.rows.weight.T).relu().detach()
    assert_close([scores, scores], [every.topk(15).values, every.gather(1, torch.tensor(items))])


def test_half_tables_round_a_float_output(tmp_path):
    model = randomise(Wired(lambda m, b: m.tables(b).values().float(), tables=ebc("a").half()))
    (output,) = recwire.onnx.export(model, tmp_path, make_batch()).outputs
    assert output.largest_error < 0.01


def test_jagged_and_keyed_arguments_are_checked(tmp_path):
    def make(lengths, keys):
        jagged = JaggedTensor(IDS, lengths=torch.tensor(lengths))
        return jagged, KeyedTensor(keys, [1, 1], torch.arange(4.0).view(2, 2))

    model = wire(lambda m, ids, dense: m.rows(ids.to_padded_dense(3)).sum(1) * dense["x"])
    predict = export_and_open(model, tmp_path, make([1, 3], ["x", "y"]))
    assert_predicts(predict, model, [make([4, 0], ["x", "y"])])
    for lengths, keys in [([2, 3], ["x", "y"]), ([5, -1], ["x", "y"]), ([1, 3], ["y", "x"])]:
        with pytest.raises(recwire.ShapeError, match="must"):
            predict(*make(lengths, keys))


class Counting(nn.Embedding):
    n_calls = 0

    def forward(self, ids):
        self.n_calls += 1
        return self.n_calls * super().forward(ids)


def test_state_between_calls_is_refused(tmp_path):
    with pytest.raises(recwire.InvalidError, match="state"):
        recwire.onnx.export(Counting(ROWS, 4), tmp_path, IDS)


class Annealed(nn.Embedding):
    temperature = 2

    def train(self, mode=True):
        self.temperature = 2 if mode else 1
        return super().train(mode)

    def forward(self, ids):
        return super().forward(ids) / self.temperature


def test_a_model_with_its_own_eval_must_be_in_eval_mode(tmp_path):
    model = Annealed(ROWS, 4)
    with pytest.raises(recwire.InvalidError, match=r"model\.eval\(\)"):
        recwire.onnx.export(model, tmp_path, IDS)
    assert_predicts(export_and_open(model.eval(), tmp_path, IDS), model, [(IDS,)])
