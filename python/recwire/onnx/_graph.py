"""The ONNX graph of a forward, in which each lookup is recwire's operator."""

from __future__ import annotations

import json
import operator
import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import onnx_ir as ir
import torch
from onnx_ir.passes.common import ClearMetadataAndDocStringPass
from onnxscript import INT64, opset18
from torch import nn

from ._arguments import Call
from ._folder import DENSE_WEIGHTS, GRAPH, TABLES
from ._lookup import Request
from ._rewrite import skip_rejoining
from ._signature import METADATA_KEY, PARTS, VERSION, Layout
from ._strict import MESSAGE_KEY
from ._trace import Trace, explaining, list_inputs

_DOMAIN = "recwire"
_HEAD_BYTES = 4096  # of the model file, which the graph names so that its host finds the file
_MOST_INLINE_BYTES = 1 << 30  # of dense weights; a Protobuf message holds under 2 GiB


def emit_lookup(request: Request) -> Sequence[torch.Tensor]:
    """The operator, while the model is traced."""

    def count_rows(feature: str | None) -> Any:
        if feature is None:
            return request.lengths.shape[1]
        if len(request.keys) == 1:
            return request.values.shape[0]
        n_ids = request.lengths[request.keys.index(feature)].sum().item()
        torch._check(n_ids >= 0)
        return n_ids

    weights = [] if request.weights is None else [request.weights]
    names = [output["name"] for output in request.outputs]
    matrices: Sequence[torch.Tensor] = torch.onnx.ops.symbolic_multi_out(
        f"{_DOMAIN}::Lookup",
        [request.values, request.lengths, *weights],
        {"keys": json.dumps(list(request.keys)), "outputs": json.dumps(names)},
        dtypes=[torch.float32] * len(names),
        shapes=[
            [count_rows(output.get("jagged_feature")), sum(output["length_per_key"])]
            for output in request.outputs
        ],
        version=1,
    )
    return matrices


def _divide_sizes(size: INT64, divisor: INT64) -> INT64:
    """The exporter's own form rounds a negative quotient up."""
    return opset18.Div(opset18.Sub(size, opset18.Mod(size, divisor)), divisor)


class Graph:
    """Of `model`, whose lookups must meanwhile go to `emit_lookup`."""

    def __init__(
        self, model: nn.Module, call: Call, arguments: Layout, result: Layout, outputs: list[str]
    ) -> None:
        inputs = list(list_inputs(arguments, call))
        trace = Trace(model, call, inputs, result)
        names = [given.name for given in inputs]
        with explaining("the forward has no ONNX form"):
            self._model: Any = torch.onnx.export(
                trace.program,
                input_names=names,
                output_names=outputs,
                verbose=False,
                custom_translation_table={operator.floordiv: _divide_sizes},
            ).model
        skip_rejoining(self._model)

        graph = self._model.graph
        for place, node in enumerate(graph.all_nodes()):
            if MESSAGE_KEY in node.metadata_props:  # ONNX Runtime's error quotes the node's name
                node.name = f"{place} {node.metadata_props[MESSAGE_KEY]}"
        for given, axis in trace.fixed:
            value = graph.inputs[names.index(given.name)]
            value.shape = value.shape.copy()
            value.shape[axis] = given.tensor.shape[axis]
        for value in [v for v in graph.inputs if not v.uses() and not v.is_graph_output()]:
            graph.inputs.remove(value)
        self._signature = {
            "version": VERSION,
            "id": uuid.uuid4().hex,
            "positional": call.positional,
            "arguments": _mark_unused(arguments, {value.name for value in graph.inputs}),
            "result": result,
            "dtypes": {value.name: value.dtype.numpy().name for value in graph.inputs},
        }

    def list_free_axes(self, name: str) -> list[int]:
        """The axes of an input, after its first, that may have any size."""
        shape = next((value.shape for value in self._model.graph.inputs if value.name == name), ())
        return [axis for axis, size in enumerate(shape) if axis and not isinstance(size, int)]

    def save(self, folder: Path, model_id: str) -> None:
        """Beside the model file that has this id."""
        graph = self._model.graph
        if sum(v.const_value.nbytes for v in graph.initializers.values()) > _MOST_INLINE_BYTES:
            ir.external_data.unload_from_model(
                self._model, folder, DENSE_WEIGHTS, size_threshold_bytes=_HEAD_BYTES
            )
        self._tie(min(_HEAD_BYTES, (folder / TABLES).stat().st_size), model_id)
        # These hold the paths and the lines of the user's source.
        ClearMetadataAndDocStringPass()(self._model)
        self._model.metadata_props[METADATA_KEY] = json.dumps(self._signature)
        ir.save(self._model, folder / GRAPH)

    def _tie(self, n_bytes: int, model_id: str) -> None:
        shape, name = ir.Shape([n_bytes]), "recwire.file"
        head = ir.ExternalTensor(TABLES, 0, n_bytes, ir.DataType.UINT8, shape=shape, name=name)
        file = ir.Value(name=name, shape=shape, type=ir.TensorType(head.dtype), const_value=head)
        self._model.graph.register_initializer(file)
        for node in self._model.graph.all_nodes():
            if node.domain == _DOMAIN:
                inputs = [file, *node.inputs]
                node.resize_inputs(len(inputs))
                for place, value in enumerate(inputs):
                    node.replace_input_with(place, value)
                node.attributes["model_id"] = ir.AttrString("model_id", model_id)


def _mark_unused(layout: Layout, used: set[str]) -> Layout:
    """A caller may then leave those arguments out."""
    name, items = layout["name"], layout.get("items")
    if isinstance(items, Mapping):
        return layout | {"items": {key: _mark_unused(i, used) for key, i in items.items()}}
    if items is not None:
        return layout | {"items": [_mark_unused(item, used) for item in items]}
    is_used = layout["kind"] == "constant" or used & {name, *(f"{name}.{p}" for p in PARTS)}
    return layout if is_used else {"name": name, "kind": "unused"}
