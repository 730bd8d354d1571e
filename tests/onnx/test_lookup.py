"""What a node gives, and what it refuses."""

import gc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import recwire
from graphs import lookup, make_options, open_session, run, write_graph
from kinds import MAPS, managed, mch, mch_tensors
from small_model import EXPECTED, FIXTURES, LENGTHS, VALUES, counting_rows, ebc

KEYS = ["user", "item"]


@pytest.fixture
def session(folder):
    return open_session(folder)


@pytest.mark.parametrize("lengths", [LENGTHS, np.reshape(LENGTHS, (2, 2))])
def test_bags_are_pooled(session, lengths):
    assert run(session, VALUES, lengths)[0].tolist() == EXPECTED


def test_keys_come_in_any_order_and_others_are_ignored(folder):
    write_graph(folder, lookup(folder, ["item", 'é "x"', "user"], ["pooled"]))
    (pooled,) = run(open_session(folder), [9, 19, -5, 0, 1, 2], [0, 2, 1, 0, 2, 1])
    assert pooled.tolist() == EXPECTED


@pytest.mark.parametrize("batch_size", [0, 3])
def test_no_ids(session, batch_size):
    (pooled,) = run(session, [], [0] * 2 * batch_size)
    assert pooled.shape == (batch_size, 5)
    assert not pooled.any()


@pytest.mark.parametrize(
    ("values", "lengths", "message"),
    [
        ([0, 20], [1, 1], "'item'.* 20"),
        ([-1, 0], [1, 1], "'user'.* -1"),
        ([0], [2, -1], "negative"),
        ([0, 0, 0], [1, 1], "lengths"),
        ([0], [1, 1], "lengths"),
        ([0, 0], [2**63 - 1, 2**63 - 1, 2, 2], "lengths"),
        ([0, 0, 0], [1, 1, 1], "2 keys"),
    ],
)
def test_a_bad_batch_is_an_error_and_the_session_goes_on(session, values, lengths, message):
    with pytest.raises(Exception, match=f"INVALID_ARGUMENT.*recwire error .*{message}"):
        run(session, values, lengths)
    assert run(session, VALUES, LENGTHS)[0].tolist() == EXPECTED


def test_each_session_has_its_own_policy_on_bad_ids(folder):
    sessions = [open_session(folder, bad_ids=policy) for policy in ("skip", "row0")]
    assert [run(each, [4, 10], [2, 0])[0][0, 0] for each in sessions] == [5, 6]


@pytest.mark.parametrize("load", ["map", "on-demand", "prefault", "huge-pages"])
def test_each_way_to_load(folder, load):
    assert run(open_session(folder, load=load), VALUES, LENGTHS)[0].tolist() == EXPECTED


@pytest.mark.parametrize(
    ("name", "value"),
    [("threads", "0"), ("threads", "257"), ("threads", "two"), ("load", "Map"), ("truncate", "")],
)
def test_a_wrong_setting_is_named(name, value):
    with pytest.raises(Exception, match=f"recwire.{name} is '{value}', but must be"):
        make_options(**{name: value})


@pytest.mark.parametrize("threads", ["1", "3"])
def test_threads_share_a_session(folder, threads):
    session = open_session(folder, threads=threads)

    def check(seed):
        random = np.random.default_rng(seed)
        ids = random.integers(10, size=(2, random.integers(1, 2000), 8))
        expected = np.repeat((ids + 1).sum(axis=2).T, [2, 3], axis=1)
        return np.array_equal(run(session, ids.ravel(), np.full(ids.shape[:2], 8))[0], expected)

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(check, range(400)))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"model_id": None}, "attribute 'model_id'"),
        ({"model_id": 7}, "attribute 'model_id'"),
        ({"model_id": ""}, "not exported together"),
        ({"keys": []}, "'keys' must be a JSON array"),
        ({"keys": "user"}, "'keys' must be a JSON array"),
        ({"keys": ["user", 1]}, "'keys' must be a JSON array"),
        ({"keys": ["user", "other"]}, "'item'"),
        ({"outputs": ["absent"]}, "no output 'absent'"),
        ({"edges": ["a", "b"]}, "names 1, but the node has 2"),
        ({"outputs": ["pooled", "pooled"], "edges": ["a", "b"]}, "named already"),
        ({"inputs": ["values"]}, "input"),
        ({"inputs": ["weights", "lengths"]}, "Type|implementation"),
    ],
)
def test_an_edited_node_is_an_error(folder, changes, message):
    write_graph(folder, lookup(folder, **{"keys": KEYS, "outputs": ["pooled"]} | changes))
    with pytest.raises(Exception, match=message):
        run(open_session(folder), VALUES, LENGTHS)


@pytest.fixture
def mixed(tmp_path):
    words = {"num_embeddings": 10, "embedding_dim": 2}
    modules = {
        "words": {"typename": "torch.nn.modules.sparse.Embedding", "metadata_dict": words},
        "scored": ebc(("items", 10, 1, "item"), is_weighted=True),
    }
    weights = {
        "words.weight": counting_rows(10, 2),
        "scored.embedding_bags.items.weight": counting_rows(10, 1),
    }
    recwire.export({"modules": modules}, tmp_path / "sparse.rwm", weights=weights)
    inputs = ["values", "lengths", "weights"]
    return write_graph(tmp_path, lookup(tmp_path, ["item", "words"], ["scored", "words"], inputs))


def test_weights_and_sequences(mixed):
    session = open_session(mixed)
    scored, words = run(session, [1, 2, 4, 0, 9], [0, 2, 2, 1], [0.5, 2, 1, 1, 1])
    assert scored.tolist() == [[0], [7]]
    assert words.tolist() == [[5, 5], [1, 1], [10, 10]]
    assert [each.shape for each in run(session, [], [0, 0], [])] == [(1, 1), (0, 2)]
    with pytest.raises(Exception, match=r"recwire error .*weights"):
        run(session, [1, 2], [1, 1], [0.5])


def test_a_node_needs_only_the_features_of_its_outputs(mixed):
    write_graph(mixed, lookup(mixed, ["words"], ["words"], ["values", "lengths", ""]))
    assert run(open_session(mixed), [3], [0, 1])[0].tolist() == [[4, 4]]


def test_raw_ids(tmp_path):
    modules = managed("mc", ebc(("users", 4, 1, "user")), users=mch(4))
    weights = mch_tensors(f"mc.{MAPS}.users", {2**60: 0, -7: 2}, 4)
    weights["mc._embedding_module.embedding_bags.users.weight"] = counting_rows(4, 1)
    recwire.export({"modules": modules}, tmp_path / "sparse.rwm", weights=weights)
    write_graph(tmp_path, lookup(tmp_path, ["user"], ["mc"]))
    (pooled,) = run(open_session(tmp_path), [2**60, -7, 12345], [1, 1, 1])
    assert pooled.tolist() == [[1], [3], [4]]  # an unknown id reads the last row


def test_a_bag_past_its_position_weights_is_cut_only_on_request(tmp_path):
    fixture = FIXTURES / "models/fp-ebc-at-root"  # it has four weights for "a"
    weights = fixture / "weights.safetensors"
    recwire.export(fixture / "config.json", tmp_path / "sparse.rwm", weights=weights)
    write_graph(tmp_path, lookup(tmp_path, ["a", "b", "c"], ["pooled"]))
    strict, cutting = open_session(tmp_path), open_session(tmp_path, truncate="1")
    with pytest.raises(Exception, match=r"recwire error .*'a'"):
        run(strict, range(5), [5, 0, 0])
    assert np.array_equal(run(cutting, range(5), [5, 0, 0]), run(strict, range(4), [4, 0, 0]))


def test_many_nodes_do_not_multiply_the_threads(folder):
    def count_threads():
        return len(list(Path("/proc/self/task").iterdir()))

    nodes = [lookup(folder, [*KEYS, str(i)], ["pooled"], edges=[f"o{i}"]) for i in range(20)]
    write_graph(folder, *nodes)
    gc.collect()  # the sessions of earlier tests
    for _ in range(2):
        before = count_threads()
        session = open_session(folder, threads="33")
        assert 250 < count_threads() - before < 260
        assert [each.tolist() for each in run(session, VALUES, [*LENGTHS, 0, 0])] == [EXPECTED] * 20
        del session
