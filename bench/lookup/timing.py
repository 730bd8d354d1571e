"""Checking that contenders agree, and timing them in turns."""

import itertools
import statistics
import time

import torch

from bench.lookup.contenders import Call

TURN_SECONDS = 0.04

# Idle worker threads spin for a while, on the cores that the next contender needs.
SETTLE_SECONDS = 0.03


def check_agreement(ours: list[Call], theirs: list[Call], dtype: str) -> None:
    """Runs every batch once, which also brings each contender's pages in."""
    for our_call, their_call in zip(ours, theirs, strict=True):
        output = our_call()
        # The sums are exact in fp32, but PyTorch rounds those of fp16 rows to fp16.
        expected = output.half().float() if dtype == "fp16" else output
        if not torch.equal(their_call(), expected):
            raise SystemExit(f"recwire and PyTorch disagree on {dtype} tables")


def median_seconds(contenders: list[list[Call]], n_rounds: int, n_threads: int) -> list[float]:
    """Each contender's median time for a call. They take turns, so that drift touches all alike."""
    rotations = [itertools.cycle(calls) for calls in contenders]
    samples: list[list[float]] = [[] for _ in contenders]

    for _ in range(n_rounds):
        for rotation, seconds in zip(rotations, samples, strict=True):
            if n_threads > 1:
                time.sleep(SETTLE_SECONDS)
            end_of_turn = time.perf_counter() + TURN_SECONDS
            while (start := time.perf_counter()) < end_of_turn:
                next(rotation)()
                seconds.append(time.perf_counter() - start)
    return [statistics.median(seconds) for seconds in samples]
