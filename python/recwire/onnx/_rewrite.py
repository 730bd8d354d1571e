"""Taking out of a graph the copies that neither PyTorch's exporter nor ONNX Runtime removes."""

from __future__ import annotations

from typing import Any

from onnx_ir.passes.common import RemoveUnusedNodesPass


def _is_standard(node: Any, op_type: str) -> bool:
    return node is not None and node.op_type == op_type and node.domain == ""


def _find_whole(concat: Any) -> Any:
    """What was split into exactly the pieces that `concat` joins, or None."""
    split = concat.inputs[0].producer()
    if not _is_standard(split, "Split") or tuple(split.outputs) != tuple(concat.inputs):
        return None
    whole = split.inputs[0]
    axes = {split.attributes.get_int("axis", 0), concat.attributes.get_int("axis")}
    if whole.shape is not None:
        axes = {axis % len(whole.shape) for axis in axes}
    return whole if len(axes) == 1 else None


def skip_rejoining(model: Any) -> None:
    """Models such as DLRM take a KeyedTensor apart by key, only to put it together again."""
    for node in model.graph.all_nodes():
        is_inner_concat = _is_standard(node, "Concat") and not node.outputs[0].is_graph_output()
        if is_inner_concat and (whole := _find_whole(node)) is not None:
            node.outputs[0].replace_all_uses_with(whole)
    RemoveUnusedNodesPass()(model)
