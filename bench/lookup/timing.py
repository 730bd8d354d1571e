"""Checking that contenders agree, and timing them in turns."""

import itertools
import re
import statistics
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import torch

# All that is timed. It gives its outputs.
Call = Callable[[], Sequence[torch.Tensor]]

TURN_SECONDS = 0.04

# Idle worker threads spin for a while, on the cores that the next contender needs.
SETTLE_SECONDS = 0.03


def check_agreement(
    ours: Sequence[Call], theirs: Sequence[Call], what: str, rounding: torch.dtype = torch.float32
) -> None:
    """Runs every call once, which also brings each contender's pages in."""
    for our_call, their_call in zip(ours, theirs, strict=True):
        for our_output, their_output in zip(our_call(), their_call(), strict=True):
            if not torch.equal(our_output.to(rounding).to(their_output.dtype), their_output):
                raise SystemExit(f"recwire disagrees with {what}")


def median_seconds(
    contenders: Mapping[str, Sequence[Call]], n_rounds: int, n_threads: int = 1, gap: float = 0
) -> dict[str, float]:
    """Each contender's median time for a call. They take turns, so that drift touches all alike."""
    # Each starts elsewhere in the rotation, so that none follows another through the same rows.
    rotations = {
        name: itertools.islice(itertools.cycle(calls), place * len(calls) // len(contenders), None)
        for place, (name, calls) in enumerate(contenders.items())
    }
    samples: dict[str, list[float]] = {name: [] for name in contenders}

    for _, name in itertools.product(range(n_rounds), contenders):
        if n_threads > 1:
            time.sleep(SETTLE_SECONDS)
        end_of_turn = time.perf_counter() + TURN_SECONDS
        while (began := time.perf_counter()) < end_of_turn:
            next(rotations[name])()
            samples[name].append(time.perf_counter() - began)
            if gap:
                time.sleep(gap)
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
