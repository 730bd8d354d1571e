"""The graph for plain ONNX Runtime, in which the tables are Gather nodes.

Its dense half is that of recwire's folder, so it gains from whatever export does to a graph. It
has the lengths of the bags built in, and takes all the ids as one matrix, which is quicker than an
input for each feature.
"""

from pathlib import Path
from typing import Any

import onnx_ir as ir
from onnx_ir.passes.common import RemoveUnusedNodesPass

from bench.predict.models import KEYS, Case


def name_table(key: str) -> str:
    return f"{key}.table"


def _pool(tape: Any, case: Case, ids: Any, tables: dict[str, Any]) -> Any:
    """Gives [batch, feature, dim]."""
    axes = tape.initializer(ir.tensor([1], ir.DataType.INT64), "bag_axis")
    lengths = tape.initializer(ir.tensor(case.bag_lengths, ir.DataType.INT64), "bag_lengths")
    bags = tape.op_multi_out("Split", [ids, lengths], {"axis": 1}, num_outputs=len(KEYS))
    blocks = []
    for key, bag, length in zip(KEYS, bags, case.bag_lengths, strict=True):
        rows = tape.op("Gather", [tape.initializer(ir.tensor(tables[key]), name_table(key)), bag])
        blocks.append(rows if length == 1 else tape.op("ReduceSum", [rows, axes]))
    return tape.op("Concat", blocks, {"axis": 1})


def write_graph(exported: Path, case: Case, tables: dict[str, Any], path: Path) -> None:
    model = ir.load(exported)
    graph, tape = model.graph, ir.tape.Tape()
    (lookup,) = (node for node in graph if node.domain == "recwire")
    (reshape,) = lookup.outputs[0].consumers()
    ids = ir.val("ids", ir.DataType.INT64, ["batch", sum(case.bag_lengths)])
    reshape.outputs[0].replace_all_uses_with(_pool(tape, case, ids, tables))
    graph.insert_before(lookup, tape.nodes)
    for initializer in tape.initializers:
        graph.register_initializer(initializer)

    RemoveUnusedNodesPass()(model)
    for unused in [value for value in graph.inputs if not value.uses()]:
        graph.inputs.remove(unused)
    graph.inputs.append(ids)
    del model.opset_imports["recwire"]
    ir.save(model, path, external_data=f"{path.name}.data")
