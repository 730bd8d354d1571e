"""Graphs of `Lookup` nodes, made by hand, and sessions on them with nothing but standard calls."""

import json
import os
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import recwire
from onnx import TensorProto, helper

LIBRARY = Path(recwire.__file__).with_name("librecwire-onnx.so")
TYPES = {"values": TensorProto.INT64, "lengths": TensorProto.INT64, "weights": TensorProto.FLOAT}


def head_of(path):
    size = min(4096, path.stat().st_size)
    head = TensorProto(name="file", data_type=TensorProto.UINT8, dims=[size])
    head.data_location = TensorProto.EXTERNAL
    for key, value in {"location": path.name, "offset": 0, "length": size}.items():
        head.external_data.add(key=key, value=str(value))
    return head


def lookup(folder, keys, outputs, inputs=("values", "lengths"), edges=None, **changes):
    with recwire.open(folder / "sparse.rwm") as model:
        attributes = {"model_id": model.describe()["model_id"]}
    attributes |= {"keys": json.dumps(keys), "outputs": json.dumps(outputs)} | changes
    node = helper.make_node("Lookup", ["file", *inputs], edges or outputs, domain="recwire")
    node.attribute.extend(
        helper.make_attribute(k, v) for k, v in attributes.items() if v is not None
    )
    return node


def make_graph(folder, nodes, constants=()):
    used = {name for node in nodes for name in node.input} - {each.name for each in constants}
    inputs = [helper.make_tensor_value_info(n, TYPES[n], None) for n in TYPES if n in used]
    edges = [name for node in nodes for name in node.output if name]
    outputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in edges]
    initializers = [head_of(folder / "sparse.rwm"), *constants]
    graph = helper.make_graph(nodes, "lookups", inputs, outputs, initializers)
    opsets = [helper.make_opsetid("", 18), helper.make_opsetid("recwire", 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=8)


def save(folder, graph):
    onnx.save(graph, folder / "model.onnx")
    return folder


def write_graph(folder, *nodes):
    return save(folder, make_graph(folder, nodes))


def make_options(**settings):
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    for name, value in settings.items():
        options.add_session_config_entry(f"recwire.{name}", value)
    options.register_custom_ops_library(str(LIBRARY))
    return options


def open_session(folder, **settings):
    path, providers = os.fspath(folder / "model.onnx"), ["CPUExecutionProvider"]
    return onnxruntime.InferenceSession(path, make_options(**settings), providers)


def run(session, values, lengths, weights=None):
    feeds = {"values": np.array(values, np.int64), "lengths": np.array(lengths, np.int64)}
    if weights is not None:
        feeds["weights"] = np.array(weights, np.float32)
    return session.run(None, feeds)
