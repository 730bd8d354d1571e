"""Jagged outputs, a choice of outputs, and batches given side by side."""

import numpy as np
import pytest
import recwire
from small_model import counting_rows, ebc

TABLES = {"words": (10, 2), "tags": (10, 3)}
BAGS = {"words": [[4, 0, 9], [], [1]], "tags": [[1, 2], [3], []], "item": [[0], [1, 2], []]}


def torch_table(kind, name, **fields):
    rows, dim = TABLES[name]
    return {
        "typename": f"torch.nn.modules.sparse.{kind}",
        "metadata_dict": {"num_embeddings": rows, "embedding_dim": dim, **fields},
    }


def batch(*keys, **parts):
    bags = [bag for key in keys for bag in BAGS[key]]
    values = [value for bag in bags for value in bag]
    return recwire.KeyedJaggedTensor(keys, values, lengths=np.int32(list(map(len, bags))), **parts)


@pytest.fixture
def model(tmp_path):
    modules = {
        "words": torch_table("Embedding", "words"),
        "tags": torch_table("EmbeddingBag", "tags", mode="sum"),
        "scored": ebc(("items", 10, 1, "item"), is_weighted=True),
    }
    weights = {f"{name}.weight": counting_rows(*shape) for name, shape in TABLES.items()}
    weights["scored.embedding_bags.items.weight"] = counting_rows(10, 1)
    recwire.export({"modules": modules}, tmp_path / "m.rwm", weights=weights)
    with recwire.open(tmp_path / "m.rwm", bad_ids="skip") as model:
        yield model


@pytest.fixture
def words(model):
    return model(batch("words"), outputs=["words"])["words"]


def first_column(array):
    return np.from_dlpack(array)[..., 0].tolist()


def test_a_sequence_has_rows_lengths_and_offsets(words):
    assert first_column(words.values()) == [5, 1, 10, 2]
    assert words.lengths().dtype == words.offsets().dtype == "int64"
    assert list(memoryview(words.lengths())) == [3, 0, 1]
    assert list(memoryview(words.offsets())) == [0, 3, 3, 4]


def test_padding_cuts_or_fills_the_end_of_each_bag(words):
    assert first_column(words.to_padded_dense()) == [[5, 1, 10], [0, 0, 0], [2, 0, 0]]
    padded = words.to_padded_dense(2, padding_value=-1)
    expected = [[[5, 5], [1, 1]], [[-1, -1], [-1, -1]], [[2, 2], [-1, -1]]]
    assert np.asarray(padded).tolist() == expected
    assert words.to_padded_dense(0).shape == (3, 0, 2)

    class Copier:
        __dlpack_device__ = padded.__dlpack_device__

        def __dlpack__(self, **_):
            return padded.__dlpack__(copy=True)

    assert np.from_dlpack(Copier()).tolist() == expected


def test_padding_refuses_what_it_cannot_do(words):
    with pytest.raises(ValueError, match="cannot be -1"):
        words.to_padded_dense(-1)
    with pytest.raises(MemoryError):
        words.to_padded_dense(2**62)
    with pytest.raises(ValueError, match="3 dimensions"):
        recwire.KeyedTensor(["a"], [2], words.to_padded_dense())
    memoryview(words.lengths())[0] = 99
    with pytest.raises(ValueError, match="no longer add up"):
        words.to_padded_dense()


def test_a_sequence_fills_the_callers_matrix(model):
    wide = np.zeros((4, 5), np.float32)
    given = batch("tags", "words")
    words = model(given, out={"words": wide[:, 1:3]}, outputs=["words"])["words"]
    np.asarray(given.lengths())[:] = 0  # as a caller refills it for the next call
    assert wide[:, 1].tolist() == [5, 1, 10, 2]
    assert first_column(words.to_padded_dense(2)) == [[5, 1], [0, 0], [2, 0]]
    with pytest.raises(recwire.ShapeError, match=r"must be \w+ \[4, 2\]"):
        model(batch("words"), out={"words": wide[:3, :2]}, outputs=["words"])


def test_outputs_come_in_the_order_asked_for(model):
    for names in (["tags", "words"], ["words", "tags"]):
        assert list(model(batch("words", "tags"), outputs=names)) == names
    with pytest.raises(recwire.NotFoundError, match="no output 'word'"):
        model(batch("words"), outputs=["word"])
    with pytest.raises(TypeError, match="not the one string"):
        model(batch("words"), outputs="words")


def test_counts_outlive_the_contexts_that_are_let_go(model, monkeypatch):
    monkeypatch.setattr(recwire._runner, "_MAX_KEPT_CHOICES", 2)
    bad = recwire.KeyedJaggedTensor(["words", "tags"], [10, 10], lengths=[1, 1])
    for names in (["words"], ["tags"], ["words", "tags"], ["words"], ["words"]):
        model(bad, outputs=names)
        assert len(model._open.idle) <= 2
    assert model.n_bad_ids == 6


def test_two_batches_side_by_side(model):
    outputs = model(batch("words", "tags"), batch("item", weights=[2, 0.5, 10]))
    assert first_column(outputs["scored"]) == [2, 31, 0]
    assert first_column(outputs["tags"]) == [5, 4, 0]
    assert first_column(outputs["words"].values()) == [5, 1, 10, 2]

    with pytest.raises(recwire.InvalidError, match="key 'tags' twice"):
        model(batch("words", "tags"), batch("tags"))
    with pytest.raises(recwire.InvalidError, match="whether the feature 'tags' is weighted"):
        model(batch("words"), batch("item", "tags", weights=[1, 1, 1, 1, 1, 2]))
