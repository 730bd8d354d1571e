"""Checking and timing one contender, whatever becomes of it."""

import faulthandler
import statistics
import time
import traceback
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial

import torch

from bench.gpu.driver import Gpu, Work, in_order
from bench.gpu.journal import STOPPED, Entry, Journal
from bench.lookup.timing import Call

Outputs = Sequence[Sequence[torch.Tensor]]  # of the last few calls
Launch = Callable[[ExitStack, Sequence[Work]], Work]  # a method of Gpu


@dataclass(frozen=True)
class Trial:
    calls: Sequence[Call]  # one for each batch
    launch: Launch
    n_kept: int  # calls whose outputs last, and so do not share memory
    check: Callable[[Outputs], object]  # raises an error if they are wrong


@dataclass(frozen=True)
class Contender:
    name: str
    setting: str
    prepare: Callable[[ExitStack], Trial]


def require_close(outputs: Outputs, expected: Sequence[torch.Tensor], tolerance: float) -> None:
    """The outputs of one call are compared as one vector."""
    for parts, wanted in zip(outputs, expected, strict=True):
        found = torch.cat([part.flatten() for part in parts])
        if not torch.allclose(found, wanted.flatten(), tolerance, tolerance):
            error = float((found - wanted.flatten()).abs().max())
            raise ValueError(f"its output is off the reference by {error:g}")


def measure(gpu: Gpu, contender: Contender, seconds: float) -> list[float]:
    """Times whole rotations of the batches for about that long. Gives the mean call of each."""
    with ExitStack() as owner:
        trial = contender.prepare(owner)
        kept: deque[Sequence[torch.Tensor]] = deque(maxlen=trial.n_kept)
        works = [partial(lambda call: kept.append(call()), call) for call in trial.calls]
        gpu.run(in_order(works))  # whatever compiles or allocates does so now
        rotation = trial.launch(owner, works)

        # What is checked is the very thing that will be timed.
        for outputs in kept:
            for output in outputs:
                output.fill_(torch.nan)
        gpu.run(rotation)
        trial.check(list(kept))

        samples: list[float] = []
        end = time.monotonic() + seconds
        while len(samples) < (3 if seconds else 1) or time.monotonic() < end:
            samples.append(gpu.time(rotation) / len(works))
        return samples


class Runner:
    """Takes each step once, and writes down how it went."""

    def __init__(self, gpu: Gpu, journal: Journal, seconds: float) -> None:
        """Each contender is timed for that long."""
        self._gpu, self._journal, self._seconds = gpu, journal, seconds

    def attempt(self, step: Entry, action: Callable[[], Entry], patience: float) -> None:
        """A step that outlasts its `patience`, in seconds, ends the process."""
        if (earlier := self._journal.find(step)) and earlier.failure:
            return
        if self._journal.keeps_stopping(step):
            self._journal.add(
                replace(step, failure="it was left out, having stopped two processes")
            )
            return

        print(time.strftime("%T"), *step.step, flush=True)
        self._journal.add(replace(step, failure=STOPPED))
        faulthandler.dump_traceback_later(patience, exit=True, file=2)
        try:
            outcome = action()
        except (Exception, SystemExit) as error:
            traceback.print_exc()
            outcome = replace(step, failure=f"{type(error).__name__}: {error}".splitlines()[0])
            self._journal.add(replace(step, failure=f"{outcome.failure}; {STOPPED}"))
            self._gpu.require_sound()  # or else only a new process can go on
        finally:
            faulthandler.cancel_dump_traceback_later()
        self._journal.add(outcome)

    def time(self, cell: Entry, contender: Contender, patience: float) -> None:
        step = replace(cell, contender=contender.name, setting=contender.setting)

        def action() -> Entry:
            samples = sorted(measure(self._gpu, contender, self._seconds))
            median, quarter = statistics.median(samples), len(samples) // 4
            spread = (samples[-1 - quarter] - samples[quarter]) / median
            return replace(step, seconds=median, spread=spread)

        if self._journal.find(step) is None:
            self.attempt(step, action, patience)
