"""The results so far, in a file that is whole after every line.

A kernel's fault spoils the process that launched it. So a step is written down as having stopped
the process before it begins, and the next process carries on after it.
"""

import json
import math
from dataclasses import asdict, dataclass
from pathlib import Path

STOPPED = "it stopped the process or ran out of time"

# Contenders. The fastest of a rival's settings stands for it.
RECWIRE, VARIANT = "recwire", "recwire variant"
RECWIRE_EAGER, RECWIRE_ALONE = "recwire eager", "recwire alone in a graph"
GATHER, TRITON, COPY = "gather", "Triton", "copy"
PYTORCH, PYTORCH_EAGER = "PyTorch graph", "PyTorch eager"

# Steps that time nothing.
UNTIMED = MACHINE, SETUP, FINISHED = "machine", "setup", "finished"

# In place of a machine.
REHEARSAL = "A rehearsal on the driver's double, which measures nothing"

# A workload's name and a type.
Cell = tuple[str, str]


@dataclass(frozen=True)
class Entry:
    workload: str
    dtype: str
    contender: str
    setting: str = ""
    failure: str = ""
    seconds: float = math.nan  # of one call: the median
    spread: float = math.nan  # between the quartiles, over the median
    n_bytes: int = 0  # of a setup: that one call must read or write

    @property
    def cell(self) -> Cell:
        return self.workload, self.dtype

    @property
    def step(self) -> tuple[str, ...]:
        return *self.cell, self.contender, self.setting


class Journal:
    """A later entry for a step replaces an earlier one."""

    def __init__(self, path: Path) -> None:
        self._path = path
        lines = path.read_text().splitlines() if path.exists() else []
        self._steps = {entry.step: entry for entry in (Entry(**json.loads(x)) for x in lines)}

    @property
    def entries(self) -> list[Entry]:
        return list(self._steps.values())

    def find(self, step: Entry) -> Entry | None:
        return self._steps.get(step.step)

    def add(self, entry: Entry) -> None:
        self._steps[entry.step] = entry
        with self._path.open("a") as file:
            file.write(json.dumps(asdict(entry)) + "\n")

    def keeps_stopping(self, step: Entry) -> bool:
        """Each new process costs seconds, so a rival gets two chances, and recwire two for each
        workload."""
        stops = [e for e in self.entries if e.contender == step.contender and STOPPED in e.failure]
        if step.contender.startswith(RECWIRE) or step.contender == SETUP:
            stops = [entry for entry in stops if entry.workload == step.workload]
        return len(stops) >= 2
