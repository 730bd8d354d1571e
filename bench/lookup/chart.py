"""A bar chart, as SVG, of recwire's speed over each peer's on one thread."""

from collections.abc import Iterator, Sequence

from bench.lookup.lookups import Cell
from bench.lookup.targets import by_workload, mean, over_fbgemm, over_pytorch

PEERS = (("PyTorch", over_pytorch, "#d9662b"), ("FBGEMM", over_fbgemm, "#2b6cb0"))
WIDTH, LEFT, TOP, BAR, ROW = 640, 90, 56, 14, 40


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{words}</text>'


def bar(x: float, y: float, width: float, colour: str) -> str:
    return f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.0f}" height="{BAR}" fill="{colour}"/>'


def draw(groups: dict[str, list[Cell]], bottom: int) -> Iterator[str]:
    largest = max(mean(ratio, group) for group in groups.values() for _, ratio, _ in PEERS)
    unit = (WIDTH - LEFT - 60) / max(largest, 1)

    yield '<rect width="100%" height="100%" fill="white"/>'
    yield text(LEFT, 18, "recwire's speed on one thread, as a multiple of each peer's")
    for place, (peer, ratio, colour) in enumerate(PEERS):
        yield bar(LEFT + 110 * place, 28, BAR, colour) + text(LEFT + 110 * place + 20, 40, peer)
        for row, group in enumerate(groups.values()):
            y, value = TOP + row * ROW + place * (BAR + 1), mean(ratio, group)
            yield bar(LEFT, y, value * unit, colour)
            yield text(LEFT + value * unit + 5, y + BAR - 3, f"{value:.2f}")
    for row, name in enumerate(groups):
        yield text(LEFT - 8, TOP + row * ROW + BAR + 4, name, "end")
    yield f'<path d="M{LEFT + unit:.0f} {TOP - 6}V{bottom}" stroke="black" stroke-dasharray="3"/>'
    yield text(LEFT + unit, bottom + 14, "equal", "middle")


def make_chart(cells: Sequence[Cell]) -> str:
    groups = by_workload(cells, 1)
    bottom = TOP + len(groups) * ROW - 6
    frame = f'viewBox="0 0 {WIDTH} {bottom + 22}" font-family="sans-serif" font-size="13"'
    lines = [f'<svg xmlns="http://www.w3.org/2000/svg" {frame}>', *draw(groups, bottom), "</svg>"]
    return "\n".join(lines) + "\n"
