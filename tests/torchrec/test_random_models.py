"""Random models against live TorchRec, and against float64 arithmetic.

A value may be off by FP32_SHARE of the sum of its terms' magnitudes, plus fp16's or bf16's
precision wherever a result is rounded to one. Where TorchRec cannot run a case, float64 judges.
"""

from functools import cache

import numpy as np
import pytest
import random_sequences
import recwire
import torch
from random_models import KINDS, QUANTISED_TYPES, ROUNDING, Case
from recording.ir_json import describe

SEEDS = range(400)
MIXED_SEEDS = range(120)
FP32_SHARE = 1e-6
FP16_STEP = 2.0**-24

make_case = cache(Case)
make_mixed_case = cache(random_sequences.MixedCase)


def assert_near(actual, expected, magnitudes, rounding, what):
    tolerance = (FP32_SHARE + rounding) * magnitudes + (FP16_STEP if rounding else 0)
    assert actual.shape == expected.shape, what
    assert np.all(abs(actual - expected) <= tolerance), what


def run_torchrec(case):
    if case.refusal is None:
        return case.judge(case.batch)
    if case.refusal == "weights":
        with pytest.raises((RuntimeError, NotImplementedError)):
            case.judge(case.batch)
    return None  # these modules ignore inverse indices, or fail


def export(case, path):
    if case.storage == "pea":
        recwire.export(describe(case.exported), path, weights=case.exported.state_dict())
        return

    try:
        case.exported(case.batch)
    except (RuntimeError, NotImplementedError, AssertionError):
        can_run = False
    else:
        can_run = case.refusal is None
    sources = [f"parts.{name}" for name in case.exported.regrouped]
    wiring = {"sample": case.batch} if can_run else {"inputs": sources and {"regroup": sources}}
    report = recwire.export(case.exported, path, case.dtype, **wiring)
    assert report.replay.largest_share <= 1


@pytest.mark.parametrize("seed", SEEDS)
@torch.no_grad()
def test_random_model(seed, path):
    case = make_case(seed)
    export(case, path)
    ours = recwire.open(path, threads=1 + seed % 3)(case.batch)
    theirs = run_torchrec(case)

    assert ours.keys() == case.outputs.keys()
    for name, (blocks, narrowed) in case.outputs.items():
        assert ours[name].keys() == [key for key, _ in blocks]
        dtype = {None: "float32", "FP16": "float16", "BF16": "bfloat16"}[narrowed]
        assert ours[name].values().dtype == dtype
        for place, (key, lookup) in enumerate(blocks):
            columns = slice(*np.cumsum([0, *ours[name].length_per_key()])[place : place + 2])
            actual = torch.from_dlpack(ours[name])[:, columns].double().numpy()
            exact, magnitudes = lookup.pool(case.batch)
            rounding = ROUNDING.get(narrowed, 0)
            assert_near(actual, exact, magnitudes, rounding, f"{name}: {key}, by float64")

            if theirs is not None:
                is_keyed = name.startswith("parts.") or case.storage == "pea"
                expected = (theirs[name][key] if is_keyed else theirs[name][:, columns]).double()
                rounding += lookup.rounding
                assert_near(actual, expected.numpy(), magnitudes, rounding, f"{name}: {key}")


def test_the_seeds_cover_every_trait():
    judged = [case for case in map(make_case, SEEDS) if case.refusal is None]
    wanted = {*KINDS, *QUANTISED_TYPES, "BF16", "SUM", "MEAN", "variable stride"}
    wanted |= {"float", "quantised", "converted", "pea"}
    wanted |= {f"regroup to {narrowed}" for narrowed in (None, "FP16", "BF16")}
    assert set().union(*(case.traits for case in judged)) == wanted
    assert len(judged) >= 200
    assert {make_case(seed).refusal for seed in SEEDS} == {None, "weights", "inverse indices"}


@pytest.mark.parametrize("seed", MIXED_SEEDS)
@torch.no_grad()
def test_random_mixed_model(seed, path):
    case = make_mixed_case(seed)
    recwire.export(case.exported, path, case.dtype, sample=case.batches)
    ours = recwire.open(path, threads=1 + seed % 2)(*case.batches)
    theirs = case.exported(*case.batches)

    assert ours.keys() == case.outputs.keys()
    for name, lookups in case.outputs.items():
        actual = torch.from_dlpack(ours[name].values()).double().numpy()
        exact, magnitudes = map(np.hstack, zip(*(x.pool(case.batch) for x in lookups), strict=True))
        assert_near(actual, exact, magnitudes, 0, f"{name}, by float64")
        if case.dtype is None:
            assert_near(actual, theirs[name].double().numpy(), magnitudes, 0, name)


def test_the_mixed_seeds_cover_every_trait():
    judged = [case for case in map(make_mixed_case, MIXED_SEEDS) if case.dtype is None]
    wanted = {*random_sequences.KINDS, "quantised ec", "two batches", "sum", "mean", "max"}
    wanted |= {"MCHManagedCollisionModule", "HashZchManagedCollisionModule"}
    wanted |= {"ManagedCollisionEmbeddingBagCollection", "ManagedCollisionEmbeddingCollection"}
    assert set().union(*(case.traits for case in judged)) >= wanted
