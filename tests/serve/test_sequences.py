"""Jagged outputs and a choice of outputs, as Apache's own Python sees them."""

import itertools
from pathlib import Path

import configs
import numpy as np
import pytest
from serving import PROTOCOLS, pack_batch, unpack, wait_until

NAMES = "abcde"


@pytest.fixture
def model():
    """The sequences `a` to `e`, and the pooled output `sum`. Row i of a table holds i + 1."""
    size = {"num_embeddings": 9, "embedding_dim": 2}
    modules = {name: configs.module("Embedding", **size) for name in NAMES}
    modules["sum"] = configs.module("EmbeddingBag", mode="sum", **size)
    tensors = {f"{name}.weight": configs.counting_rows(9, 2) for name in modules}
    return configs.export_with({"modules": modules}, tensors)


def request(idl, outputs, **bags):
    return idl.LookupRequest(pack_batch(idl, configs.batch(**bags)), outputs=outputs)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_jagged_output_comes_with_lengths(serve, idl, model, protocol):
    client = serve(model).client(protocol)
    assert [output.jagged_feature for output in client.describe().outputs] == [*NAMES, None]

    bags = [[4, 0], [], [8]]
    pooled, jagged = client.lookup(request(idl, ["sum", "b"], b=bags, sum=bags)).outputs
    assert (pooled.name, pooled.lengths) == ("sum", None)
    assert unpack(idl, pooled) == [[6, 6], [0, 0], [9, 9]]
    assert (jagged.name, unpack(idl, jagged)) == ("b", [[5, 5], [1, 1], [9, 9]])
    dtype = "<i8" if jagged.lengths.type == idl.IntegerType.INT64 else "<i4"
    assert np.frombuffer(jagged.lengths.data, dtype).tolist() == [2, 0, 1]


@pytest.mark.parametrize(
    ("outputs", "message"),
    [
        ([], "list of outputs is empty"),
        (["f"], "no output 'f'"),
        (["a", "a"], "named already"),
        (["a\0b"], "NUL"),
        (["a", "b"], "lacks the feature 'b'"),
    ],
)
def test_a_bad_choice_is_refused(serve, idl, model, outputs, message):
    client = serve(model).client()
    with pytest.raises(idl.Refusal, match=message):
        client.lookup(request(idl, outputs, a=[[1]]))
    assert client.lookup(request(idl, ["a"], a=[[1]])).outputs[0].rows == 1


def test_each_id_of_a_sequence_counts_against_the_response_limit(serve, idl, model):
    client = serve(model, "--max-response", 80).client()
    assert client.lookup(request(idl, ["a"], a=[[1] * 10])).outputs[0].rows == 10
    for outputs, n_ids in [(["a"], 11), (["a", "sum"], 10)]:
        with pytest.raises(idl.Refusal, match=f"{8 * n_ids} bytes of sequences .* limit of 80"):
            client.lookup(request(idl, outputs, a=[[1] * n_ids], sum=[[]]))


def test_few_pipelines_are_kept_however_many_choices_there_are(serve, idl, model):
    """Each pipeline has one thread besides its caller's."""
    server = serve(model, "--threads", 2)
    client = server.client()
    client.health()

    def count_threads():
        return len(list(Path(f"/proc/{server.process.pid}/task").iterdir()))

    before = count_threads()
    for names in itertools.permutations(NAMES):
        response = client.lookup(request(idl, names, **{name: [[1]] for name in NAMES}))
        assert tuple(matrix.name for matrix in response.outputs) == names
    wait_until(lambda: count_threads() == before + 32)
