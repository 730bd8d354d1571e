"""What is measured, in order of value."""

from dataclasses import dataclass, replace
from itertools import count, groupby

from bench.gpu import targets
from bench.gpu.id_maps import MappedModel
from bench.gpu.triton_settings import Setting
from bench.lookup.workloads import N_TABLES, SEQUENCES, WORKLOADS, Model, Workload

SHARED = {workload.name: workload for workload in WORKLOADS} | {
    "sequences": Workload("sequences", SEQUENCES, 256, (500,) * len(SEQUENCES.rows))
}
BULK = SHARED["bulk"]
IN_HOST_MEMORY = replace(BULK.with_rows_up_to(100_000), name="host memory")
ID_MAPS = [
    Workload(name, MappedModel((10_000_000,), hashes=hashes), BULK.batch_size * N_TABLES, (20,))
    for name, hashes in (("MCH", False), ("HashZch", True))
]


@dataclass(frozen=True)
class Scale:
    n_copied_rows: int
    seconds: float  # for which each contender is timed
    max_batches: int
    patience: float  # seconds, for a contender
    setup_patience: float

    def shrink(self, workload: Workload) -> Workload:
        return workload

    def choose(self, workload: str, settings: list[Setting]) -> list[Setting]:
        return settings


class Tiny(Scale):
    _turns = count()

    def choose(self, workload: str, settings: list[Setting]) -> list[Setting]:
        """Triton's interpreter is slow, so only some cells use it, and take settings in turn."""
        if workload not in ("bulk", "short", "dlrm-16", "sequences"):
            return []
        return [settings[next(self._turns) % len(settings)]]

    def shrink(self, workload: Workload) -> Workload:
        model = workload.with_rows_up_to(200).model
        return replace(
            workload,
            model=replace(model, rows=model.rows[:2]),
            batch_size=5,
            bag_lengths=tuple(min(length, 3) for length in workload.bag_lengths[:2]),
        )


MEASUREMENT, REHEARSAL = Scale(65_536, 0.05, 256, 25, 75), Tiny(3, 0, 2, 120, 120)


@dataclass(frozen=True)
class Group:
    """Workloads that share a model."""

    model: Model
    dtype: str
    workloads: list[Workload]

    @property
    def is_in_host_memory(self) -> bool:
        return self.workloads[0].name == IN_HOST_MEMORY.name


def list_groups(scale: Scale) -> list[Group]:
    cells = [(SHARED[name], dtype) for dtype in targets.TYPES for name in targets.WORKLOADS]
    cells += [(IN_HOST_MEMORY, "fp32"), *((each, "fp16") for each in ID_MAPS)]
    cells += [(IN_HOST_MEMORY, "int8")]
    groups = []
    for (_, dtype), members in groupby(cells, lambda cell: (cell[0].model, cell[1])):
        workloads = [scale.shrink(workload) for workload, _ in members]
        groups.append(Group(workloads[0].model, dtype, workloads))
    return groups
