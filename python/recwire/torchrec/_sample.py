"""Running a model once, with hooks, to learn its wiring and what its sparse modules give."""

from __future__ import annotations

import inspect
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import torch
from torch import nn
from torchrec import KeyedJaggedTensor
from torchrec.modules.regroup import KTRegroupAsDict

from .. import _tensors
from .._errors import DeviceError, InvalidError, UnsupportedError
from ._configs import EBC_CHILD

if TYPE_CHECKING:
    from .._native import _Parts


def _snapshot(tensor: torch.Tensor) -> torch.Tensor:
    """The rest of the model may go on to change a tensor in place."""
    return tensor.detach().to("cpu", copy=True)


@dataclass
class _Bags:
    """One feature's input, on the CPU."""

    values: torch.Tensor
    lengths: torch.Tensor
    weights: torch.Tensor | None
    inverse: torch.Tensor | None

    @classmethod
    def take(cls, batch: KeyedJaggedTensor, feature: str, is_weighted: bool) -> _Bags:
        bags, inverse = batch[feature], batch.inverse_indices_or_none()
        weights = bags.weights_or_none() if is_weighted else None
        return cls(
            _snapshot(bags.values()).long(),
            _snapshot(bags.lengths()).long(),
            None if weights is None else _snapshot(weights).float(),
            None if inverse is None else _snapshot(inverse[1][inverse[0].index(feature)]).long(),
        )

    def absorb(self, other: _Bags) -> bool:
        """Whether one batch can hold both. Weights that only `other` reads are kept."""
        if self.weights is None:
            self.weights = other.weights
        pairs = [(self.values, other.values), (self.lengths, other.lengths)]
        pairs += [(self.get_inverse_indices(), other.get_inverse_indices())]
        pairs += [] if other.weights is None else [(self.weights, other.weights)]
        return all(torch.equal(ours, theirs) for ours, theirs in pairs)

    def get_inverse_indices(self) -> torch.Tensor:
        return torch.arange(len(self.lengths)) if self.inverse is None else self.inverse

    def get_weights(self) -> torch.Tensor:
        return torch.ones(len(self.values)) if self.weights is None else self.weights


class Trace:
    """What the sparse modules at `found` take and give when `root` is called with `sample`."""

    def __init__(
        self,
        root: nn.Module,
        found: Mapping[str, nn.Module],
        sample: Any,
        inputs: Mapping[str, Sequence[str]],
    ) -> None:
        self.inputs = dict(inputs)
        """The paths of the modules that feed each regroup."""
        self._found = found
        self._features: dict[str, _Bags] = {}
        self._pooled: dict[str, Any] = {}  # the KeyedTensors themselves, to be recognised later
        self._blocks: dict[str, dict[str, torch.Tensor]] = {}
        self._groups: dict[str, torch.Tensor] = {}
        self._called: set[str] = set()

        if any(t.is_meta for module in found.values() for t in module.state_dict().values()):
            raise DeviceError("the module is on meta, and so cannot run a sample")
        with ExitStack() as cleanup, torch.no_grad():
            for module in root.modules():
                cleanup.callback(setattr, module, "training", module.training)
            root.eval()
            for path, module in found.items():
                hook = partial(self._record, path)
                cleanup.enter_context(module.register_forward_hook(hook, with_kwargs=True))
            self._run(root, sample)

        if idle := [path for path in found if path not in self._called]:
            raise InvalidError(
                f"the sample never reaches '{idle[0]}'. To leave it out, pass exclude={idle}"
            )

    def _run(self, root: nn.Module, sample: Any) -> None:
        if isinstance(sample, _tensors.KeyedJaggedTensor):
            raise TypeError("the module is run on the sample, so give TorchRec's KeyedJaggedTensor")
        if isinstance(sample, tuple) and not hasattr(sample, "_fields"):
            root(*sample)
        elif isinstance(sample, dict):
            root(**sample)
        elif not isinstance(sample, KeyedJaggedTensor) or _takes_one_argument(root):
            root(sample)
        else:
            self._run_sparse_modules(sample)

    def _run_sparse_modules(self, batch: KeyedJaggedTensor) -> None:
        """For a model that needs more than a batch, such as DLRM, or that has no forward."""
        regroups = {p: m for p, m in self._found.items() if isinstance(m, KTRegroupAsDict)}
        pooled = {p: m(batch) for p, m in self._found.items() if p not in regroups}
        for path, regroup in regroups.items():
            wanted = {key for group in regroup._groups for key in group}
            sources = [p for p, tensor in pooled.items() if wanted & set(tensor.keys())]
            regroup([pooled[p] for p in self.inputs.get(path, sources)])
            regroup.clear_cache()  # the model's own forward may list the inputs in another order

    def _record(self, path: str, module: nn.Module, args: Any, kwargs: Any, output: Any) -> None:
        given = args[0] if args else next(iter(kwargs.values()))
        if isinstance(module, KTRegroupAsDict):
            self.inputs[path] = self._find_sources(path, module, given)
            self._groups |= {name: _snapshot(matrix) for name, matrix in output.items()}
        else:
            self._record_batch(path, module, given)
            self._pooled[path] = output
            self._blocks[path] = {key: _snapshot(block) for key, block in output.to_dict().items()}
        self._called.add(path)

    def _record_batch(self, path: str, module: nn.Module, batch: KeyedJaggedTensor) -> None:
        ebc = getattr(module, EBC_CHILD, module)
        for table in ebc.embedding_bag_configs():
            for feature in table.feature_names:
                is_plain = ebc is module and not hasattr(module, "feature_processor")
                bags = _Bags.take(batch, feature, is_plain and ebc.is_weighted())
                if not self._features.setdefault(feature, bags).absorb(bags):
                    raise UnsupportedError(
                        f"'{path}' gets other bags of the feature '{feature}' than an earlier call "
                        "did, but one batch feeds every module of a recwire model"
                    )

    def _find_sources(self, path: str, regroup: nn.Module, given: Sequence[Any]) -> list[str]:
        wanted = {key for group in regroup._groups for key in group}
        sources = []
        for tensor in given:
            if (source := self._find_source(tensor)) is not None:
                sources.append(source)
            elif foreign := wanted & set(tensor.keys()):
                raise UnsupportedError(
                    f"the regroup '{path}' takes '{min(foreign)}' from a tensor that no exported "
                    f"module gave. To leave it out, pass exclude={[path]}"
                )
        return sources

    def _find_source(self, tensor: Any) -> str | None:
        """The module that gave `tensor`, or else the only one that gave an equal of it."""
        for path, pooled in self._pooled.items():
            if pooled.values() is tensor.values():
                return path

        blocks = {key: block.cpu() for key, block in tensor.to_dict().items()}
        equals = [
            path
            for path, recorded in self._blocks.items()
            if blocks.keys() == recorded.keys()
            and all(torch.equal(block, recorded[key]) for key, block in blocks.items())
        ]
        return equals[0] if len(equals) == 1 else None

    def store(self, description: Mapping[str, Any]) -> tuple[_Parts, tuple[object, ...]]:
        """The batch, and TorchRec's outputs in the order of the model that is described."""
        outputs = tuple(self._gather(output) for output in description["outputs"])
        keys, bags = tuple(self._features), list(self._features.values())
        is_weighted = any(b.weights is not None for b in bags)
        has_inverse = any(b.inverse is not None for b in bags)
        indices = [b.get_inverse_indices() for b in bags]
        if len({len(row) for row in indices}) > 1:
            raise UnsupportedError("the sample's features have different batch sizes")

        batch = _tensors.Parts(
            keys=keys,
            values=torch.cat([b.values for b in bags]),
            lengths=torch.cat([b.lengths for b in bags]),
            offsets=None,
            weights=torch.cat([b.get_weights() for b in bags]) if is_weighted else None,
            stride_per_key=tuple(len(b.lengths) for b in bags) if has_inverse else None,
            inverse_keys=keys if has_inverse else (),
            inverse_indices=torch.stack(indices) if has_inverse else None,
        )
        return batch, outputs

    def _gather(self, output: Mapping[str, Any]) -> torch.Tensor:
        """By key, since a quantised EBC orders its blocks by pooling mode."""
        name = output["name"]
        if name in self._groups:
            return self._groups[name].contiguous()
        blocks = self._blocks[name if name in self._blocks else ""]
        return torch.cat([blocks[key] for key in output["keys"]], dim=1)


def _takes_one_argument(module: nn.Module) -> bool:
    try:
        inspect.signature(module.forward).bind(None)
    except TypeError:
        return False
    return type(module).forward is not nn.Module.forward
