"""What a torch.export program's graph shows: the tables that it reads, and what feeds a module."""

import json
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import torch

_LOOKUP = re.compile(r"aten\._?embedding(_bag\w*)?\.\w+")
_STAND_IN = re.compile(r"(recwire\.placeholder|torchrec\.ir_(emb_lookup|kt_regroup))\.\w+")


@dataclass(frozen=True)
class _Node:
    operator: str  # such as "aten.add.Tensor"
    inputs: list[str]
    module: str  # the path of the innermost module that ran it


@dataclass
class Graph:
    nodes: dict[str, _Node] = field(default_factory=dict)  # by the name of each result
    keys: dict[str, str] = field(default_factory=dict)  # of the inputs that are stored tensors

    def list_tables(self) -> Iterator[str]:
        """The key of each tensor that ids are looked up in, or that such a one is computed from."""
        pending = [n.inputs[0] for n in self.nodes.values() if _LOOKUP.fullmatch(n.operator)]
        unseen = dict(self.nodes)
        while pending:
            name = pending.pop()
            if name in self.keys:
                yield self.keys[name]
            elif node := unseen.pop(name, None):
                pending += node.inputs

    def list_changed_inputs(self) -> Iterator[tuple[str, str]]:
        """Each encapsulated module whose input comes out of arithmetic, with the operator."""
        for node in self.nodes.values():
            for name in node.inputs if _takes_ids(node.operator) else ():
                source = self.nodes.get(name)
                while source and len(source.inputs) == 1 and not _computes(source.operator):
                    source = self.nodes.get(source.inputs[0])
                if source and _computes(source.operator) and not self._is_lengths(source):
                    yield node.module, source.operator

    def _is_lengths(self, node: _Node) -> bool:
        """Whether it subtracts two slices of one tensor, as lengths are made from offsets."""
        slices = [self.nodes.get(name) for name in node.inputs]
        sliced = [s.inputs[0] for s in slices if s and s.operator == "aten.slice.Tensor"]
        return node.operator == "aten.sub.Tensor" and len(sliced) == 2 and sliced[0] == sliced[1]


def _takes_ids(operator: str) -> bool:
    return bool(_STAND_IN.fullmatch(operator) or _LOOKUP.fullmatch(operator))


def _computes(operator: str) -> bool:
    if not (match := re.fullmatch(r"aten\.(\w+)\.(\w+)", operator)) or match[1] == "clone":
        return False
    overload = getattr(getattr(torch.ops.aten, match[1], None), match[2], None)
    return torch.Tag.pointwise in getattr(overload, "tags", ())


def read_graph(program: Any) -> Graph:
    specs = program.graph_signature.input_specs
    graph = Graph(keys={spec.arg.name: spec.target for spec in specs if spec.target})
    for node in program.graph.nodes:
        if node.op == "call_function":
            paths = ["", *(path for path, _ in node.meta.get("nn_module_stack", {}).values())]
            inputs = [source.name for source in node.all_input_nodes]
            graph.nodes[node.name] = _Node(str(node.target), inputs, paths[-1])
    return graph


def read_stored_graphs(archive: zipfile.ZipFile) -> list[Graph]:
    """From a .pt2 file's JSON, which needs none of the operators that it names."""
    names = [n for n in archive.namelist() if re.fullmatch(r"[^/]*/models/[^/]*\.json", n)]
    return [_parse_graph(json.loads(archive.read(name))["graph_module"]) for name in names]


def _parse_graph(module: Any) -> Graph:
    graph = Graph()
    for spec in module["signature"]["input_specs"]:
        for kind, fields in spec.items():
            if key := fields.get(f"{kind}_name"):
                graph.keys[fields["arg"]["name"]] = key

    for node in module["graph"]["nodes"]:
        # The stack is "key,path,type" for each module, joined by semicolons.
        innermost = node["metadata"].get("nn_module_stack", "").rpartition(";")[2]
        inputs = _name_tensors([given["arg"] for given in node["inputs"]])
        path = innermost.partition(",")[2].partition(",")[0]
        parsed = _Node(node["target"].removeprefix("torch.ops."), inputs, path)
        graph.nodes |= dict.fromkeys(_name_tensors(node["outputs"]), parsed)
    return graph


def _name_tensors(arguments: Any) -> list[str]:
    lists = ([a["as_tensor"]] if "as_tensor" in a else a.get("as_tensors", ()) for a in arguments)
    return [tensor["name"] for tensors in lists for tensor in tensors]
