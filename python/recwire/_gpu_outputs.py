"""The outputs of one call on a GPU: their buffers, and the boundaries of sequences' bags."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from . import _gpu, _native
from ._errors import DeviceError
from ._native import Array, Context
from ._streams import DEFAULT_STREAM, find_gpu
from ._tensors import JaggedTensor, Parts, count_bags


class GpuOutputs:
    """It is made before the lookup is queued. `outputs` are as `describe` gives them."""

    def __init__(
        self,
        call: _gpu.Call,
        batch: Parts,
        context: Context,
        outputs: Sequence[Mapping[str, Any]],
        given: Sequence[object] | None,
    ) -> None:
        self._call, self._batch = call, batch
        self._boundaries = batch.offsets if batch.lengths is None else batch.lengths
        self._features = {
            each["name"]: each["jagged_feature"] for each in outputs if each.get("jagged_feature")
        }
        if given is None:
            self.buffers = self._new_buffers(outputs, context.find_batch_size(batch))
        else:
            self.buffers = tuple(call.write(buffer, "out") for buffer in given)

        # The caller may refill the batch once the lookup has ended, so the copy must come first.
        self._kept: Array | None = None
        if self._features and (gpu := find_gpu(batch.values)) is not None:
            _native.check_batch(batch)
            stream = call.stream if gpu == call.gpu else DEFAULT_STREAM
            self._kept = _gpu.copy(self._boundaries, stream)

    def add_boundaries(self, results: dict[str, Any]) -> dict[str, Any]:
        """Makes a JaggedTensor of each sequence, if the batch is on a GPU."""
        if (kept := self._kept) is not None:
            for name, feature in self._features.items():
                first, length = self._locate(feature)
                part = _native.view_part(kept, kept._origin, kept.dtype, (length,), first)
                has_offsets = self._batch.lengths is None
                results[name] = JaggedTensor._wrap(results[name].values(), part, has_offsets)
        return results

    def _new_buffers(
        self, outputs: Sequence[Mapping[str, Any]], batch_size: int
    ) -> tuple[object, ...]:
        buffers = []
        for output in outputs:
            feature = self._features.get(output["name"])
            n_rows = batch_size if feature is None else self._count_ids(feature)
            shape = (n_rows, sum(output["length_per_key"]))
            buffers.append(self._call.new_array(shape, output["dtype"]))
        return tuple(buffers)

    def _locate(self, feature: str) -> tuple[int, int]:
        """Where a feature's lengths or offsets start, and how many they are."""
        key, strides = self._batch.keys.index(feature), count_bags(self._batch)
        return sum(strides[:key]), strides[key] + (self._batch.lengths is None)

    @cached_property
    def _boundaries_on_host(self) -> memoryview:
        """One wait serves every feature."""
        self._call.hand_over()
        return memoryview(_native.copy_to_host(self._boundaries))

    def _count_ids(self, feature: str) -> int:
        """For bad lengths or offsets any number will do, since the model refuses them."""
        batch = self._batch
        if find_gpu(batch.values) is None:
            return int(_native.view_batch_key(batch, feature)[1].shape[0])

        n_all: int = batch.values.shape[0]
        if len(batch.keys) == 1:
            return n_all
        if self._call.is_captured:
            raise DeviceError(
                f"only the GPU knows how many ids '{feature}' has, so a graph needs out= for it"
            )
        first, length = self._locate(feature)
        numbers = self._boundaries_on_host[first : first + length]
        n_ids = numbers[-1] - numbers[0] if batch.lengths is None else sum(numbers)
        return min(max(n_ids, 0), n_all)
