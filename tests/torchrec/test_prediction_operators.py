"""Each form of an FBGEMM operator equals the operator, eagerly and in an exported graph."""

import pytest
import torch
from live import Wired, ebc, make_batch
from predictions import assert_predicts, export_and_open
from recwire.onnx._fbgemm import _FORMS, PlainOperators
from torchrec import KeyedJaggedTensor

pytestmark = pytest.mark.usefixtures("operator")
fbgemm = torch.ops.fbgemm


def call_all(batch):
    """On a weighted batch of three keys."""
    values, lengths, offsets = batch.values(), batch.lengths(), batch.offsets()
    weights, size = batch.weights(), batch.stride()
    rows, matrix = weights[:, None] * torch.arange(3), lengths.view(3, size)
    order, columns = torch.tensor([2, 0, 2], dtype=torch.int32), matrix.T.float().contiguous()
    padded = fbgemm.jagged_to_padded_dense(rows, [offsets], [2], -1.0)
    widths, swap = torch.tensor([0, 1, 3]), torch.tensor([1, 0])
    inverse = (torch.tensor([0, 2, 3]), swap)
    keys, groups = ([["x", "y"]], [[1, 2]]), [["y"], ["y", "x"]]
    regrouping = fbgemm.kt_regroup_arguments(columns, *keys, groups)
    return [
        fbgemm.asynchronous_complete_cumsum(matrix),
        fbgemm.asynchronous_exclusive_cumsum(lengths),
        fbgemm.asynchronous_inclusive_cumsum(lengths.int()),
        padded,
        fbgemm.dense_to_jagged(padded, [offsets])[0],
        fbgemm.jagged_1d_to_dense(values, offsets, 3, 7),
        fbgemm.jagged_2d_to_dense(values=rows, offsets=offsets, max_sequence_length=5),
        fbgemm.lengths_range(lengths),
        fbgemm.offsets_range(offsets[:-1], values.shape[0]),
        *fbgemm.permute_1D_sparse_data(order, lengths, values, weights),
        *fbgemm.permute_2D_sparse_data(order, matrix, values, weights),
        *fbgemm.permute_2D_sparse_data_input1D(order, lengths, values, size)[:2],
        fbgemm.permute_pooled_embs(columns, widths, swap, *inverse),
        fbgemm.permute_pooled_embs_auto_grad(columns, widths, swap, *inverse),
        *fbgemm.permute_multi_embedding([columns], *regrouping),
        *fbgemm.regroup_keyed_tensor([columns], *keys, groups),
        fbgemm.segment_sum_csr(1, offsets[1:-1].int(), weights),
        torch.repeat_interleave(lengths),
        columns.T.flatten().repeat_interleave(lengths, dim=0),
    ]


def draw_batch(seed):
    generator = torch.Generator().manual_seed(seed)
    lengths = torch.randint(seed % 5 + 1, (3 * (seed % 7 + 1),), generator=generator)
    values = torch.randint(9, (int(lengths.sum()),), generator=generator)
    return KeyedJaggedTensor(
        list("abc"), values, torch.rand(len(values), generator=generator), lengths
    )


@pytest.mark.parametrize("seed", range(1, 60))
def test_a_form_equals_its_operator(seed):
    with PlainOperators():
        ours = call_all(draw_batch(seed))
    torch.testing.assert_close(ours, call_all(draw_batch(seed)))


def test_every_form_is_tried():
    assert set(_FORMS) <= set(call_all.__code__.co_names)


def test_every_form_exports(tmp_path):
    model = Wired(lambda m, batch: [m.tables(batch), *call_all(batch)], tables=ebc("a"))
    predict = export_and_open(model, tmp_path, make_batch("abc", weighted=True))
    assert_predicts(predict, model, [(draw_batch(seed),) for seed in range(1, 12)])
