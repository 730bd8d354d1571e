"""Export takes needless copies out of a graph, and nothing that only looks like one."""

import onnx
import pytest
import torch
from live import Wired, ebc, make_batch, randomise
from predictions import assert_predicts, export_and_open

pytestmark = pytest.mark.usefixtures("operator")


def rejoin(model, batch):
    a, b, c = model.tables(batch).to_dict().values()
    return torch.cat([a, b, c], dim=-1).relu()


def join_otherwise(model, batch):
    a, b, c = model.tables(batch).to_dict().values()
    joined = torch.cat([a, c, b], 1), torch.cat([a, b], 1), torch.cat([a, b, c], 0)
    return [each.relu() for each in joined], torch.cat([a, b, c], 1)


@pytest.mark.parametrize(("forward", "n_splits"), [(rejoin, 0), (join_otherwise, 1)])
def test_only_a_split_that_is_joined_as_it_was_is_skipped(tmp_path, forward, n_splits):
    model = randomise(Wired(forward, tables=ebc("a", "b", "c")))
    predict = export_and_open(model, tmp_path, make_batch("abc"))
    assert_predicts(predict, model, [(make_batch("abc", size=5, seed=1),)])
    graph = onnx.load(tmp_path / "model.onnx", load_external_data=False).graph
    assert [node.op_type for node in graph.node].count("Split") == n_splits
