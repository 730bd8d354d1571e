"""The table of results, and the verdict on each target."""

import statistics
from dataclasses import dataclass

LOOKUP_TARGET, PERMUTE_TARGET, SPEEDUP_TARGET = 0.8, 0.9, 2.0


@dataclass(frozen=True)
class Result:
    workload: str
    dtype: str
    dim: int
    n_bytes: int  # that one call must read or write
    seconds: float
    pytorch_seconds: float | None

    def share_of(self, bandwidth: float) -> float:
        return self.n_bytes / self.seconds / bandwidth


def format_result(result: Result, bandwidth: float) -> str:
    line = (
        f"{result.workload:<9}{result.dtype:<6}{result.dim:>4}{result.seconds * 1e6:>11.1f}"
        f"{result.share_of(bandwidth):>9.0%}"
    )
    if result.pytorch_seconds is None:
        return line
    speedup = result.pytorch_seconds / result.seconds
    return f"{line}{result.pytorch_seconds * 1e6:>11.1f}{speedup:>7.2f}"


def format_heading(bandwidth: float) -> str:
    return (
        f"A copy reads and writes {bandwidth / 1e9:.0f} GB/s. Times are median microseconds.\n\n"
        f"{'':<19}{'recwire':>11}{'of copy':>9}{'PyTorch':>11}{'ratio':>7}"
    )


def judge(results: list[Result], bandwidth: float) -> list[tuple[str, bool]]:
    """A line for each target, and whether it is met."""
    by_case = {(each.workload, each.dtype, each.dim): each for each in results}
    speedup = statistics.geometric_mean(
        each.pytorch_seconds / each.seconds
        for each in results
        if each.pytorch_seconds is not None and each.workload != "permute"
    )
    bulk, permute = (by_case[name, "fp32", 128].share_of(bandwidth) for name in ("bulk", "permute"))
    figures = [
        ("bulk fp32 lookups at dim 128, over copy bandwidth", bulk, LOOKUP_TARGET),
        ("speed over PyTorch, geometric mean of the lookups", speedup, SPEEDUP_TARGET),
        ("permutation, over copy bandwidth", permute, PERMUTE_TARGET),
    ]
    return [
        (f"{name}: {figure:.2f}, for a target of {target}", figure >= target)
        for name, figure, target in figures
    ]
