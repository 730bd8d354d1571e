"""What stands beside lookups: permutation, start-up, quantising, growth, and waking a thread."""

import itertools
import statistics
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import torch
from safetensors.torch import save_file

from bench.lookup.fbgemm import (
    SCALE_BIAS_BYTES,
    make_permutation,
    make_regroup,
    prepare_permuting,
    prepare_quantising,
)
from bench.lookup.native import LOADS, open_model
from bench.lookup.setting import Setting
from bench.lookup.targets import Verdict
from bench.lookup.timing import (
    Call,
    Contender,
    apply,
    check_agreement,
    giving,
    median_seconds,
    run_call,
    start,
)
from bench.lookup.workloads import N_TABLES, Model, Workload, make_batches, make_weights

# Ten times the work may take this many times as long, and still count as linear.
LINEAR = 12.5


def show(title: str, seconds: dict[str, float]) -> None:
    print(
        f"{title}, ms: " + ", ".join(f"{name} {each * 1e3:.3f}" for name, each in seconds.items()),
        flush=True,
    )


def as_call(function: Callable[..., torch.Tensor], *arguments: object) -> Call:
    return lambda: [function(*arguments)]


def measure_permutation(setting: Setting, n_rows: int = 2048, dim: int = 128) -> Iterator[Verdict]:
    """Every block is taken, four of them twice. The copy moves as many bytes as the output has."""
    generator = torch.Generator().manual_seed(0)
    order = torch.randperm(N_TABLES + 4, generator=generator) % N_TABLES
    taken, offsets = order.tolist(), torch.arange(N_TABLES + 1) * dim
    sources = [torch.rand(n_rows, len(order) * dim, generator=generator) for _ in range(8)]
    inputs = [source[:, : N_TABLES * dim].clone() for source in sources]
    output = torch.zeros_like(sources[0])

    def split_and_cat(pooled: torch.Tensor) -> torch.Tensor:
        blocks = torch.split(pooled, dim, dim=1)
        return torch.cat([blocks[block] for block in taken], dim=1)

    bind = setting.library.bind
    rest = (n_rows, offsets, N_TABLES, order, len(order), output, output.shape[1])
    calls: dict[str, Contender] = {
        "recwire": [giving([output], bind("bench_permute", each, *rest)) for each in inputs],
        "PyTorch": [as_call(split_and_cat, each) for each in inputs],
        "copy": [giving([], bind("limit_copy", each, output, output.nbytes)) for each in sources],
    }
    with ExitStack() as stack:
        for name, make in (("FBGEMM permute", make_permutation), ("FBGEMM regroup", make_regroup)):
            remote = setting.sidecar.calls(prepare_permuting, make, inputs, taken, dim)
            calls[name] = stack.enter_context(remote)
        for peer in ("PyTorch", "FBGEMM permute", "FBGEMM regroup"):
            check_agreement(calls["recwire"], calls[peer], f"{peer} on a permutation")
        seconds = median_seconds(calls, setting.n_rounds)

    show(f"Permuting fp32 {list(output.shape)} with repeats", seconds)
    ours, fbgemm = seconds["recwire"], min(seconds["FBGEMM permute"], seconds["FBGEMM regroup"])
    yield Verdict("permutation, over PyTorch", seconds["PyTorch"] / ours, 2)
    yield Verdict("permutation, over FBGEMM", fbgemm / ours, 1)
    yield Verdict("permutation, time over a streaming copy's", ours / seconds["copy"], at_most=1.25)


def time_opening(setting: Setting, path: Path, load: str, model: Model) -> float:
    def once() -> float:
        began = time.perf_counter()
        with open_model(setting.library, path, load, model, 128):
            return time.perf_counter() - began

    return statistics.median(once() for _ in range(5))


def measure_start_up(setting: Setting) -> Iterator[Verdict]:
    model = Model((150_000,) * N_TABLES)  # 2 GB
    weights = make_weights(model, 128)
    with setting.export(model, weights, "fp32") as path:
        tensors = path.with_suffix(".safetensors")
        save_file({k: v.clone() for k, v in weights.state_dict(model).items()}, tensors)
        commands: dict[str, Sequence[str | Path]] = {
            "recwire": (setting.programs / "first-lookup", path, *model.names),
            "PyTorch": (sys.executable, "-P", Path(__file__).with_name("first_lookup.py"), tensors),
        }
        rounds = [{name: start(each) for name, each in commands.items()} for _ in range(5)]
        show("Opening 2 GB", {load: time_opening(setting, path, load, model) for load in LOADS})

    if len({run.answer for runs in rounds for run in runs.values()}) != 1:
        raise SystemExit("recwire disagrees with PyTorch on a first lookup")
    seconds = {name: statistics.median(runs[name].seconds for runs in rounds) for name in commands}
    show("From process start to a first lookup in 2 GB", seconds)
    yield Verdict("start-up, over PyTorch", seconds["PyTorch"] / seconds["recwire"], 100)
    anonymous = max(runs["recwire"].megabytes["RssAnon"] for runs in rounds)
    yield Verdict("start-up, anonymous MB", anonymous, at_most=5)


def measure_quantising(setting: Setting, n_rows: int = 32_768, dim: int = 128) -> Iterator[Verdict]:
    values = torch.randn(n_rows, dim, generator=torch.Generator().manual_seed(0))
    # A RowLayout, how many bytes we move from a row's end to its start, and the target.
    cases = {
        "int8": (3, SCALE_BIAS_BYTES, 1),
        "int4": (4, SCALE_BIAS_BYTES, 1.2),
        "int2": (5, SCALE_BIAS_BYTES, 1),
        "fused int8": (6, 0, 1.2),
    }
    for name, (layout, n_moved, target) in cases.items():
        with setting.sidecar.calls(prepare_quantising, values, name) as theirs:
            expected = apply(run_call, theirs, 0)[0].roll(n_moved, 1)
            rows = torch.zeros_like(expected)
            ours = setting.library.bind("bench_quantise", values, n_rows, dim, layout, rows)
            ours()
            if not torch.equal(rows, expected):
                raise SystemExit(f"recwire disagrees with FBGEMM on quantising to {name}")
            calls: dict[str, Contender] = {"recwire": [giving([], ours)], "FBGEMM": theirs}
            seconds = median_seconds(calls, setting.n_rounds)

        show(f"Quantising {list(values.shape)} to {name}", seconds)
        speed = seconds["FBGEMM"] / seconds["recwire"]
        yield Verdict(f"{name} quantising, over FBGEMM", speed, target)


def measure_growth(setting: Setting) -> Iterator[Verdict]:
    """Every case has the same rows in all, too many for a cache, so that only the work differs."""

    def case(name: str, n_tables: int = 26, batch_size: int = 256, length: int = 20) -> Workload:
        model = Model((2_600_000 // n_tables,) * n_tables)
        return Workload(name, model, batch_size, (length,) * n_tables)

    larger = (case("tables", n_tables=260), case("batch", batch_size=2560), case("bag", length=200))
    with ExitStack() as stack:
        calls: dict[str, list[Call]] = {}
        for model, cases in itertools.groupby((*larger, case("base")), lambda each: each.model):
            opened = setting.export_and_open(model, make_weights(model, 64), "fp32")
            recwire = stack.enter_context(opened)
            recwire.check_tables()
            prepare = partial(recwire.prepare, stack.enter_context(recwire.context(1)))
            calls |= {each.name: list(map(prepare, make_batches(each))) for each in cases}
        seconds = median_seconds(calls, setting.n_rounds)

    show("A lookup, and one with ten times the tables, the batch or the bag", seconds)
    for name in (each.name for each in larger):
        yield Verdict(f"time at ten times the {name}", seconds[name] / seconds["base"], 0, LINEAR)


def measure_waking(setting: Setting, gap: float = 0.001) -> Iterator[Verdict]:
    """Small batches with gaps between them, in which the second thread falls asleep."""
    model = Model((100_000,) * N_TABLES)
    with ExitStack() as stack:
        opened = setting.export_and_open(model, make_weights(model, 64), "int8")
        recwire = stack.enter_context(opened)
        recwire.check_tables()
        contexts = {f"threads {n}": stack.enter_context(recwire.context(n)) for n in (1, 2)}
        for batch_size in (8, 16, 64):  # 8 is about the least that is split
            batches = make_batches(Workload("waking", model, batch_size, (20,) * N_TABLES))
            calls = {k: [recwire.prepare(c, each) for each in batches] for k, c in contexts.items()}
            seconds = median_seconds(calls, setting.n_rounds, 2, gap)
            show(f"A batch of {batch_size} after a gap", seconds)
            gain = seconds["threads 1"] / seconds["threads 2"]
            yield Verdict(f"batch of {batch_size} after a gap, threads 2 over one thread", gain, 1)


EXTRAS = {
    "permute": measure_permutation,
    "start-up": measure_start_up,
    "quantise": measure_quantising,
    "growth": measure_growth,
    "waking": measure_waking,
}
