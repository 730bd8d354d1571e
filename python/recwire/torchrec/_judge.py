"""Comparing what live modules give with what their configs and weights give in recwire.

Nothing here knows how a hook, a subclass or a cast may change a lookup: it only compares results.
"""

from __future__ import annotations

import copy
import os
import tempfile
from collections import ChainMap
from collections.abc import Callable, Mapping, MutableMapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch
from torch import nn
from torchrec import JaggedTensor, KeyedTensor
from torchrec.modules.fused_embedding_modules import FusedEmbeddingBagCollection

from .. import _native
from .._config import encode_config
from .._errors import Error, InvalidError
from .._options import describe
from .._tensors import batch_parts
from .._weights import StateDictSource
from .._wiring import OR_WHOLE
from ._bags import (
    MOST_IDS,
    MOST_VALUES,
    Bags,
    Batch,
    Feature,
    choose_lengths,
    make_probe,
    snapshot,
    to_kjt,
)
from ._configs import join
from ._describe import QUANTISED, collect_tensors, describe_modules
from ._discover import name_module
from ._live import FloatKernel, Pooling, forget_keys
from ._plain import PLAIN, call_plain, describe_plain, name_feature, wrap_output

if TYPE_CHECKING:
    from .._native import _Parts

Sample = tuple["_Parts", tuple[object, ...]]


def refuse(path: str, module: nn.Module, why: str) -> Error:
    return InvalidError(
        f"{name_module(path, module)} does not do what its config says: {why}. A model file cannot "
        "hold a hook, a forward or a __call__ that changes a result. Take that out of the module, "
        f"and apply it to the file's input or output, {OR_WHOLE}"
    )


def call_on_probe(path: str, module: nn.Module, run: Callable[[], Any]) -> Any:
    try:
        return run()
    except Exception as error:  # the user's code may raise anything
        why = f"on export's probe batch it raised {type(error).__name__}: {error}"
        raise refuse(path, module, why) from error


def _has_values(tensor: torch.Tensor) -> bool:
    return not (tensor.is_meta or hasattr(tensor, "local_shards") or hasattr(tensor, "device_mesh"))


class Judge:
    """Of one module that looks ids up. Make and use it while the module is `undisturbed`.

    If the module's weights are absent, or are not the ones to export, it runs on stand-ins. A
    module that is behind a processor, which `processor` has by its path, is judged together with
    that. `is_weighted` says whether an nn.EmbeddingBag is called with weights, if that is known.
    """

    def __init__(
        self,
        path: str,
        module: nn.Module,
        uses_own_weights: bool,
        *,
        processor: Mapping[str, nn.Module] | None = None,
        is_weighted: bool | None = None,
    ) -> None:
        self._path, self._module, self._processor = path, module, dict(processor or {})
        self._configs = describe_modules(self._processor | {path: module})
        if isinstance(module, PLAIN):
            self._configs[path] = describe_plain(module, is_weighted)
        self.config = self._configs[path]
        description = describe(self._new_model(self._configs))
        self._outputs = description["outputs"]
        self._width = sum(sum(output["length_per_key"]) for output in self._outputs)
        self.is_jagged = self._outputs[0].get("jagged_feature") is not None
        padding = module.padding_idx if isinstance(module, PLAIN) else None
        self.features = [Feature(**f, padding_id=padding) for f in description["features"]]
        self.tensors = self._collect_tensors()
        self.id_maps: dict[str, torch.Tensor] = {}
        self.has_stand_ins = not (uses_own_weights and all(map(_has_values, self.tensors.values())))
        if self.has_stand_ins and isinstance(module, (*QUANTISED, FusedEmbeddingBagCollection)):
            self._replace_kernels(module)
        self.pooling = Pooling(self.tensors if self.has_stand_ins else {}, padding)

    def _new_model(self, configs: Mapping[str, Any]) -> _native.Model:
        inputs = {self._path: list(self._processor)} if self._processor else {}
        return _native.new_model(encode_config({"modules": configs, "inputs": inputs}), "meta")

    def _collect_tensors(self) -> dict[str, torch.Tensor]:
        modules = {self._path: self._module} | self._processor
        return {
            join(p, key): t for p, m in modules.items() for key, t in collect_tensors(m).items()
        }

    def _replace_kernels(self, module: nn.Module) -> None:
        self.tensors = {key: t for key, t in self.tensors.items() if t.dim() == 1}
        lookups = {}
        for key, table in _list_tables(self._configs).items():
            shape = (table["num_embeddings"], table["embedding_dim"])
            self.tensors[key] = torch.empty(shape, device="meta")
            mode = "none" if self.is_jagged else table["pooling"].lower()
            lookups[table["name"]] = [(self.tensors[key], mode)] * len(table["feature_names"])
        module._emb_modules = [
            FloatKernel([lookup for table in tables for lookup in lookups[table.name]])
            for tables in module._key_to_tables.values()
        ]

    def list_rows(self, batch: Batch) -> dict[str, torch.Tensor]:
        """The rows of each weight that `batch` reads, in order."""
        rows = dict.fromkeys(self.tensors, torch.tensor([0]))
        for key, table in _list_tables(self._configs).items():
            rows[key] = torch.cat([batch[name].ids for name in table["feature_names"]]).unique()
        return rows

    def use_rows(
        self, rows: Mapping[str, torch.Tensor], values: Mapping[str, torch.Tensor]
    ) -> None:
        """Makes the stand-ins real, where `list_rows` named them. Other rows repeat those."""

        def get_rows(key: str, ids: torch.Tensor, _dim: int) -> torch.Tensor:
            return values[key][torch.searchsorted(rows[key], ids).clamp(max=len(rows[key]) - 1)]

        self.pooling.get_rows = get_rows

    def probe(self) -> None:
        """Features that should ignore a batch's weights get some too."""
        features = self.features
        if not (self._processor or isinstance(self._module, PLAIN)):
            features = [replace(feature, is_weighted=True) for feature in features]
        self.run(make_probe(features, choose_lengths(len(features), self._width, self.is_jagged)))

    def run(self, batch: Batch) -> Any:
        """The live module's output, once it is known to equal recwire's."""
        batch = {feature.name: batch[feature.name] for feature in self.features}
        device = "cpu" if self.has_stand_ins else next(iter(self.tensors.values())).device
        with self.pooling:
            output = call_on_probe(
                self._path, self._module, lambda: self._call(batch, torch.device(device))
            )
        if not self.has_stand_ins:
            self.tensors = self._collect_tensors()  # a hook may compute a weight
        output = self.unwrap(output)
        self.compare(batch, output)
        return output

    def _call(self, batch: Batch, device: torch.device) -> Any:
        """Runs the live module as a model would, and gives its output as a collection would."""
        if isinstance(self._module, PLAIN):
            (feature,) = self.features
            bags = batch[feature.name]
            bags = bags if feature.is_weighted else replace(bags, weights=None)
            output = call_plain(self._module, bags, device)
            return wrap_output(self._module, feature.name, bags, output)

        if self._processor:
            batch = {key: replace(bags, weights=None) for key, bags in batch.items()}
        features = to_kjt(batch).to(device)
        for processor in self._processor.values():
            features = processor(features)
        self._module.apply(forget_keys)
        return self._module(features)

    def unwrap(self, output: Any) -> Any:
        """The part of what the live module returns that a file gives too."""
        return output

    def compare(self, batch: Batch, output: Any) -> None:
        """Raises unless recwire gives `output` for `batch`, or for as much of it as is judged."""
        batch = {feature.name: batch[feature.name] for feature in self.features}
        if self.is_jagged:
            self._check_sequences(output, batch)
            batch = _take_first_ids(batch, max(MOST_VALUES // self._width, 1))
        else:
            self._check_pooled(output, len(batch[self.features[0].name].lengths))
            batch = _take_first_samples(batch, MOST_VALUES // self._width)

        matrices = []
        for described, matrix in zip(
            self._outputs, self.name_matrices(output).values(), strict=True
        ):
            bags = batch[described.get("jagged_feature") or self.features[0].name]
            values = snapshot(matrix[: len(bags.ids if self.is_jagged else bags.lengths)])
            # Only a quantised module's output_dtype earns a 16-bit type's tolerance.
            matrices.append(values if isinstance(self._module, QUANTISED) else values.float())
        self._replay(batch, matrices)

    def name_matrices(self, output: Any) -> dict[str, torch.Tensor]:
        """The values of the live module's output, under the names of recwire's outputs."""
        return {
            o["name"]: (output[o["keys"][0]] if self.is_jagged else output).values()
            for o in self._outputs
        }

    def _check_pooled(self, output: Any, batch_size: int) -> None:
        if not isinstance(output, KeyedTensor):
            raise refuse(self._path, self._module, f"it gives a {type(output).__name__}")
        self._expect("keys", output.keys(), self._outputs[0]["keys"])
        self._expect("widths", output.length_per_key(), self._outputs[0]["length_per_key"])
        self._expect("shape", output.values().shape, [batch_size, self._width])

    def _check_sequences(self, output: Any, batch: Batch) -> None:
        is_dict = isinstance(output, Mapping)
        if not is_dict or not all(isinstance(item, JaggedTensor) for item in output.values()):
            raise refuse(self._path, self._module, "it does not give a dict of JaggedTensors")
        self._expect("keys", sorted(output), sorted({o["keys"][0] for o in self._outputs}))
        for described in self._outputs:
            (key,), bags = described["keys"], batch[described["jagged_feature"]]
            shape = [len(bags.ids), *described["length_per_key"]]
            self._expect("shape", output[key].values().shape, shape)
            if output[key].lengths().tolist() != bags.lengths.tolist():
                why = f"its output '{key}' has other lengths than its input"
                raise refuse(self._path, self._module, why)

    def _expect(self, what: str, given: Sequence[object], wanted: Sequence[object]) -> None:
        if list(given) != wanted:
            why = f"its output has the {what} {list(given)}, not {wanted}"
            raise refuse(self._path, self._module, why)

    def _replay(self, batch: Batch, matrices: Sequence[torch.Tensor]) -> None:
        """In a model of only the rows that are read, with no quantising to hide a fault."""
        configs, tensors, batch = self._excerpt(batch)
        if not all(tensor.isfinite().all() for tensor in tensors.values()):
            return  # writing the whole table refuses it, with the row's real number
        with tempfile.TemporaryDirectory() as folder:
            try:
                _native.export(
                    model=self._new_model(configs),
                    path=os.fsencode(Path(folder) / "excerpt.rwm"),
                    weights=StateDictSource(tensors),
                    label="the module",
                    layout=-1,
                    packing=0,
                    device="cpu",
                    bounds=None,
                    metadata=None,
                    sample=(batch_parts(to_kjt(batch)), tuple(m.contiguous() for m in matrices)),
                    progress=None,
                    prefix=None,
                    exclude=(),
                    init_seed=None,
                    pad_rows=False,
                )
            except InvalidError as error:
                _, is_replay, why = str(error).partition("the stored sample: ")
                if is_replay:
                    raise refuse(self._path, self._module, why) from None
                raise

    def _excerpt(self, batch: Batch) -> tuple[dict[str, Any], dict[str, torch.Tensor], Batch]:
        configs = copy.deepcopy(self._configs)
        tables = _list_tables(configs)
        used: dict[str, torch.Tensor] = {}
        for features in _group_features(tables):
            kept = torch.tensor([0, self.features[0].padding_id or 0])
            ids = torch.cat([kept, *(batch[f].ids for f in features)]).unique()
            used |= dict.fromkeys(features, ids)

        tensors = {}
        for key, tensor in self.tensors.items():
            # A quantised table's scales and biases are beside its weight.
            table = tables.get(join(key.rpartition(".")[0], "weight"))
            ids = None if table is None else used[table["feature_names"][0]]
            tensors[key] = self._read(tensor, ids)
        for key, table in tables.items():
            table["num_embeddings"] = len(tensors[key])
            if padding := table.get("padding_idx"):
                table["padding_idx"] = used[table["feature_names"][0]].tolist().index(padding)
            if tensors[key].is_floating_point():
                table["data_type"] = "FP32"

        renumbered = {
            feature: replace(bags, ids=torch.searchsorted(used[feature], bags.ids))
            for feature, bags in batch.items()
        }
        return configs, tensors, renumbered

    def _read(self, tensor: torch.Tensor, ids: torch.Tensor | None) -> torch.Tensor:
        """The rows that a table has of `ids`, or all of a vector."""
        if ids is None:
            return snapshot(self.pooling.read_vector(tensor))
        return self.pooling.read(tensor, ids[ids < tensor.shape[0]]).cpu()


def _take_first_samples(batch: Batch, most: int) -> Batch:
    lengths = torch.stack([bags.lengths for bags in batch.values()]).sum(0)
    most = min(most, int((lengths.cumsum(0) < MOST_IDS).sum()))
    samples = torch.arange(len(lengths))[: max(most, 1)]
    return {key: bags.select(samples) for key, bags in batch.items()}


def _take_first_ids(batch: Batch, most: int) -> Batch:
    """In one bag for each feature, since an id's row does not depend on its bag."""
    firsts = {key: bags.ids[: min(most, MOST_IDS // len(batch))] for key, bags in batch.items()}
    return {key: Bags(ids, torch.tensor([len(ids)]), None) for key, ids in firsts.items()}


def _list_tables(configs: Mapping[str, Any]) -> dict[str, MutableMapping[str, Any]]:
    """The config of each table, by the key of its weight."""
    tables: dict[str, MutableMapping[str, Any]] = {}
    for path, config in configs.items():
        fields = config["metadata_dict"]
        if "num_embeddings" in fields:  # a plain table
            tables[join(path, "weight")] = ChainMap(fields, {"feature_names": [name_feature(path)]})
        owners = "embedding_bags" if "is_weighted" in fields else "embeddings"
        tables |= {join(path, f"{owners}.{t['name']}.weight"): t for t in fields.get("tables", ())}
    return tables


def _group_features(tables: Mapping[str, Any]) -> set[frozenset[str]]:
    """Features that share a table, even through other features, must number its rows alike."""
    groups: dict[str, frozenset[str]] = {}
    for table in tables.values():
        names = table["feature_names"]
        group = frozenset(names).union(*(groups.get(name, ()) for name in names))
        groups |= dict.fromkeys(group, group)
    return set(groups.values())
