"""The GPU benchmark times only what is right, and carries on after what is not."""

import math
from types import SimpleNamespace

import pytest
import torch

from bench.gpu.driver import in_order
from bench.gpu.journal import STOPPED, Entry, Journal
from bench.gpu.trials import Contender, Runner, Trial, require_close
from bench.lookup.timing import giving

CELL = Entry("bulk", "fp32", "")
EXPECTED = torch.arange(4.0)


def time_contender(path, write, is_replayed=True, require_sound=lambda: None):
    """A rotation of two calls takes a second. Each use stands for a new process."""
    gpu = SimpleNamespace(run=lambda work: work(), time=lambda _: 1.0, require_sound=require_sound)
    output = torch.zeros(4)
    trial = Trial(
        [giving([output], lambda: write(output))] * 2,
        lambda _, works: in_order(works if is_replayed else []),
        1,
        lambda outputs: require_close(outputs, [EXPECTED], 1e-4),
    )
    Runner(gpu, Journal(path), 0).time(CELL, Contender("rival", "", lambda _: trial), 60)
    (entry,) = Journal(path).entries
    return entry


def test_a_right_output_is_timed_once(tmp_path):
    for write in (lambda output: output.copy_(EXPECTED), pytest.fail):
        entry = time_contender(tmp_path / "journal", write)
        assert (entry.seconds, entry.failure) == (0.5, "")


@pytest.mark.parametrize(("values", "is_replayed"), [(EXPECTED + 1e-3, True), (EXPECTED, False)])
def test_a_wrong_output_or_an_empty_graph_is_not_timed(tmp_path, values, is_replayed):
    entry = time_contender(tmp_path / "journal", lambda output: output.copy_(values), is_replayed)
    assert math.isnan(entry.seconds)
    assert "off the reference" in entry.failure
    assert STOPPED not in entry.failure


def test_a_fault_ends_the_process_and_the_next_one_passes_it_by(tmp_path):
    def fault(*_):
        raise RuntimeError("an illegal address")

    with pytest.raises(RuntimeError):
        time_contender(tmp_path / "journal", fault, require_sound=fault)
    entry = time_contender(tmp_path / "journal", pytest.fail)
    assert entry.failure == f"RuntimeError: an illegal address; {STOPPED}"
