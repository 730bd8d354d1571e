"""What a torch.export program's graph shows: the tables that it reads, and what feeds a module."""

import json
import re
import zipfile
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from typing import Any

import torch
from torch.utils._pytree import tree_leaves

from .._wiring import unwrap_path

_LOOKUP = re.compile(r"aten\._?embedding(_bag\w*)?\.\w+")
_STAND_IN = re.compile(r"(recwire\.placeholder|torchrec\.ir_(emb_lookup|kt_regroup))\.\w+")

# Operators that choose, arrange or convert the elements of their first tensor, and make up none.
_MOVES = re.compile(
    r".*getitem.*|aten\.(alias|clone|contiguous|detach|to|_to_copy|_unsafe_view|view|reshape|flatten"
    r"|unflatten|squeeze|unsqueeze|expand|t|numpy_T|transpose|permute|select|slice|narrow|chunk"
    r"|split|split_with_sizes|tensor_split|unbind)(_copy)?\.\w+"
)
_JOINS = re.compile(r"aten\.(cat|concat|stack)\.\w+")
_PERMUTES_KEYS = re.compile(r"fbgemm\.permute_[12]D_sparse_data\w*\.\w+")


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

    def list_weighted(self) -> set[str]:
        """The modules that give a lookup per_sample_weights."""
        return {node.module for node in self.nodes.values() if _get_weights(node)}

    def list_changed_inputs(self, regroups: Container[str]) -> Iterator[tuple[str, str]]:
        """Each module that takes what the program was not given, with where that comes from."""
        given: set[str] = set()
        for node in self.nodes.values():
            if _LOOKUP.fullmatch(node.operator):
                exact = [node.inputs[1], *_get_weights(node)]
            elif _STAND_IN.fullmatch(node.operator):
                exact = node.inputs if node.module in regroups else node.inputs[:1]
            else:
                continue
            if origin := self._find_origin(exact, given) or self._find_arithmetic(node.inputs):
                yield node.module, origin

    def _find_origin(self, names: list[str], given: set[str]) -> str | None:
        """What made tensors that are no mere parts of the inputs. `given` gains those that are."""
        pending, seen = list(names), set()
        while pending:
            if (name := pending.pop()) in self.keys:
                return f"the stored tensor '{self.keys[name]}'"
            node = self.nodes.get(name)
            if not node or name in seen or name in given or _STAND_IN.fullmatch(node.operator):
                continue
            seen.add(name)
            if _MOVES.fullmatch(node.operator):
                pending += node.inputs[:1]
            elif _JOINS.fullmatch(node.operator):
                pending += node.inputs
            elif _PERMUTES_KEYS.fullmatch(node.operator):
                pending += node.inputs[2:]  # after the order and the lengths
            else:
                return f"the result of {node.operator}"
        given |= seen
        return None

    def _find_arithmetic(self, names: list[str]) -> str | None:
        """A looser test, since there are many fair ways to make lengths or offsets."""
        for name in names:
            source = self.nodes.get(name)
            while source and len(source.inputs) == 1 and not _computes(source.operator):
                source = self.nodes.get(source.inputs[0])
            if source and _computes(source.operator) and not self._is_lengths(source):
                return f"the result of {source.operator}"
        return None

    def _is_lengths(self, node: _Node) -> bool:
        """Whether it subtracts two slices of one tensor, as lengths are made from offsets."""
        slices = [self.nodes.get(name) for name in node.inputs]
        sliced = [s.inputs[0] for s in slices if s and s.operator == "aten.slice.Tensor"]
        return node.operator == "aten.sub.Tensor" and len(sliced) == 2 and sliced[0] == sliced[1]


def _get_weights(node: _Node) -> list[str]:
    """A lookup's tensors are its table, its ids, and then any offsets and weights."""
    return node.inputs[3:] if _LOOKUP.fullmatch(node.operator) else []


def _computes(operator: str) -> bool:
    if not (match := re.fullmatch(r"aten\.(\w+)\.(\w+)", operator)) or match[1] == "clone":
        return False
    overload = getattr(getattr(torch.ops.aten, match[1], None), match[2], None)
    return torch.Tag.pointwise in getattr(overload, "tags", ())


def read_graph(program: Any) -> Graph:
    specs = program.graph_signature.input_specs
    graph = Graph(keys={spec.arg.name: unwrap_path(spec.target) for spec in specs if spec.target})
    for node in program.graph.nodes:
        if node.op == "call_function":
            paths = ["", *(path for path, _ in node.meta.get("nn_module_stack", {}).values())]
            sources = [
                a for a in tree_leaves((node.args, node.kwargs)) if isinstance(a, torch.fx.Node)
            ]
            inputs = [
                s.name for s in sources if not isinstance(s.meta.get("val"), int | torch.SymInt)
            ]
            graph.nodes[node.name] = _Node(str(node.target), inputs, unwrap_path(paths[-1]))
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
                graph.keys[fields["arg"]["name"]] = unwrap_path(key)

    for node in module["graph"]["nodes"]:
        # The stack is "key,path,type" for each module, joined by semicolons.
        innermost = node["metadata"].get("nn_module_stack", "").rpartition(";")[2]
        inputs = _name_tensors([given["arg"] for given in node["inputs"]])
        path = unwrap_path(innermost.partition(",")[2].partition(",")[0])
        parsed = _Node(node["target"].removeprefix("torch.ops."), inputs, path)
        graph.nodes |= dict.fromkeys(_name_tensors(node["outputs"]), parsed)
    return graph


def _name_tensors(arguments: Any) -> list[str]:
    lists = ([a["as_tensor"]] if "as_tensor" in a else a.get("as_tensors", ()) for a in arguments)
    return [tensor["name"] for tensors in lists for tensor in tensors]
