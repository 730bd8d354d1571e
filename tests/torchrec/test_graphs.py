"""A program is exported only if its graph gives each module the program's own inputs."""

import pytest
import recwire
import torch
from live import (
    ROWS,
    Wired,
    assert_same_outputs,
    changed,
    ebc,
    ec,
    make_batch,
    randomise,
    scaled,
    shift,
    to_program,
)
from torch import nn
from torchrec import KeyedJaggedTensor, KeyedTensor
from torchrec.modules.regroup import KTRegroupAsDict

MATRIX = torch.tensor([[3, 0, 9], [7, 7, 1]])
ID_CHANGES = {
    "floor_divide": lambda m, ids: ids // 2,
    "index": lambda m, ids: m.vocabulary[ids],
    "bucketize": lambda m, ids: torch.bucketize(ids, m.vocabulary.flip(0)),
    "flip": lambda m, ids: ids.flip(0),
    "arange": lambda m, ids: torch.arange(ids.numel()).view(ids.shape),
    "stored tensor 'vocabulary'": lambda m, ids: m.vocabulary[: ids.numel()].view(ids.shape),
    "add": lambda m, ids: torch.cat([ids[:1], ids[1:] + 1]),
}


def flipped(tensor):
    return KeyedTensor(tensor.keys(), tensor.length_per_key(), tensor.values().flip(1))


@pytest.mark.parametrize("is_saved", [False, True])
def test_a_program_omits_no_table(path, is_saved):
    class Words(nn.Embedding):
        """No serializer is listed for it."""

    def forward(model, batch):
        return model.part(batch).values(), model.dense(model.words(batch.values()))

    model = Wired(forward, part=ebc("a"), words=Words(ROWS, 4), dense=nn.Linear(4, 1))
    program = to_program(model, path, is_saved)
    with pytest.raises(recwire.UnsupportedError, match=r"exclude=\['words'\]"):
        recwire.export(program, path)
    recwire.export(program, path, exclude=["words"])


@pytest.mark.parametrize("is_saved", [False, True])
@pytest.mark.parametrize(
    ("forward", "named"),
    [
        (lambda m, batch: m.regroup([m.part(shift(batch))]), "'part' .*remainder"),
        (lambda m, batch: m.regroup([scaled(m.part(batch))]), "'regroup' .*mul"),
        (lambda m, batch: m.regroup([m.other(batch), flipped(m.part(batch))]), "'regroup' .*flip"),
    ],
)
def test_a_program_that_changes_a_modules_input_is_refused(path, forward, named, is_saved):
    model = Wired(forward, part=ebc("a"), other=ebc("b"), regroup=KTRegroupAsDict([["a"]], ["all"]))
    with pytest.raises(recwire.UnsupportedError, match=named):
        recwire.export(to_program(model, path, is_saved), path)


@pytest.mark.parametrize("is_saved", [False, True])
@pytest.mark.parametrize("kind", ["plain", "ec", "ebc"])
@pytest.mark.parametrize("change", ID_CHANGES)
def test_ids_that_are_not_the_programs_are_refused(path, change, kind, is_saved):
    def forward(model, batch):
        ids = ID_CHANGES[change](model, batch.values())
        if kind == "plain":
            return model.part(ids)
        output = model.part(changed(batch, values=ids))
        return (output["a"] if kind == "ec" else output).values()

    model = Wired(
        forward, part={"plain": nn.Embedding(ROWS, 4), "ec": ec("a"), "ebc": ebc("a")}[kind]
    )
    model.register_buffer("vocabulary", torch.arange(ROWS).flip(0))
    with pytest.raises(recwire.UnsupportedError, match=f"'part' takes .*{change}"):
        recwire.export(to_program(model, path, is_saved, make_batch("a")), path)


@pytest.mark.parametrize("is_saved", [False, True])
def test_ids_may_be_chosen_joined_and_converted(path, is_saved):
    def forward(model, batch, matrix):
        columns = matrix.unbind(1)
        ones = torch.ones(6, dtype=torch.long)
        built = KeyedJaggedTensor(list("xyz"), matrix.T.flatten(), lengths=ones)
        return (
            model.words(torch.stack([columns[2].int(), matrix[:, 0].int()])),
            model.history(batch)["b"].values(),
            model.permuted(batch.permute([2, 0])).values(),
            model.split(batch.split([2, 3])[1]).values(),
            model.built(built).values(),
        )

    def make():
        parts = {"permuted": ebc("c"), "split": ebc("d"), "built": ebc("x")}
        return randomise(Wired(forward, words=nn.Embedding(ROWS, 4), history=ec("b"), **parts))

    recwire.export(to_program(make(), path, is_saved, make_batch(), MATRIX), path)
    live, batch = make(), make_batch([*"bcdx", "words"])
    expected = {name: live.get_submodule(name)(batch) for name in ("permuted", "split", "built")}
    expected |= {
        "words": live.words(batch["words"].values()),
        "history.b": live.history(batch)["b"],
    }
    outputs = recwire.open(path)(batch)
    assert outputs.keys() == expected.keys()
    assert_same_outputs(outputs, expected)


@pytest.mark.parametrize("is_saved", [False, True])
def test_the_graph_shows_per_sample_weights(path, is_saved):
    bag, weights = nn.EmbeddingBag(ROWS, 4, mode="sum"), MATRIX / 4
    model = Wired(lambda m, ids, weights: m.tags(ids, None, weights), tags=bag)
    recwire.export(to_program(model, path, is_saved, MATRIX, weights), path)
    batch = KeyedJaggedTensor(["tags"], MATRIX.flatten(), weights.flatten(), torch.tensor([3, 3]))
    assert_same_outputs(recwire.open(path)(batch), {"tags": bag(MATRIX, None, weights)})

    model.run = lambda m, ids: m.tags(ids, None, torch.full(ids.shape, 2.0))
    with pytest.raises(recwire.UnsupportedError, match=r"'tags' takes .*full"):
        recwire.export(to_program(model, path, is_saved, MATRIX), path)
