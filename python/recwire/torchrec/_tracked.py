"""Deltas of a sharded model, from the ids that TorchRec's delta tracker has seen.

The first rank writes the file. Whenever the C library needs rows, that rank asks all ranks for
those that they hold.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

import torch
import torch.distributed as dist
from torch import nn
from torch.distributed._shard.sharded_tensor import ShardedTensor
from torch.distributed.tensor import DTensor
from torchrec.distributed.mc_embedding_modules import BaseShardedManagedCollisionEmbeddingCollection

from .. import _native
from .._deltas import DeltaWriter
from .._errors import InvalidError
from .._options import StrPath, describe
from .._wiring import unwrap_path
from ._load import list_local_shards

T = TypeVar("T")
Piece = tuple[torch.Tensor, int, torch.Tensor]
"""The places of some rows among those that were asked for, their first column, and their values."""


class _Ranks:
    """The calls that every rank must make together."""

    def __init__(self, group: dist.ProcessGroup) -> None:
        self._group, self._first = group, dist.get_global_rank(group, 0)
        self.is_first = group.rank() == 0

    def broadcast(self, value: Any = None) -> Any:
        box = [value]
        dist.broadcast_object_list(box, self._first, self._group)
        return box[0]

    def gather(self, values: list[T]) -> list[T]:
        lists: list[Any] = [[] for _ in range(self._group.size())]
        dist.gather_object(values, lists if self.is_first else None, self._first, self._group)
        return [value for each in lists for value in each]

    def gather_rows(self, key: str, tensor: Any, rows: torch.Tensor) -> list[Piece]:
        pieces = []
        for corner, shard in _list_matrices(key, tensor):
            places = ((rows >= corner[0]) & (rows < corner[0] + len(shard))).nonzero().flatten()
            values = shard.detach()[(rows[places] - corner[0]).to(shard.device)].cpu()
            pieces.append((places, corner[1], values))
        return self.gather(pieces)

    def lead(self, work: Callable[[], None], state: Mapping[str, Any]) -> None:
        """The first rank does `work`, and the others give it rows. All raise what it raises."""
        if not self.is_first:
            while isinstance(order := self.broadcast(), tuple):
                self.gather_rows(order[0], state[order[0]], order[1])
            if order is not None:
                raise order
            return
        try:
            work()
        except Exception as error:
            self.broadcast(error)
            raise
        self.broadcast(None)


def _list_matrices(key: str, tensor: Any) -> Iterator[tuple[Sequence[int], torch.Tensor]]:
    """This rank's shards, each after its first row and column. A vector counts as a column."""
    for corner, shard in list_local_shards(key, tensor):
        is_vector = len(tensor.size()) == 1
        yield ((sum(corner), 0), shard.reshape(-1, 1)) if is_vector else (corner, shard)


class _Spread:
    """Stands for a sharded tensor on the first rank, and holds the rows that are being read."""

    def __init__(self, ranks: _Ranks, key: str, tensor: Any) -> None:
        self._ranks, self._key, self._tensor = ranks, key, tensor
        self.shape, self.dtype = tuple(tensor.size()), tensor.dtype
        self._rows: torch.Tensor | None = None

    def _fetch(self, rows: torch.Tensor) -> torch.Tensor:
        self._ranks.broadcast((self._key, rows))
        values = torch.zeros(len(rows), *self.shape[1:] or [1], dtype=self.dtype)
        for places, left, piece in self._ranks.gather_rows(self._key, self._tensor, rows):
            values[places, left : left + piece.shape[1]] = piece
        return values.reshape(len(rows), *self.shape[1:])

    def expect_rows(self, rows: bytes) -> None:
        self._rows = torch.frombuffer(bytearray(rows), dtype=torch.int64)
        self._values = self._fetch(self._rows)

    def __getitem__(self, span: slice) -> torch.Tensor:
        if self._rows is None:
            return self._fetch(torch.arange(span.start, span.stop))
        first, end = torch.searchsorted(self._rows, torch.tensor([span.start, span.stop])).tolist()
        values = torch.zeros(span.stop - span.start, *self.shape[1:], dtype=self.dtype)
        values[self._rows[first:end] - span.start] = self._values[first:end]
        return values


class _MappedRows:
    """Notes the rows that the sharded tables behind id maps look up. The tracker misses those."""

    def __init__(self, model: nn.Module) -> None:
        self.features: dict[str, list[str]] = {}
        self._seen: dict[str, torch.Tensor] = {}
        for path, module in model.named_modules():
            if isinstance(module, BaseShardedManagedCollisionEmbeddingCollection):
                self._watch(f"{path}._embedding_module", module._embedding_module)

    def _watch(self, path: str, collection: Any) -> None:
        kind = "embedding_bags" if hasattr(collection, "embedding_bags") else "embeddings"
        configs = {
            _name_table(f"{path}.{kind}.{name}"): config
            for name, config in collection._table_name_to_config.items()
        }
        for table, config in configs.items():
            self.features[table] = config.feature_names
            self._seen[table] = torch.zeros(
                config.num_embeddings, dtype=torch.bool, device=collection._device
            )

        def note(_: nn.Module, arguments: tuple[Any, ...]) -> None:
            for table in configs:
                for feature in {*self.features[table]} & {*arguments[0].keys()}:
                    self._seen[table][arguments[0][feature].values()] = True

        for lookup in collection._lookups:
            lookup.register_forward_pre_hook(note)

    def take(self) -> dict[str, torch.Tensor]:
        """As the tracker's, they count from the start of a shard."""
        rows = {table: seen.nonzero().flatten() for table, seen in self._seen.items()}
        for seen in self._seen.values():
            seen.zero_()
        return rows


class TrackedDeltaWriter:
    """Writes a series of deltas from a DistributedModelParallel that has a delta tracker.

    `path` is the model file that the first delta will follow. It must hold the weights as they
    are now. `consumer` is this writer's name among the
    tracker's consumers. Every rank makes one, and only the first reads or writes files.

    Raises what `recwire.open` does; InvalidError too if the model has no tracker, and NotFoundError
    if it lacks a weight of the file.
    """

    def __init__(
        self,
        model: nn.Module,
        path: StrPath,
        *,
        consumer: str | None = None,
        weights_prefix: str | None = None,
    ) -> None:
        sharded: Any = model
        self._tracker: Any = getattr(model, "get_delta_tracker", lambda: None)()
        if self._tracker is None:
            raise InvalidError(
                "the model has no delta tracker: call its init_torchrec_delta_tracker() first, or "
                "use recwire.DeltaWriter if it is not sharded"
            )
        self._model, self._consumer, self._prefix = model, consumer, weights_prefix
        self._ranks = _Ranks(sharded._env.process_group)
        self._ranks.lead(lambda: self._open(path), {})
        self._mapped = _MappedRows(sharded.module)
        followed = self._tracker.fqn_to_feature_names() | self._mapped.features
        self._features = {_name_table(table): set(names) for table, names in followed.items()}
        # The tracker takes any module that has a table's name for that table, an id map included.
        for name in self._features.keys() - map(_name_table, model.state_dict()):
            del self._features[name]

    def _open(self, path: StrPath) -> None:
        head = _native.open_model(os.fsencode(path), "meta")
        keys = _native.find_weights(head, (*self._model.state_dict(),), "the module", self._prefix)
        blobs = zip(keys, describe(head)["blobs"], strict=True)
        self._tables = {_name_table(key): blob for key, blob in blobs if blob["kind"] == "table"}
        self._writer = DeltaWriter(path)

    def _read_tracker(self) -> Mapping[str, torch.Tensor]:
        """The tracker fails on a table that has had no lookup since it was last read."""
        tracker = self._tracker
        first_unread = tracker.per_consumer_batch_idx[self._consumer or tracker.DEFAULT_CONSUMER]
        lookups = tracker.store.per_fqn_lookups
        idle = {
            t: lookups.pop(t) for t, made in [*lookups.items()] if not _has_news(made, first_unread)
        }
        ids: Mapping[str, torch.Tensor] = tracker.get_unique_ids(self._consumer)
        tracker.store.per_fqn_lookups |= idle
        return ids

    def _list_changes(self, state: Mapping[str, Any]) -> list[tuple[str, torch.Tensor]]:
        """The rows that may have changed, by table, as far as this rank knows.

        The tracker counts from the start of a shard, and gives all of a feature's ids to the first
        table that reads it. So they are taken for each table that may have been meant.
        """
        features = self._features
        keys = {_name_table(key): key for key in state}
        changes = []
        for reported, ids in [*self._read_tracker().items(), *self._mapped.take().items()]:
            tables = [
                t for t in features if features[t] & features.get(_name_table(reported), set())
            ]
            shards = (s for t in tables for s in list_local_shards(keys[t], state[keys[t]]))
            for top, n_rows in {(corner[0], len(shard)) for corner, shard in shards}:
                rows = ids[(ids >= 0) & (ids < n_rows)].cpu().long() + top
                changes += [(table, rows) for table in tables]
        return changes

    def write(self, path: StrPath) -> None:
        """Writes the next delta. Every rank calls it, between two steps of training.

        A table that the tracker does not follow is written whole.

        Raises what `recwire.DeltaWriter.write` does, on every rank. The ids are then still noted.
        """
        state = self._model.state_dict()
        changes = self._ranks.gather(self._list_changes(state))
        self._ranks.lead(lambda: self._write(state, changes, path), state)

    def _write(
        self, state: Mapping[str, Any], changes: list[tuple[str, torch.Tensor]], path: StrPath
    ) -> None:
        untracked = self._tables.keys() - self._features.keys()
        changes += [(table, torch.arange(self._tables[table]["rows"])) for table in untracked]
        for table, rows in changes:
            if (blob := self._tables.get(table)) is not None:
                self._writer.note({blob["name"]: rows[rows < blob["rows"]]})

        source = {
            key: _Spread(self._ranks, key, t) if isinstance(t, ShardedTensor | DTensor) else t
            for key, t in state.items()
        }
        self._writer.write(source, path, weights_prefix=self._prefix)


def _has_news(lookups: Sequence[Any], first_unread: int) -> bool:
    return any(lookup.batch_idx >= first_unread for lookup in lookups)


def _name_table(key: str) -> str:
    """The same for a table's key in a state_dict as for its name in the tracker."""
    return unwrap_path(key.removesuffix(".weight"))
