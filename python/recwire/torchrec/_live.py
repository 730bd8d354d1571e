"""Running a user's modules without changing them, and with stand-ins for weights that they lack."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import nn
from torch.nn import functional
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_map_only
from torchrec.modules.fused_embedding_modules import FusedEmbeddingBagCollection
from torchrec.modules.hash_mc_modules import HashZchManagedCollisionModule
from torchrec.modules.mc_modules import ManagedCollisionCollection
from torchrec.modules.regroup import KTRegroupAsDict
from torchrec.quant import embedding_modules as quant

from ._configs import BLOB

# A larger buffer is a table, which would be too costly to copy.
_MOST_SAVED_BYTES = 1 << 20


@contextmanager
def undisturbed(*roots: nn.Module) -> Iterator[None]:
    """Eval mode, with no gradients or autocast, after which each root is as it was."""
    devices = {t.device for root in roots for t in (*root.parameters(), *root.buffers())}
    with ExitStack() as stack:
        stack.enter_context(torch.random.fork_rng([d for d in devices if d.type == "cuda"]))
        stack.enter_context(torch.compiler.set_stance("force_eager"))
        stack.enter_context(torch.no_grad())
        stack.enter_context(torch.device("cpu"))
        for kind in ("cpu", "cuda"):
            if torch.is_autocast_enabled(kind):
                stack.enter_context(torch.autocast(kind, enabled=False))
        for module in _list_modules(roots):
            stack.enter_context(_restoring(module))
            _prepare(module)
            # Not eval(): a subclass's may do more than can be undone, such as merging weights.
            stack.callback(setattr, module, "training", module.training)
            module.training = False
        yield


def _list_modules(roots: Sequence[nn.Module]) -> list[nn.Module]:
    """A fused EBC's kernels are not its children, and count each call as an optimiser's step."""
    modules = [module for root in roots for module in root.modules()]
    fused = [module for module in modules if isinstance(module, FusedEmbeddingBagCollection)]
    return modules + [m for ebc in fused for kernel in ebc._emb_modules for m in kernel.modules()]


@contextmanager
def _restoring(module: nn.Module) -> Iterator[None]:
    attributes, buffers = dict(vars(module)), dict(module._buffers)
    saved = [(b, b.clone()) for b in buffers.values() if b is not None and _is_small(b)]
    try:
        yield
    finally:
        for current, earlier in ((vars(module), attributes), (module._buffers, buffers)):
            if isinstance(current, dict):  # TorchScript's buffers are not
                current.clear()
                current.update(earlier)
        for buffer, copy in saved:
            if not torch.equal(buffer, copy):
                buffer.data.copy_(copy)


def _is_small(tensor: torch.Tensor) -> bool:
    is_plain = type(tensor) is torch.Tensor and tensor.layout == torch.strided
    return is_plain and not tensor.is_meta and tensor.nbytes <= _MOST_SAVED_BYTES


def forget_keys(module: nn.Module) -> None:
    """Some modules take every batch to have its keys in the order of their first one."""
    if isinstance(module, KTRegroupAsDict):
        module.clear_cache()
    elif isinstance(module, quant.EmbeddingBagCollection | quant.EmbeddingCollection):
        module._features_order = None
    elif isinstance(module, ManagedCollisionCollection):
        module._features_order, module._created_feature_order = [], [False]


def _prepare(module: nn.Module) -> None:
    """Keeps a module from writing rows, and from what only training needs."""
    forget_keys(module)
    if isinstance(module, HashZchManagedCollisionModule):
        unused = ("_eviction_module", "_scalar_logger", "_hash_zch_runtime_meta")
        vars(module).update(dict.fromkeys(unused), _evicted_indices=[], _tb_logging_frequency=0)
    elif isinstance(module, nn.Embedding | nn.EmbeddingBag):
        module.max_norm = None  # an exported table that it would change was refused before
    if BLOB in module._buffers:
        vars(module).pop("forward", None)  # what encapsulating it put there


def make_stand_in_rows(name: str, ids: torch.Tensor, dim: int) -> torch.Tensor:
    """Values between -8 and 8, which depend only on the weight's name, the row and the column."""
    mixed = (ids[:, None] * dim + torch.arange(dim) + zlib.crc32(name.encode())) % (2**31 - 1)
    for _ in range(3):
        mixed = (mixed * mixed + 1_234_567_891) % (2**31 - 1)
    return ((mixed % 4096).float() + 0.5) / 256 - 8


class Pooling(TorchFunctionMode):
    """Lets a module pool what PyTorch alone could not, and never lets it write to a table.

    The tensors in `replaced` read as stand-ins, whatever their size and wherever they are. Weights
    may be of another type than their table, and go with MEAN, as in FBGEMM's kernels.
    """

    def __init__(self, replaced: Mapping[str, torch.Tensor], padding_idx: int | None) -> None:
        super().__init__()
        self._expected = {"max_norm": None, "padding_idx": padding_idx}
        self.get_rows: Callable[[str, torch.Tensor, int], torch.Tensor] = make_stand_in_rows
        self._names = {id(tensor): name for name, tensor in replaced.items()}

    def read(self, tensor: torch.Tensor, ids: torch.Tensor) -> torch.Tensor:
        """Rows of a table, or of what stands in for it. Tied weights share their stand-in."""
        name = self._names.get(id(tensor))
        return (
            tensor[ids.to(tensor.device)]
            if name is None
            else self.get_rows(name, ids, tensor.shape[1])
        )

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if self._names:
            args, kwargs = tree_map_only(torch.Tensor, self.read_vector, (args, kwargs))
        ours = {functional.embedding_bag: self._pool, functional.embedding: self._look_up}
        return ours.get(func, func)(*args, **kwargs or {})

    def read_vector(self, tensor: torch.Tensor) -> torch.Tensor:
        name = self._names.get(id(tensor))
        if name is None or tensor.dim() != 1:
            return tensor
        return self.get_rows(name, torch.tensor([0]), len(tensor))[0]

    def _look_up(self, ids: torch.Tensor, table: torch.Tensor, **options: Any) -> torch.Tensor:
        if options["max_norm"] is not None:
            raise ValueError(f"it looks ids up with max_norm={options['max_norm']!r}")
        if id(table) not in self._names:
            return functional.embedding(ids, table, **options)
        return self.read(table, ids.flatten().long()).unflatten(0, ids.shape)

    def _pool(self, ids: torch.Tensor, table: torch.Tensor, **options: Any) -> torch.Tensor:
        for option, expected in self._expected.items():
            if options[option] != expected:
                raise ValueError(f"it pools with {option}={options[option]!r}")
        if id(table) in self._names:
            ids, table = self._excerpt(ids, table, options)

        weights = options["per_sample_weights"]
        if weights is not None:
            if options["mode"] == "mean" and options["include_last_offset"]:
                lengths = options["offsets"].diff()
                weights, options["mode"] = weights / lengths.repeat_interleave(lengths), "sum"
            if weights.dtype != table.dtype:
                ids, table = self._excerpt(ids, table, options)
                table, weights = table.float(), weights.float()
        return functional.embedding_bag(ids, table, **options | {"per_sample_weights": weights})

    def _excerpt(
        self, ids: torch.Tensor, table: torch.Tensor, options: dict[str, Any]
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """Only the rows that are read, numbered afresh in `ids` and in `options`."""
        used, ids = ids.unique(return_inverse=True)
        if (padding := options["padding_idx"]) is not None:
            options["padding_idx"] = used.tolist().index(padding) if padding in used else None
        return ids, self.read(table, used)


class FloatKernel(nn.Module):
    """Takes the place of one of a module's FBGEMM kernels, which cannot read stand-ins."""

    def __init__(self, lookups: Sequence[tuple[torch.Tensor, str]]) -> None:
        super().__init__()
        self._lookups = lookups  # the table and the pooling mode of each feature, or else "none"

    def forward(
        self,
        indices: torch.Tensor,
        offsets: torch.Tensor,
        per_sample_weights: torch.Tensor | None = None,
    ) -> torch.Tensor:
        if self._lookups[0][1] == "none":
            counts = offsets[:: (len(offsets) - 1) // len(self._lookups)].diff().tolist()
            pairs = zip(indices.split(counts), self._lookups, strict=True)
            return torch.cat([functional.embedding(ids, table) for ids, (table, _) in pairs])
        pooled = [
            functional.embedding_bag(
                indices.long(),
                table,
                offsets.long(),
                mode=mode,
                per_sample_weights=per_sample_weights,
                include_last_offset=True,
            ).chunk(len(self._lookups))[place]
            for place, (table, mode) in enumerate(self._lookups)
        ]
        return torch.cat(pooled, dim=1)
