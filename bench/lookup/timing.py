"""Checking that contenders agree, and timing them in turns."""

import itertools
import re
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch

# All that is timed. It gives its outputs.
Call = Callable[[], Sequence[torch.Tensor]]

TURN_SECONDS = 0.04

# Idle worker threads spin for a while, on the cores that the next contender needs.
SETTLE_SECONDS = 0.03


def giving(outputs: Sequence[torch.Tensor], work: Callable[[], object]) -> Call:
    def call() -> Sequence[torch.Tensor]:
        work()
        return outputs

    return call


class Remote(NamedTuple):
    """Calls that another process holds."""

    apply: Callable[..., Any]  # runs a function there, on them and on any further arguments


# A call for each batch of a rotation.
Contender = Sequence[Call] | Remote


def apply(function: Callable[..., Any], contender: Contender, *arguments: object) -> Any:
    if isinstance(contender, Remote):
        return contender.apply(function, *arguments)
    return function(contender, *arguments)


def warm_up(calls: Iterable[Call]) -> None:
    """recwire verifies each block of a table when it first reads it."""
    for call in calls:
        call()


def run_call(calls: Sequence[Call], place: int) -> Sequence[torch.Tensor]:
    return calls[place]()


def check_agreement(
    ours: Contender, theirs: Contender, what: str, rounding: torch.dtype = torch.float32
) -> None:
    """On the first batch and the last."""
    for place in (0, -1):
        # Two of recwire's contenders share their buffers, so this copies ours and spoils them.
        buffers = apply(run_call, ours, place)
        expected = [each.to(rounding, copy=True) for each in buffers]
        for each in buffers:
            each.fill_(torch.nan)
        for our_output, their_output in zip(expected, apply(run_call, theirs, place), strict=True):
            if not torch.equal(our_output.to(their_output.dtype), their_output):
                raise SystemExit(f"recwire disagrees with {what}")


def take_turn(calls: Sequence[Call], place: int, seconds: float, gap: float) -> list[float]:
    samples: list[float] = []
    end_of_turn = time.perf_counter() + seconds
    while (began := time.perf_counter()) < end_of_turn or not samples:
        calls[(place + len(samples)) % len(calls)]()
        samples.append(time.perf_counter() - began)
        if gap:
            time.sleep(gap)
    return samples


def median_seconds(
    contenders: Mapping[str, Contender],
    n_rounds: int,
    n_threads: int = 1,
    gap: float = 0,
    turn_seconds: float = TURN_SECONDS,
) -> dict[str, float]:
    """Each contender's median time for a call. They take turns, so that drift touches all alike."""
    samples: dict[str, list[float]] = {name: [] for name in contenders}
    place = 0  # each goes on where the last one stopped, so that none finds its rows in a cache
    for _, name in itertools.product(range(n_rounds), contenders):
        if n_threads > 1:
            time.sleep(SETTLE_SECONDS)
        turn = apply(take_turn, contenders[name], place, turn_seconds, gap)
        samples[name] += turn
        place += len(turn)
    return {name: statistics.median(seconds) for name, seconds in samples.items()}


class Start(NamedTuple):
    seconds: float  # until the first line
    answer: float  # on that line
    megabytes: dict[str, float]  # by their names in /proc/self/status


def start(command: Sequence[str | Path]) -> Start:
    """Times a fresh process, which prints a number and then its /proc/self/status."""
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout is not None
        first_line = process.stdout.readline()
        seconds = time.perf_counter() - began
        sizes = re.findall(r"(\w+):\s*(\d+) kB", process.stdout.read())
    if process.returncode != 0 or not sizes:
        raise SystemExit(f"{command[0]} failed")
    return Start(seconds, float(first_line), {name: int(kb) * 1024 / 1e6 for name, kb in sizes})
